"""The README and the pages under docs/: their examples run, and their links lead somewhere."""

import re
import shlex
import textwrap
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from peanoseg.app.cli import main
from peanoseg.core import Strokes, add_noise, draw_classes, write_scribbles
from peanoseg.core.internal import NO_LABEL

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"""(?:\]\(|\b(?:src|href)=")([^)"\s]+)""")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def furnish(folder):
    """Makes the only files that an example may count on."""
    (folder / "images").mkdir(parents=True)
    truth = draw_classes("fish", 64, 80)  # its stripes give it more than one fair answer
    for seed, name in enumerate(["image.png", "images/first.png", "images/second.png"]):
        greys = 50 + 50 * add_noise(truth, level=0.4, seed=seed)
        Image.fromarray(greys.clip(0, 255).astype(np.uint8)).save(folder / name)
    Image.fromarray(255 * truth).save(folder / "truth.png")
    marks = np.full_like(truth, NO_LABEL)
    marks[8::16] = truth[8::16]
    write_scribbles(folder / "strokes.png", Strokes(marks))
    return folder


def commands(script):
    """The arguments of each line that calls `peanoseg`, unless it opens the window."""
    for line in script.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True) or [""]
        opens_window = len(arguments) <= 1 and all(word[0] != "-" for word in arguments)
        if Path(program).name == "peanoseg" and not opens_window:
            yield arguments


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    """Each block gets a new folder. Python's names carry on down the page."""
    text, names = page.read_text("utf-8"), {}
    for block in BLOCK.finditer(text):
        language, code = block[1], textwrap.dedent(block[2])
        line = text.count("\n", 0, block.start(2))
        monkeypatch.chdir(furnish(tmp_path / f"line-{line}"))
        if language == "python":
            # The blank lines make a traceback point into the page.
            exec(compile("\n" * line + code, page, "exec"), names)
        elif language == "sh":
            for arguments in commands(code):
                assert main(arguments) == 0, f"{page.name}:{line}: {shlex.join(arguments)}"


@each_page
def test_relative_links_and_images_exist(page):
    for link in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", link):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
