"""A folder of numbered pictures as one volume."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ....errors import InputError
from ....image import Layout
from ..formats import files_in, is_image_name
from ..opening import open_file
from ..raster import Datasets, Decoder, Raster

# With decimals, as in "z_0.25", or failing that without, as in "scan2.10".
_NUMBERS = (r"(-?[0-9]+(?:\.[0-9]+)?)", r"(-?[0-9]+)")
_SLICE_WORD = re.compile(r"(z|slice|section|plane)[-_= ]?$", re.IGNORECASE)
_CHANNEL_WORD = re.compile(r"(^|[^a-z])(c|ch|channel|w)[-_= ]?$", re.IGNORECASE)

_Stack = list[tuple[float, Path]]


@contextmanager
def open_planes(folder: Path) -> Iterator[Datasets]:
    """Files whose names differ in one number are a data set, and the longest comes first."""
    paths = [each for each in files_in(folder) if is_image_name(each) or each.suffix[1:].isdigit()]
    for number in _NUMBERS:
        stacks = _stacks(paths, number)
        longest = sorted(stacks, key=lambda name: -len(stacks[name]))
        if longest and _fault(stacks[longest[0]]) is None:
            break
    if not longest:
        raise InputError("it holds no numbered slices, such as a1.tif and a2.tif")
    yield {name: partial(_decoder, stacks[name]) for name in longest}


def _stacks(paths: list[Path], number: str) -> dict[str, _Stack]:
    families: dict[tuple[str, ...], dict[Path, list[str]]] = defaultdict(dict)
    for path in paths:
        suffix = path.suffix * is_image_name(path)
        parts = re.split(number, path.name.removesuffix(suffix))  # words and numbers by turns
        parts[-1] += suffix.lower()
        families[tuple(parts[::2])][path] = parts
    stacks: dict[str, _Stack] = defaultdict(list)
    for names in families.values():
        columns = list(zip(*names.values(), strict=True))
        if not (varied := [at for at in range(1, len(columns), 2) if len(set(columns[at])) > 1]):
            continue
        at = _slice_number(columns, varied)
        # A dash is a minus sign only if some of the numbers lack it.
        signed = len({text.startswith("-") for text in columns[at]}) > 1
        # Numbers that merely go along with it, such as the time of day, do not part data sets.
        hidden = varied if len(set(columns[at])) == len(names) else [at]
        for path, parts in names.items():
            name = "".join("#" if index in hidden else part for index, part in enumerate(parts))
            stacks[name].append((float(parts[at]) if signed else abs(float(parts[at])), path))
    return {name: sorted(stack) for name, stack in stacks.items() if len(stack) > 1}


def _slice_number(columns: list[tuple[str, ...]], varied: list[int]) -> int:
    """Of the numbers that vary, the one that is called Z, or else the one with the most values."""

    def merit(at: int) -> tuple[bool, bool, int, int]:
        word = columns[at - 1][0]
        return (
            bool(_SLICE_WORD.search(word)),
            not _CHANNEL_WORD.search(word),
            len(set(columns[at])),
            -at,
        )

    return max(varied, key=merit)


def _fault(stack: _Stack) -> str | None:
    steps = np.diff([number for number, _ in stack])
    at = int(steps.argmax() if steps.all() else steps.argmin())
    pair = f"{stack[at][1].name} and {stack[at + 1][1].name}"
    if not steps.all():
        return f"{pair} have the same number"
    return f"slices are missing between {pair}" if steps.max() > 1.5 * steps.min() else None


def _decoder(stack: _Stack) -> Decoder:
    if fault := _fault(stack):
        raise InputError(fault)
    paths = [path for _, path in stack]

    def decode(plane: int) -> Raster:
        with open_file(paths[plane]) as file:
            if file.layout.planes > 1:
                raise InputError(f"{paths[plane].name} is a stack of its own, not one slice")
            raster = file.decode(0)
        return replace(raster, scale=raster.scale._replace(slice_spacing=None))

    return Decoder(Layout(len(paths), along_z=True), decode, lambda: paths)
