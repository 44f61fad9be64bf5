"""The lighting correction of the smoothing models of format 1."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ....arrays import Bools, Doubles, Floats
from ....numerics.channels import by_label
from ....numerics.clustering import nearest
from ....numerics.resampling import block_sums, enlarge, local_mean
from ..tags import stored

_ROUNDS = 3
_BLOCK = 8  # the light is kept on a grid this coarse
_WIDTH = 16  # pixels over which it is averaged
_STRONG_WIDTH = 32
_FLAT = 0.2  # of the step between classes


@stored("shading")
@dataclass(frozen=True, eq=False)
class Shading:
    """The light is a local average of what the nearest class level leaves unexplained.

    Attributes:
        background: None under mild light. If the light outweighs the classes, the first guess at
            it is the local average of the image itself, and areas without contrast take this class.
    """

    levels: Annotated[Doubles, "K C"]
    background: int | None

    def __post_init__(self) -> None:
        if self.background not in (None, *range(len(self.levels))):
            raise ValueError(f"background must be a class, got {self.background}")

    def remove(self, planes: Floats, valid: Bools) -> Floats:
        """`planes` (C, H, W) under even light."""
        thinned = _Thinned(planes, valid)
        light = thinned.first_light(self.background is not None)
        for round_ in range(_ROUNDS):
            light = thinned.light_left_by(self, light, first=round_ == 0)
        full = enlarge(light, _BLOCK, valid.shape)
        return np.subtract(planes, full, out=full)


class _Thinned:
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

    def light_left_by(self, shading: Shading, light: Floats, first: bool) -> Floats:
        even, levels = self.evened(light), shading.levels
        labels = nearest(even.reshape(len(even), -1), levels).reshape(self.valid.shape)
        if first and shading.background is not None:
            contrast = self._average((even**2).sum(axis=0, keepdims=True) * self.valid, _WIDTH)
            least = _FLAT**2 * (np.ptp(levels, axis=0) ** 2).sum() / (len(levels) - 1) ** 2
            labels[enlarge(contrast, self.block, labels.shape)[0] < least] = shading.background
        return self._average((self.planes - by_label(levels, labels)) * self.valid, _WIDTH)

    def _average(self, planes: Floats, width: float) -> Floats:
        return local_mean(block_sums(planes, self.block), self.counts, width / _BLOCK)
