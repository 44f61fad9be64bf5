"""A folder of numbered pictures as one volume."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...image import Layout
from ..formats import files_in, is_image_name
from ..opening import open_file
from ..raster import Datasets, Decoder, Raster


@contextmanager
def open_planes(folder: Path) -> Iterator[Datasets]:
    """Files whose names differ in one number are a data set, and the longest comes first."""
    families: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in filter(is_image_name, files_in(folder)):
        families[tuple(_parts(path)[::2])].append(path)
    stacks: dict[str, dict[int, Path]] = defaultdict(dict)
    for paths in families.values():
        names = [_parts(path) for path in paths]
        # Of several numbers, the one with the most values counts the slices.
        places = range(len(names[0]) - 2, 0, -2)
        at = max(places, key=lambda at: len({name[at] for name in names}), default=None)
        for path, name in zip(paths, names, strict=True) if at else ():
            assert at is not None
            stack = stacks["".join([*name[:at], "#", *name[at + 1 :]])]
            if (twin := stack.setdefault(int(name[at]), path)) != path:
                raise InputError(f"{twin.name} and {path.name} have the same number")
    longest = sorted(stacks, key=lambda name: -len(stacks[name]))
    if not longest or len(stacks[longest[0]]) < 2:
        raise InputError("it holds no numbered slices, such as a1.tif and a2.tif")
    yield {name: partial(_decoder, stacks[name]) for name in longest if len(stacks[name]) > 1}


def _parts(path: Path) -> list[str]:
    """Its name's words and numbers by turns."""
    parts = re.split("([0-9]+)", path.stem)
    return [*parts[:-1], parts[-1] + path.suffix.lower()]


def _decoder(stack: dict[int, Path]) -> Decoder:
    numbers = sorted(stack)
    paths, steps = [stack[number] for number in numbers], np.diff(numbers)
    if steps.max() > steps.min():
        gap = int(steps.argmax())
        raise InputError(f"slices are missing between {paths[gap].name} and {paths[gap + 1].name}")

    def decode(plane: int) -> Raster:
        with open_file(paths[plane]) as file:
            if file.layout.planes > 1:
                raise InputError(f"{paths[plane].name} is a stack of its own, not one slice")
            raster = file.decode(0)
        return replace(raster, scale=raster.scale._replace(depth=None))

    return Decoder(Layout(len(paths), deep=True), decode, lambda: paths)
