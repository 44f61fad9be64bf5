from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from peanoseg.app.cli import main
from peanoseg.core import add_noise, draw_classes


class Ending(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def peanoseg(capsys):
    """Runs the command: a line of plain words, and then any words that hold spaces."""

    def run(line, *words):
        status = main([*line.split(), *map(str, words)])
        return Ending(status, *capsys.readouterr())

    return run


@pytest.fixture
def truth():
    return draw_classes("coast", 48, 60)


@pytest.fixture
def noisy(truth):
    """Makes 8-bit pixels of the truth, or of other classes, under noise."""

    def make(seed=0, classes=truth):
        return (40 + 40 * add_noise(classes, level=0.4, seed=seed)).clip(0, 255).astype(np.uint8)

    return make


@pytest.fixture
def save(noisy):
    """Saves pixels, by default those of a new noisy image, and returns the path."""
    seeds = iter(range(1000))

    def write(name, pixels=None):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(noisy(next(seeds)) if pixels is None else pixels).save(path)
        return path

    return write


@pytest.fixture
def load():
    """Reads a PNG's values, or its palette indices, without the library."""
    return lambda path: np.array(Image.open(path))


@pytest.fixture
def contents():
    """Every file in a folder, with its bytes and the time when it was written."""
    return lambda folder: {
        path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).iterdir()
    }
