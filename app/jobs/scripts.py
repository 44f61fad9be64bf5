"""A run as text that repeats it: a shell command, or a Python script."""

import os
import re
import shlex
from dataclasses import asdict
from pathlib import Path

from peanoseg.core import Settings, Steps

from .recipe import Recipe

_FILE_OPTIONS = {"model": "--load-model", "touch_ups": "--touch-ups"}
_STEP_OPTIONS = {"of_class": "object_class"}


def as_command(image: Path, recipe: Recipe, folder: Path = Path("results")) -> str:
    """The `peanoseg segment` line for an image or a folder of them, quoted for this system."""
    words = ["peanoseg", "segment", str(image.absolute()), "-o", str(folder)]
    steps = _stated_steps(recipe)
    words += [f"--merge={one}:{to}" for one, to in recipe.steps.merged]
    steps.pop("merged", None)
    for name, value in (_stated_settings(recipe) | steps).items():
        option = _STEP_OPTIONS.get(name, name).replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{option}" if value else f"--no-{option}")
        else:
            words += [f"--{option}", "all" if value is None else str(value)]
    for name, path in recipe.files.items():
        words += [_FILE_OPTIONS.get(name, f"--{name}"), str(path.absolute())]
    if recipe.channels is not None:
        words += ["--channels", ",".join(map(str, recipe.channels))]
    if recipe.plane is not None:
        words += ["--plane", str(recipe.plane)]
    elif recipe.painted_plane:
        words += ["--painted-plane", str(recipe.painted_plane)]
    for name in ("dataset", "pixel_size", "slices", "volume", "planes_apart", "region"):
        option, value = f"--{name.replace('_', '-')}", getattr(recipe, name)
        if value is True:
            words.append(option)
        elif value is not None and value is not False:
            words += [option, str(value)]
    return " ".join(map(_quoted_for_windows, words)) if os.name == "nt" else shlex.join(words)


def _quoted_for_windows(word: str) -> str:
    """For PowerShell, and for the Command Prompt too unless the word has $, `, % or a quote."""
    if re.fullmatch(r"[\w./\\:-]+", word, re.ASCII):
        return word
    if re.search('[$`%"“”„]', word):
        return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"
    return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'


def as_python(image: Path, recipe: Recipe, part: int = 0) -> str:
    """A script that leaves in `result` the segmentation of one plane or volume of the file."""
    files = {name: repr(str(path.absolute())) for name, path in recipe.files.items()}
    stack = recipe.stack(image)
    reader, number = ("read_volume", "frame") if stack.depth > 1 else ("read_image", "plane")
    options = {number: recipe.plane or part, "channels": recipe.channels and list(recipe.channels)}
    stated = "".join(f", {k}={v!r}" for k, v in {**options, **recipe.reading}.items() if v)
    lines = [f"image = core.{reader}({str(image.absolute())!r}{stated})"]
    plane = ", plane=image.plane" if options[number] else ""
    arguments = ["image", *(f"{key}={value!r}" for key, value in _stated_settings(recipe).items())]
    masks = [f"core.read_mask({files['mask']}, image.shape{plane})"] if "mask" in files else []
    if recipe.region:
        masks.append(f"core.Region.parse({str(recipe.region)!r}).mask(image.shape)")
    if masks:
        lines.append(f"mask = {' & '.join(masks)}")
        arguments.append("mask=mask")
    if "scribbles" in files:
        lines.append(f"strokes = core.read_scribbles({files['scribbles']}, image.shape{plane})")
        arguments.append("scribbles=strokes.scribbles")
        if masks:
            lines.append("mask = mask if strokes.mask is None else mask & strokes.mask")
        else:
            arguments.append("mask=strokes.mask")
    call = f"core.load_model({files['model']}).apply" if "model" in files else "core.segment"
    lines.append(f"result = {call}({', '.join(arguments)})")
    edits = [f"core.Steps({', '.join(f'{k}={v!r}' for k, v in _stated_steps(recipe).items())})"]
    if "touch_ups" in files:
        lines.append(f"touch_ups = core.read_scribbles({files['touch_ups']}, image.shape{plane})")
        edits.append("touch_ups.scribbles")
    if edits[1:] or _stated_steps(recipe):
        lines.append(f"result = result.edited({', '.join(edits)})")
    if "truth" in files:
        lines.append(f"truth = core.read_truth({files['truth']}, image.shape{plane})")
        lines.append('print(f"error {core.error_rate(result.labels, truth):.2%}")')
    return "\n".join(["from peanoseg import core", "", *lines, ""])


def _stated_steps(recipe: Recipe) -> dict[str, object]:
    steps, defaults = asdict(recipe.steps) | {"guessed": False}, asdict(Steps())
    return {name: value for name, value in steps.items() if value != defaults[name]}


def _stated_settings(recipe: Recipe) -> dict[str, object]:
    """The classes, the model and whatever is not at its default; nothing for a saved model."""
    defaults, settings = asdict(Settings()), asdict(recipe.settings)
    settings |= {"classes": "auto", "auto_classes": False} if settings["auto_classes"] else {}
    return {
        name: value
        for name, value in settings.items()
        if recipe.model is None and (name in ("classes", "model") or value != defaults[name])
    }
