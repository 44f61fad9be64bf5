"""Hilbert-Peano scans of any rectangle."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Bools, Indices
from ...settings import require_whole

_CACHED_PIXELS = 300_000
_LEAF_PIXELS = 1 << 14


def scan_order(height: int, width: int) -> Indices:
    """The flat index of each pixel, in the order of a Hilbert-Peano curve from the top left.

    On a square whose side is a power of two this is the classic curve. Every step goes to a
    4-neighbour, but for one diagonal step when the longer side is odd and the shorter even.
    """
    shape = require_whole("height", height, 1), require_whole("width", width, 1)
    return scan_within(shape, (0, 0), shape)


def scan_within(frame: tuple[int, ...], corner: tuple[int, ...], shape: tuple[int, ...]) -> Indices:
    """The flat indices of a window of `shape` at `corner`, in the order of the whole frame's scan.

    Only the parts of the curve that cross the window are drawn.
    """
    (height, width), start = shape, complex(-corner[1], -corner[0])
    lengthwise = _Rectangle(start, frame[1], frame[0], 1, 1j)
    waiting = [lengthwise if frame[1] >= frame[0] else _Rectangle(start, frame[0], frame[1], 1j, 1)]
    order, filled = np.empty(height * width, np.int32), 0

    while waiting:
        part = waiting.pop()
        first = part.corner
        last = first + (part.length - 1) * part.along + (part.breadth - 1) * part.across
        (left, right), (top, bottom) = (
            sorted((first.real, last.real)),
            sorted((first.imag, last.imag)),
        )
        if right < 0 or bottom < 0 or left >= width or top >= height:
            continue
        if part.length * part.breadth > _LEAF_PIXELS:
            waiting += reversed(list(part.parts()))
            continue
        (columns, rows, flat), column, row = (
            _leaf(part._replace(corner=0), width),
            int(first.real),
            int(first.imag),
        )
        if min(left, top) < 0 or right >= width or bottom >= height:
            # As unsigned numbers, negative ones are too large.
            flat = flat[
                ((columns + column).view(np.uint32) < width)
                & ((rows + row).view(np.uint32) < height)
            ]
        np.add(flat, row * width + column, out=order[filled : filled + len(flat)])
        filled += len(flat)
    return order


def scan_valid(valid: Bools, variant: int = 0) -> Indices:
    """The valid pixels along a scan. Variant 0 is `scan_order`; the others turn and shift it.

    The result may be shared with other callers: do not write to it.
    """
    small = valid.size <= _CACHED_PIXELS
    height, width = valid.shape
    order = (_cached_variant if small else _variant)(height, width, variant)
    return only_valid(order, valid)


def only_valid(order: Indices, valid: Bools) -> Indices:
    """A scan without the pixels that hold no data."""
    return order if valid.all() else order[valid.ravel()[order]]


def _variant(height: int, width: int, variant: int) -> Indices:
    if variant == 0:
        return scan_order(height, width)
    # The curve covers a slightly larger rectangle, which moves its blocks off the usual grid.
    top, left = 5 * variant % min(16, height), (3 * variant + variant // 2) % min(16, width)
    index = np.full((height + top, width + left), -1, np.int32)
    index[top:, left:] = np.arange(height * width, dtype=np.int32).reshape(height, width)
    index = np.rot90(index.T if variant & 4 else index, variant)
    order: Indices = index.ravel()[scan_order(*index.shape)]
    return order[order >= 0]


_cached_variant = lru_cache(maxsize=32)(_variant)


class _Rectangle(NamedTuple):
    """The curve enters at `corner`, and leaves at the next corner in the direction `along`.

    Places and directions are column + row × i.
    """

    corner: complex
    length: int
    breadth: int
    along: complex
    across: complex

    def parts(self) -> Iterator["_Rectangle"]:
        """The smaller rectangles that the curve visits in turn."""
        corner, length, breadth, along, across = self
        if length == 1:
            yield _Rectangle(corner, breadth, 1, across, along)
        elif 2 * length > 3 * breadth:
            near = _even_half(length)
            yield _Rectangle(corner, near, breadth, along, across)
            yield _Rectangle(corner + near * along, length - near, breadth, along, across)
        else:
            # Out along one side, over the far part, and back along the other side.
            out, near = _even_half(breadth), length // 2
            yield _Rectangle(corner, out, near, across, along)
            yield _Rectangle(corner + out * across, length, breadth - out, along, across)
            turn = corner + (length - 1) * along + (out - 1) * across
            yield _Rectangle(turn, out, length - near, -across, -along)

    def places(self) -> Indices:
        """(2, N) the columns and rows along the curve."""
        forward, sideways = _curve(self.length, self.breadth)
        parts = np.array([self.corner, self.along, self.across], complex)
        start, along, across = np.array([parts.real, parts.imag], np.int32).T[:, :, None]
        return np.asarray(start + along * forward + across * sideways)


@lru_cache(maxsize=128)
def _leaf(rectangle: _Rectangle, width: int) -> Array:
    """(3, N) the columns, the rows, and the flat indices in an image so wide."""
    columns, rows = rectangle.places()
    return np.array([columns, rows, rows * width + columns])


@lru_cache(maxsize=256)
def _curve(length: int, breadth: int) -> Indices:
    if breadth == 1:
        return np.array([np.arange(length), np.zeros(length)], np.int32)
    return np.hstack([part.places() for part in _Rectangle(0, length, breadth, 1, 1j).parts()])


def _even_half(side: int) -> int:
    """About half, and even where possible: a rectangle of even length needs no diagonal step."""
    half = side // 2
    return half + half % 2 if side > 2 else half
