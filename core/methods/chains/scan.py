"""Hilbert-Peano scans of any rectangle or box."""

import math
import operator
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Bools, Indices
from ...errors import InputError
from ...settings import require_whole

_CACHED_PIXELS = 700_000
_LEAF_PIXELS = 1 << 14
_TURNS = ((0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1), (1, 0, 2), (2, 1, 0))

_Place = tuple[int, ...]  # plane, row and column


def scan_order(height: int, width: int, depth: int = 1) -> Indices:
    """The flat index of each pixel, in the order of a Hilbert-Peano curve from the first corner.

    On a square or a cube whose side is a power of two this is the classic curve. Every step goes to
    a pixel that shares a side, but for a few where a side is odd; in a rectangle, for one.
    """
    sides = {"depth": depth, "height": height, "width": width}
    shape = tuple(require_whole(name, side, 1) for name, side in sides.items())
    if math.prod(shape) >= 1 << 31:
        raise InputError(f"a scan must have under 2³¹ pixels, got shape {shape}")
    return scan_within(shape, (0, 0, 0), shape)


def scan_within(frame: Sequence[int], corner: Sequence[int], shape: Sequence[int]) -> Indices:
    """The flat indices of a window of `shape` at `corner`, in the order of the whole frame's scan.

    Only the parts of the curve that cross the window are drawn.
    """
    frame, shape = (tuple((1, *each)[-3:]) for each in (frame, shape))
    sides = (_Side(length, axis, 1) for axis, length in enumerate(frame))
    longest = sorted(sides, key=lambda side: (side.length, side.axis), reverse=True)
    waiting = [_Box(tuple(-at for at in (0, *corner)[-3:]), *longest)]
    order, filled = np.empty(math.prod(shape), np.int32), 0
    strides = shape[1] * shape[2], shape[2], 1

    while waiting:
        part = waiting.pop()
        if (crossed := part.overlap(shape)) is None:
            continue
        if math.prod(part.lengths) > _LEAF_PIXELS:
            waiting += reversed(list(part.parts()))
            continue
        places = _leaf(part[1:], strides)
        flat = places[-1]
        if crossed:  # as unsigned numbers, negative ones are too large
            inside = [(places[at] + part.corner[at]).view(np.uint32) < shape[at] for at in crossed]
            flat = flat[reduce(np.logical_and, inside)]
        start = sum(map(operator.mul, part.corner, strides))
        np.add(flat, start, out=order[filled : filled + len(flat)])
        filled += len(flat)
    return order


def scan_valid(valid: Bools, variant: int = 0, in_depth: bool = True) -> Indices:
    """The valid pixels along a scan. Variant 0 is `scan_order`; the others turn and shift it.

    Unless `in_depth`, it goes through a box plane by plane. The result may be shared with other
    callers: do not write to it.
    """
    shape = valid.shape if in_depth and min(valid.shape[:-2], default=1) > 1 else valid.shape[-2:]
    order = (_cached_variant if math.prod(shape) <= _CACHED_PIXELS else _variant)(shape, variant)
    if len(order) < valid.size:
        order = (np.arange(0, valid.size, len(order), dtype=np.int32)[:, None] + order).ravel()
    return only_valid(order, valid)


def only_valid(order: Indices, valid: Bools) -> Indices:
    """A scan without the pixels that hold no data."""
    return order if valid.all() else order[valid.ravel()[order]]


