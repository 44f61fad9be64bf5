"""Power scales, on which noise that grows with brightness looks Gaussian."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Array, Doubles, Floats
from ..files.stored.tags import stored
from .channels import along_first


@stored("power scale")
@dataclass(frozen=True, eq=False)
class PowerScale:
    """gain × (value − origin)^power for each channel; values under `least` count as `least`."""

    power: float
    origin: Annotated[Doubles, "C"]
    least: Annotated[Doubles, "C", "positive"]
    gain: Annotated[Doubles, "C"]

    def apply(self, values: Array) -> Floats:
        """Rescale `values` (C, ...)."""
        scaled = self._heights(values)
        np.power(scaled, np.float32(self.power), out=scaled)
        scaled *= along_first(self.gain, values)
        return scaled

    def invert(self, scaled: Doubles) -> Doubles:
        """The values (..., C) that `apply` takes to `scaled`."""
        values: Doubles = (np.maximum(scaled, 0) / self.gain) ** (1 / self.power) + self.origin
        return values

    def log_slopes(self, values: Array) -> Doubles:
        """The log-Jacobian at each of `values` (C, ...), which makes likelihoods comparable."""
        logs: Doubles = np.log(self._heights(values)).sum(axis=0, dtype=np.float64)
        return (self.power - 1) * logs + float(np.log(self.gain * self.power).sum())

    def _heights(self, values: Array) -> Floats:
        heights: Floats = values.astype(np.float32) - along_first(self.origin, values)
        return np.maximum(heights, along_first(self.least, values), out=heights)


def power_scale(values: Floats, origin: Doubles, power: float) -> PowerScale:
    """The scale that leaves a sample `values` (C, N) with about unit spread."""
    heights = values[:, :: max(1, values.shape[1] // 8192)] - origin[:, None]
    # A stored zero stands for anything below the first step, so count it as a part of that step.
    least = np.where(heights > 1e-5, heights, np.inf).min(axis=1).clip(max=1) / 4
    low, high = np.quantile(np.maximum(heights, least[:, None]) ** power, [0.16, 0.84], axis=1)
    return PowerScale(power, origin, least, 2 / np.where(high > low, high - low, 2))
