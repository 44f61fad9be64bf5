"""Arrays that are read, or worked out, only where they are sliced."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

import numpy as np

from ..arrays import Array
from .limits import require_memory
from .work import in_parallel

Box = tuple[range, ...]
"""Some planes, rows and columns, which need not be neighbours."""

Edges = Sequence[Sequence[int]]
"""Along each axis of a box, where the cells of a grid begin, and where the last one ends."""


@dataclass(frozen=True, eq=False)
class Lazy:
    """An image or a map, of which only the spatial axes can be sliced.

    Attributes:
        spatial: The lengths of those axes.
        read: Gives a box, with all three of its axes and then those of `tail`.
        chunks: The planes, rows and columns that are best read together.
    """

    spatial: tuple[int, ...]
    dtype: Any
    read: Callable[[Box], Array]
    tail: tuple[int, ...] = ()
    chunks: tuple[int, ...] = (1, 1, 1)

    @property
    def shape(self) -> tuple[int, ...]:
        """As of any array."""
        return self.spatial + self.tail

    @property
    def ndim(self) -> int:
        """As of any array."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """As of any array."""
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, window: Any) -> Array:
        given = window if isinstance(window, tuple) else (window,)
        lacking, rest = 3 - len(self.spatial), len(self.spatial) - len(given)
        window = (0,) * lacking + given + (slice(None),) * rest
        found = self.read(box_of(window, (1, 1, *self.spatial)[-3:]))
        return found[tuple(slice(None) if isinstance(at, slice) else 0 for at in window)]

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        require_memory(self.size, np.dtype(self.dtype).itemsize)
        return np.asarray(self[:], dtype)

    def boxed(self) -> "Lazy":
        """With three spatial axes."""
        return replace(self, spatial=(1, 1, *self.spatial)[-3:])


def both(one: Any, other: Any) -> Any:
    """True where two masks of one shape are. It is lazy if either of them is."""
    if not isinstance(one, Lazy) and not isinstance(other, Lazy):
        return one & other

    def read(box: Box) -> Array:
        window = slices(box)[-one.ndim :]
        return np.asarray(one[window] & other[window]).reshape([*map(len, box)])

    return Lazy(one.shape, np.dtype(bool), read)


def box_of(window: Sequence[Any], shape: Sequence[int]) -> Box:
    """From a slice or a number for each axis."""
    places = (range(size)[at] for size, at in zip(shape, window, strict=True))
    return tuple(at if isinstance(at, range) else range(at, at + 1) for at in places)


def slices(box: Box) -> tuple[slice, ...]:
    """The box as an index."""
    return tuple(slice(each.start, each.stop, each.step) for each in box)


def even_edges(shape: Sequence[int], cell: Sequence[int]) -> list[list[int]]:
    """Of cells of one shape, but for the last along each axis."""
    return [[*range(0, size, step), size] for size, step in zip(shape, cell, strict=True)]


def cells_of(edges: Edges) -> list[Box]:
    """Every cell, row by row."""
    return list(product(*([range(*ends) for ends in pairwise(along)] for along in edges)))


def assemble(
    box: Box,
    edges: Edges,
    cell_at: Callable[[Box], Sequence[Array | None]],
    targets: Sequence[Array],
) -> None:
    """Fill `targets`, which are shaped like `box`, from the cells that hold any of its pixels.

    `cell_at` gives an array for each target, or None to leave it as it is.
    """

    def put(parts: tuple[tuple[range, slice, slice], ...]) -> None:
        cell, there, here = zip(*parts, strict=True)
        for target, found in zip(targets, cell_at(cell), strict=True):
            if found is not None:
                target[here] = found[there]

    in_parallel(put, list(product(*map(overlaps, box, edges))))


def overlaps(wanted: range, edges: Sequence[int]) -> Iterator[tuple[range, slice, slice]]:
    """Along one axis: each cell that is met, the wanted places in it, and theirs among all."""
    at = 0
    while at < len(wanted):
        first, last = edges[(cell := bisect_right(edges, wanted[at])) - 1], edges[cell]
        stop = bisect_left(wanted, last)
        yield (
            range(first, last),
            slice(wanted[at] - first, wanted[stop - 1] - first + 1, wanted.step),
            slice(at, stop),
        )
        at = stop
