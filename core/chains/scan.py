"""Hilbert-Peano scans of any rectangle."""

from functools import lru_cache

import numpy as np

from ..arrays import Bools, Indices
from ..settings import require_whole

_CACHED_PIXELS = 300_000


def scan_order(height: int, width: int) -> Indices:
    """The flat index of each pixel, in the order of a Hilbert-Peano curve from the top left.

    On a square whose side is a power of two this is the classic curve. Every step goes to a
    4-neighbour, but for one diagonal step when the longer side is odd and the shorter even.
    """
    height, width = require_whole("height", height, 1), require_whole("width", width, 1)
    curve = _Curve(height * width)
    if width >= height:
        curve.cover(0, width, height, 1, width)
    else:
        curve.cover(0, height, width, width, 1)
    return curve.order


def scan_valid(valid: Bools, variant: int = 0) -> Indices:
    """The valid pixels along a scan. Variant 0 is `scan_order`; the others turn and shift it.

    The result may be shared with other callers: do not write to it.
    """
    small = valid.size <= _CACHED_PIXELS
    height, width = valid.shape
    order = (_cached_variant if small else _variant)(height, width, variant)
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


class _Curve:
    """Writes a curve into `order`, copying each shape of rectangle that it has drawn before."""

    def __init__(self, size: int) -> None:
        self.order = np.empty(size, np.int32)
        self._filled = 0
        self._drawn: dict[tuple[int, int, int, int], int] = {}

    def cover(self, corner: int, length: int, breadth: int, along: int, across: int) -> None:
        """Visit a rectangle from `corner`, leaving at the next corner in the direction `along`.

        `along` and `across` are the changes of flat index for one step in each direction.
        """
        start, size, shape = self._filled, length * breadth, (length, breadth, along, across)
        part = self.order[start : start + size]
        if shape in self._drawn:
            earlier = self.order[self._drawn[shape] :][:size]
            np.add(earlier, corner - earlier[0], out=part)
        elif breadth == 1 or length == 1:
            part[:] = corner + np.arange(size) * (along if breadth == 1 else across)
        elif 2 * length > 3 * breadth:
            near = _even_half(length)
            self.cover(corner, near, breadth, along, across)
            self.cover(corner + near * along, length - near, breadth, along, across)
        else:
            # Out along one side, over the far part, and back along the other side.
            out, near = _even_half(breadth), length // 2
            self.cover(corner, out, near, across, along)
            self.cover(corner + out * across, length, breadth - out, along, across)
            turn = corner + (length - 1) * along + (out - 1) * across
            self.cover(turn, out, length - near, -across, -along)
        self._drawn[shape], self._filled = start, start + size


def _even_half(side: int) -> int:
    """About half, and even where possible: a rectangle of even length needs no diagonal step."""
    half = side // 2
    return half + half % 2 if side > 2 else half
