"""The options that correct and count, and the project that may supply them."""

import argparse
import re
from dataclasses import fields, replace
from pathlib import Path

from peanoseg.core import InputError, Region, Steps, save_model

from ..jobs import Recipe
from ..jobs.project import read_project


def add_steps(parser: argparse.ArgumentParser) -> None:
    """Steps that are not given stay out of the parsed namespace, so that a project's can stand."""
    group = parser.add_argument_group("correcting and counting", argument_default=argparse.SUPPRESS)
    add = group.add_argument

    def switch(name: str, help: str) -> None:
        add(name, action=argparse.BooleanOptionalAction, help=help)

    add("--count", action="store_true", default=False, help="write the objects and their table")
    add("--object-class", dest="of_class", type=int, metavar="N", help="default: a guess")
    switch("--split", "tell touching objects apart (default: yes)")
    add(
        "--smallest",
        type=int,
        metavar="PIXELS",
        help="remove smaller objects; 1 counts even specks",
    )
    switch("--fill-holes", "fill the objects' holes (default: no)")
    switch("--clear-border", "leave out objects that the edge or the mask cuts (default: no)")
    add(
        "--merge", dest="merged", type=_pair, action="append", metavar="A:B", help="A joins class B"
    )
    add("--region", metavar="SHAPE", help='work only in, say, "ellipse 10,10 90,60"; or none')
    add(
        "--touch-ups",
        type=Path,
        default=None,
        metavar="FILE",
        help="classes to lay over the result",
    )


def with_steps(recipe: Recipe, options: argparse.Namespace) -> Recipe:
    """With what the command line states in place of the recipe's own."""
    given = {
        each.name: getattr(options, each.name) for each in fields(Steps) if each.name in options
    }
    given |= {"guessed": False} if "of_class" in given else {}
    if "region" in options:
        recipe = replace(
            recipe, region=None if options.region == "none" else Region.parse(options.region)
        )
    return replace(recipe, steps=replace(recipe.steps, **given), touch_ups=options.touch_ups)


def from_project(recipe: Recipe, path: Path, scratch: Path) -> Recipe:
    """With the model of a project's selected run, put in `scratch`, and all that goes with it."""
    project = read_project(path)
    manifest = project.manifest
    if manifest.selected not in range(len(manifest.runs)):
        raise InputError(f"{path} has no run: segment its image and save it again")
    run = manifest.runs[manifest.selected or 0]
    model, image = project.models[run.model], manifest.images[run.image]
    save_model(model, scratch / "model.json", legend=manifest.legend)
    apart = recipe.planes_apart or (image.as_volume is False and not recipe.volume)
    return replace(
        recipe,
        model=scratch / "model.json",
        steps=run.steps,
        region=image.region,
        channels=recipe.channels or image.channels,
        dataset=image.dataset if recipe.dataset is None else recipe.dataset,
        pixel_size=recipe.pixel_size or image.pixel_size,
        volume=recipe.volume or (bool(image.as_volume) and not apart),
        planes_apart=apart,
    )


def _pair(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+):(\d+)", text)):
        raise argparse.ArgumentTypeError(f"must be two classes such as 2:1, got {text!r}")
    return int(found[1]), int(found[2])
