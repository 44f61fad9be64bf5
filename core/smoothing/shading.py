"""Slow changes of brightness that all classes share, of any shape."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Doubles, Floats
from ..clustering import nearest
from ..resampling import block_sums, enlarge, local_mean
from ..work import Work

_ROUNDS = 3
_BLOCK = 8  # the light is kept on a grid this coarse
_WIDTH = 16  # pixels over which it is averaged
_STRONG_WIDTH = 32


@dataclass(frozen=True, eq=False)
class Shading:
    """The light is a local average of what the nearest class level leaves unexplained.

    Attributes:
        levels: (K, C).
        strong: Whether the light outweighs the classes, so that the first guess at it must be
            the local average of the image itself.
    """

    levels: Doubles
    strong: bool

    def remove(self, planes: Floats, valid: Bools, work: Work) -> Floats:
        """`planes` (C, H, W) under even light."""
        grid = _Grid(planes, valid)
        light = grid.first_light(self.strong)
        for round_ in range(_ROUNDS):
            light = grid.light_left_by(self.levels, light)
            work.report((round_ + 1) / (_ROUNDS + 1))
        full = enlarge(light, _BLOCK, valid.shape)
        return np.subtract(planes, full, out=full)


def fit_shading(
    planes: Floats, valid: Bools, strong: bool, cluster: Callable[[Floats, Bools], Doubles]
) -> Shading:
    """Alternate between finding the class levels with `cluster`, and measuring the light."""
    grid = _Grid(planes, valid)
    light = grid.first_light(strong)
    levels = cluster(grid.evened(light), grid.valid)
    for _ in range(_ROUNDS - 1):
        light = grid.light_left_by(levels, light)
        levels = cluster(grid.evened(light), grid.valid)
    return Shading(levels, strong)


class _Grid:
    """Enough of the pixels of some planes, and the light on them."""

    def __init__(self, planes: Floats, valid: Bools) -> None:
        count = np.count_nonzero(valid[::2, ::2])
        self.step = 4 if count > 1 << 18 else 2 if count > 1024 else 1
        self.valid = np.ascontiguousarray(valid[:: self.step, :: self.step])
        self.planes = planes[:, :: self.step, :: self.step] * self.valid
        self.block = _BLOCK // self.step
        self.counts = block_sums(self.valid, self.block)

    def first_light(self, strong: bool) -> Floats:
        if not strong:
            return np.zeros((len(self.planes), *self.counts.shape), np.float32)
        return self._average(self.planes, _STRONG_WIDTH)

    def evened(self, light: Floats) -> Floats:
        return self.planes - enlarge(light, self.block, self.valid.shape)

    def light_left_by(self, levels: Doubles, light: Floats) -> Floats:
        labels = nearest(self.evened(light).reshape(len(self.planes), -1), levels)
        expected = levels.T.astype(np.float32).take(labels, axis=1).reshape(self.planes.shape)
        return self._average((self.planes - expected) * self.valid, _WIDTH)

    def _average(self, planes: Floats, width: float) -> Floats:
        return local_mean(block_sums(planes, self.block), self.counts, width / _BLOCK)
