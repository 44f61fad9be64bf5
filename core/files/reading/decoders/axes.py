"""The planes of an array with named axes, for the formats that hold one."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ....arrays import Array
from ....errors import InputError
from ....grid import ends_in_channels
from ....image import Layout
from ..raster import Decoder, Raster, Tiles, check_size

_ANNOTATION = re.compile(
    "(?i)(?<![a-z])(label|mask|seg|segmentation|truth|gt|prediction|probabilitie)s?(?![a-z])"
)
_TABLE = 256  # an array with fewer values is a table
_SLAB_BYTES = 1 << 30


def likeliest_first(shapes: Mapping[str, Sequence[int]]) -> list[str]:
    """The names of those arrays that can be images: the largest first, but annotations last."""
    images = [
        name for name, shape in shapes.items() if len(shape) < 6 and sum(n > 1 for n in shape) > 1
    ]
    return sorted(
        images,
        key=lambda n: (
            math.prod(shapes[n]) < _TABLE,
            bool(_ANNOTATION.search(n)),
            -math.prod(shapes[n]),
        ),
    )


def guess_axes(shape: Sequence[int]) -> str:
    """For an array that names none: a short last one is channels, and "Q" is unnamed pages."""
    if not 1 <= len(shape) <= 5 or 0 in shape:
        raise InputError(f"the array must have 1 to 5 axes, none empty, got shape {shape}")
    if len(shape) > 2 and ends_in_channels(shape):
        return "TQYXC"[-len(shape) :]
    return ("X", "YX", "QYX", "QCYX", "TQCYX")[len(shape) - 1]


class Axes:
    """Numbers the planes of the axes other than Y, X and those of channels, which are C and S.

    Z holds the slices, or else the last axis that is not T. All others count as frames.
    """

    def __init__(self, names: str, shape: Sequence[int], interval: float | None = None) -> None:
        self.names, self.shape = names, tuple(shape)
        outer = [at for at, name in enumerate(names) if name not in "YXCS" and shape[at] > 1]
        spatial = [at for at in outer if names[at] == "Z"] or [a for a in outer if names[a] != "T"]
        self.slice_axis = spatial[-1] if spatial else None
        self._order = sorted(outer, key=lambda at: (at == self.slice_axis, names[at] == "T"))
        slices = 1 if self.slice_axis is None else shape[self.slice_axis]
        frames = math.prod(shape[at] for at in outer) // slices
        along_z = self.slice_axis is not None and names[self.slice_axis] == "Z"
        timed = [names[at] for at in outer if at != self.slice_axis] == ["T"]
        self.layout = Layout(slices, frames, along_z, interval if timed else None)

    def size(self, names: str) -> int:
        """The product of the lengths of these axes."""
        return math.prod(n for name, n in zip(self.names, self.shape, strict=True) if name in names)

    def index(self, plane: int) -> tuple[Any, ...]:
        """Where a plane lies in the array."""
        places = np.unravel_index(plane, [self.shape[at] for at in self._order])
        found = dict(zip(self._order, map(int, places), strict=True))
        return tuple(
            slice(None) if name in "YXCS" else found.get(at, 0)
            for at, name in enumerate(self.names)
        )

    def samples(self, plane: Array) -> Array:
        """(H, W, C) from what `index` selects."""
        inner = [name for name in self.names if name in "YXCS"]
        order = sorted(range(len(inner)), key=lambda at: "YXCS".index(inner[at]))
        return plane.transpose(order).reshape(self.size("Y"), self.size("X"), -1)


def array_decoder(
    read: Callable[[tuple[Any, ...]], Any],
    axes: Axes,
    dtype: Any,
    chunks: Sequence[int] | None = None,
    in_parts: bool = False,
    **fields: Any,
) -> Decoder:
    """For an array that `read` indexes. `fields` are those of every `Raster`.

    Slices that share `chunks` are read together, so that each chunk is decoded once. It is read
    `in_parts` only if that is allowed.
    """
    if np.dtype(dtype).kind not in "biufc":
        raise InputError(f"the array must hold numbers, got values of type {dtype}")
    check = partial(check_size, axes.size("Y"), axes.size("X"), axes.size("CS"))
    in_parts = in_parts and "Y" in axes.names and axes.size("YXCS") > 0
    if not in_parts:
        check()
    slice_axis, thickness = axes.slice_axis, 1
    if slice_axis is not None and chunks is not None:
        plane_bytes = axes.size("YXCS") * np.dtype(dtype).itemsize
        thickness = max(1, min(chunks[slice_axis], _SLAB_BYTES // plane_bytes))

    @lru_cache(1)
    def slab(first: int) -> Array:
        index = list(axes.index(first))
        assert slice_axis is not None
        index[slice_axis] = slice(index[slice_axis], index[slice_axis] + thickness)
        found = np.asarray(read(tuple(index)))
        return np.moveaxis(found, sum(type(at) is slice for at in index[:slice_axis]), 0)

    def decode(plane: int) -> Raster:
        check()
        at = plane % axes.layout.slices % thickness
        found = slab(plane - at)[at] if thickness > 1 else np.asarray(read(axes.index(plane)))
        # A copy, since the array may be mapped from a file that is about to close.
        return Raster(np.array(axes.samples(found), order="C"), **fields)

    levels = [array_tiles(read, axes, chunks, **fields)] if in_parts else []
    return Decoder(axes.layout, decode, levels=lambda: levels)


def array_tiles(
    read: Callable[[tuple[Any, ...]], Any], axes: Axes, chunks: Sequence[int] | None, **fields: Any
) -> Tiles:
    """As `array_decoder`, for parts of planes."""
    down, across = map(axes.names.index, "YX")

    def part(planes: range, rows: slice, columns: slice) -> Raster:
        index = list(axes.index(planes.start))
        index[down], index[across] = rows, columns
        if axes.slice_axis is not None:
            first = index[axes.slice_axis]
            index[axes.slice_axis] = slice(first, first + len(planes))
        names = [
            "Z" if at == axes.slice_axis else axes.names[at]
            for at, each in enumerate(index)
            if type(each) is slice
        ]
        order = sorted(range(len(names)), key=lambda at: "ZYXCS".index(names[at]))
        found = np.array(np.transpose(read(tuple(index)), order), order="C")
        return Raster(found.reshape(-1, columns.stop - columns.start, axes.size("CS")), **fields)

    together = tuple(
        1 if chunks is None or at is None else chunks[at] for at in (axes.slice_axis, down, across)
    )
    return Tiles((axes.size("Y"), axes.size("X")), together, part)