def _variant(shape: tuple[int, ...], variant: int) -> Indices:
    if variant == 0:
        return scan_within(shape, (0, 0, 0), shape)
    # The curve covers a slightly larger box, which moves its blocks off the usual grid.
    shifts = (7 * variant + variant // 4, 5 * variant, 3 * variant + variant // 2)[-len(shape) :]
    most = 16 if len(shape) == 2 else 8
    margins = [(shift % min(most, side), 0) for shift, side in zip(shifts, shape, strict=True)]
    index = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
    index = np.pad(index, margins, constant_values=-1)
    if len(shape) == 2:
        index = np.rot90(index.T if variant & 4 else index, variant)
        order: Indices = index.ravel()[scan_order(*index.shape)]
    else:  # the turn is chosen outright, since a scan always begins along the longest side
        index = np.flip(index, tuple(axis for axis in range(3) if variant >> axis & 1))
        sides = (_Side(index.shape[axis], axis, 1) for axis in _TURNS[variant % len(_TURNS)])
        order = index[tuple(_Box((0, 0, 0), *sides).places())]
    return order[order >= 0]


_cached_variant = lru_cache(maxsize=32)(_variant)


class _Side(NamedTuple):
    """So many pixels, forwards or backwards along an axis."""

    length: int
    axis: int
    sign: int

    def back(self) -> "_Side":
        return _Side(self.length, self.axis, -self.sign)

    def short(self) -> "_Side":
        """The way from its first pixel to its last."""
        return _Side(self.length - 1, self.axis, self.sign)

    def halves(self, even: bool = True) -> tuple["_Side", "_Side"]:
        """The first is `even` where possible, for an even length needs no diagonal step."""
        half = self.length // 2
        half += half % 2 * (even and self.length > 2)
        return _Side(half, self.axis, self.sign), _Side(self.length - half, self.axis, self.sign)


class _Box(NamedTuple):
    """The curve enters at `corner`, and leaves at the next corner on the side `along`."""

    corner: _Place
    along: _Side
    across: _Side
    through: _Side

    @property
    def lengths(self) -> tuple[int, ...]:
        return self.along.length, self.across.length, self.through.length

    def overlap(self, shape: Sequence[int]) -> list[int] | None:
        """The axes on which it sticks out of a window of `shape` at 0; None if it misses that."""
        crossed = []
        for length, axis, sign in self[1:]:
            first = self.corner[axis] - (length - 1) * (sign < 0)
            if first >= shape[axis] or first + length <= 0:
                return None
            if first < 0 or first + length > shape[axis]:
                crossed.append(axis)
        return crossed

    def parts(self) -> Iterator["_Box"]:
        """The smaller boxes that the curve visits in turn."""
        corner, along, across, through = self
        if through.length > across.length:
            across, through = through, across
        if along.length == 1:
            yield _Box(corner, across, through, along)
        elif 2 * along.length > 3 * across.length:
            near, far = along.halves()
            yield _Box(corner, near, across, through)
            yield _Box(self._at(near), far, across, through)
        elif 3 * across.length > 4 * through.length:
            # Out along one side, over the far part, and back along the other side.
            (out, beyond), (near, far) = across.halves(), along.halves(through.length > 1)
            yield _Box(corner, out, near, through)
            yield _Box(self._at(out), along, beyond, through)
            yield _Box(self._at(along.short(), out.short()), out.back(), far.back(), through)
        else:
            # As Hilbert's eight octants, of which the middle six go in pairs.
            (near, far), (out, beyond), (low, high) = (
                along.halves(),
                across.halves(),
                through.halves(),
            )
            end, top = along.short(), through.short()
            yield _Box(corner, out, low, near)
            yield _Box(self._at(out), through, near, beyond)
            yield _Box(self._at(out.short(), top), along, out.back(), high.back())
            yield _Box(self._at(end, out, top), through.back(), far.back(), beyond)
            yield _Box(self._at(end, out.short()), out.back(), low, far.back())

    def places(self) -> Indices:
        """(3, N) the planes, rows and columns along the curve."""
        curve = (_cached_curve if math.prod(self.lengths) <= _LEAF_PIXELS else _curve)(
            *self.lengths
        )
        found = np.empty_like(curve)
        for side, steps in zip(self[1:], curve, strict=True):
            found[side.axis] = self.corner[side.axis] + side.sign * steps
        return found

    def _at(self, *moves: _Side) -> _Place:
        place = list(self.corner)
        for length, axis, sign in moves:
            place[axis] += sign * length
        return tuple(place)


@lru_cache(maxsize=256)
def _leaf(sides: tuple[_Side, _Side, _Side], strides: tuple[int, ...]) -> Array:
    """(4, N) the planes, rows and columns, and the flat indices under these `strides`."""
    places = _Box((0, 0, 0), *sides).places()
    return np.vstack([places, np.einsum("a,an", np.array(strides, np.int32), places)])


def _curve(length: int, breadth: int, depth: int) -> Indices:
    if breadth == depth == 1:
        return np.arange(length, dtype=np.int32) * np.array([[1], [0], [0]], np.int32)
    sides = (_Side(side, axis, 1) for axis, side in enumerate((length, breadth, depth)))
    return np.hstack([part.places() for part in _Box((0, 0, 0), *sides).parts()])


_cached_curve = lru_cache(maxsize=1024)(_curve)
