"""Turning an image to a pose that its content decides, so that mirroring it changes no result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from .blocks import Window
from .lazy import Box
from .source import Source

_LATTICE = 48


class Pose(NamedTuple):
    """Whether rows and columns run backwards, whether they are then exchanged, and the planes."""

    upward: bool
    leftward: bool
    transposed: bool
    backward: bool = False

    def place(self, box: Box, shape: Sequence[int]) -> Box:
        """Where a box of neighbours lies once an image of this `shape` is turned."""
        mirrored = self.backward, self.upward, self.leftward
        planes, rows, columns = (
            range(size - at.stop, size - at.start) if flip else at
            for at, size, flip in zip(box, shape, mirrored, strict=True)
        )
        return (planes, columns, rows) if self.transposed else (planes, rows, columns)

    @property
    def inverse(self) -> "Pose":
        """The pose that turns an image back."""
        return (
            self._replace(upward=self.leftward, leftward=self.upward) if self.transposed else self
        )


@dataclass(frozen=True)
class Turned:
    """Any array that can be sliced, read or written in a pose. Its rows are on `axis`."""

    array: Any
    pose: Pose
    axis: int

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the array, once turned."""
        return self._exchanged(tuple(self.array.shape))

    @property
    def dtype(self) -> Any:
        """That of the array."""
        return self.array.dtype

    def __getitem__(self, window: Window) -> Array:
        stored, rows = self._stored(window)
        part = np.flip(self.array[stored], self._mirrored(stored, rows))
        return np.ascontiguousarray(part.swapaxes(rows, rows + 1) if self.pose.transposed else part)

    def __setitem__(self, window: Window, values: Array) -> None:
        stored, rows = self._stored((*[slice(None)] * (self.axis + 3 - len(window)), *window[1:]))
        values = values.swapaxes(rows, rows + 1) if self.pose.transposed else values
        self.array[stored] = np.flip(values, self._mirrored(stored, rows))

    def _mirrored(self, window: Window, rows: int) -> tuple[int, ...]:
        planes = (rows - 1,) * (self.pose.backward and isinstance(window[self.axis - 1], slice))
        return (*planes, *(rows + at for at in (0, 1) if self.pose[at]))

    def _exchanged(self, items: tuple[Any, ...]) -> tuple[Any, ...]:
        pair = items[self.axis : self.axis + 2][:: -1 if self.pose.transposed else 1]
        return (*items[: self.axis], *pair, *items[self.axis + 2 :])

    def _stored(self, window: Window) -> tuple[Window, int]:
        """The same pixels in the array, running forwards, and the axis of their rows."""
        stored = list(self._exchanged(window))
        for axis in self.axis - 1 + np.flatnonzero([self.pose.backward, *self.pose[:2]]):
            stored[axis] = places = range(self.array.shape[axis])[::-1][stored[axis]]
            if isinstance(places, range):
                stored[axis] = (
                    slice(places[-1], places[0] + 1, -places.step) if places else slice(0)
                )
        return tuple(stored), sum(isinstance(each, slice) for each in window[: self.axis])


def turned(source: Source, pose: Pose) -> Source:
    """The source in `pose`."""
    if not any(pose):
        return source
    pixels = Turned(source.pixels, pose, source.grid.ndim - 2)
    grid = replace(source.grid, shape=pixels.shape[: source.grid.ndim])
    whole = (slice(None),) * 3
    mask, scribbles = (
        None if each is None else Turned(each, pose, 1)[whole]
        for each in (source.mask, source.scribbles)
    )
    drift = source.drift[::-1] if pose.backward and source.drift is not None else source.drift
    return Source(pixels, grid, mask, scribbles, drift)


def natural_pose(source: Source, deep: bool = True) -> Pose:
    """The pose that puts the most contrast near the top, and then near the left.

    If `deep`, it first puts the most in the first planes of a volume.
    It takes no notice of the values' sign, offset or scale. A signal stays as it is, and so does a
    vast image, in which the search would cost several readings of the file.
    """
    if source.vast:
        return Pose(False, False, False)
    if source.grid.is_line:
        return Pose(False, False, source.grid.frame[1] == 1 and source.grid.ndim > 1)
    every = slice(None, None, 1 + max(source.grid.frame) // _LATTICE)
    bare, planes = replace(source, mask=None, scribbles=None), source.grid.box[0]

    backward = deep and planes > 1 and _is_heavier_behind(source)

    def weight(pose: Pose) -> float:
        window = (planes // 2, every, every)
        pixels, valid, _ = turned(bare, pose).read(window)
        valid &= source.mask is None or Turned(source.mask, pose, 1)[window]
        values = pixels[valid].sum(axis=-1, dtype=np.float64)
        contrast = np.sqrt(np.abs(values - np.median(values))) if len(values) else values
        rows, columns = np.nonzero(valid)
        return float(contrast @ (1 / (4 + rows + 0.6 * columns)))

    return max(
        (Pose(up, left, turn, backward) for up, left, turn in product((False, True), repeat=3)),
        key=weight,
    )


def _is_heavier_behind(source: Source) -> bool:
    last = source.grid.box[0] - 1

    def contrast(depth: int) -> float:
        pixels, valid, _ = source.read((depth, slice(None), slice(None)))
        return float(np.std(pixels[valid].sum(axis=-1, dtype=np.float64))) if valid.any() else 0

    return sum(contrast(last - at) - contrast(at) for at in {last // 8, last // 3}) > 0
