"""The units in which every method works, whatever those of the stored pixels."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Array, Bools, Doubles, Floats
from ..files.stored.tags import stored
from ..grid import MAX_CHANNELS
from .blocks import row_bands

# Standardised values stop here, so that their squares stay far inside float32.
_EXTREME = 1e6


@stored("units")
@dataclass(frozen=True, eq=False)
class Units:
    """The map from stored pixels to the values that models see: (pixel - centre) / spread.

    Attributes:
        channels: How many channels the image has.
        kept: The channels that are neither constant nor a blend of earlier ones.
        centre: Their medians.
        spread: Their robust standard deviations.
        brightness: Weights that order values as the average of all channels does.
    """

    channels: Annotated[int, range(1, MAX_CHANNELS + 1)]
    kept: tuple[int, ...]
    centre: Annotated[Doubles, "C"]
    spread: Annotated[Doubles, "C", "positive"]
    brightness: Annotated[Doubles, "C"]

    def __post_init__(self) -> None:
        if not set(self.kept) <= set(range(self.channels)):
            raise ValueError(f"kept must be among {self.channels} channels, got {self.kept}")

    @classmethod
    def of(cls, pixels: Array) -> "Units":
        """From a sample (N, C), so that scale, offset and type do not matter."""
        sample = np.asarray(pixels, np.float64)
        centre = np.quantile(sample, 0.5, axis=0, method="lower")
        spread = np.array([_typical(column) for column in np.abs(sample - centre).T])
        standard = np.clip((sample - centre) / spread, -_EXTREME, _EXTREME)
        kept = _independent(standard.clip(-100, 100))
        design = np.column_stack([standard[:, kept], np.ones(len(sample))])
        weights = np.linalg.lstsq(design, standard @ (spread / spread.max()))[0][:-1]
        return cls(sample.shape[1], tuple(kept), centre[kept], spread[kept], weights)

    @property
    def zero(self) -> Doubles:
        """(C,) the value of a stored pixel of 0, which multiplicative noise needs."""
        return -self.centre / self.spread

    def standardise(self, pixels: Array, valid: Bools, count: int | None = None) -> Floats:
        """(C, ...) from `pixels` (..., channels), or the first `count`; 0 where not valid."""
        values = np.empty((len(self.kept[:count]), *valid.shape), np.float32)
        for rows in row_bands(valid.shape):
            missing = None if valid[rows].all() else ~valid[rows]
            for index, plane in enumerate(values):
                with np.errstate(over="ignore", invalid="ignore"):
                    stored = pixels[rows, ..., self.kept[index]]
                    band = np.subtract(stored, self.centre[index], dtype=np.float64)
                    band /= self.spread[index]
                if missing is not None:
                    band[missing] = 0
                np.clip(band, -_EXTREME, _EXTREME, out=plane[rows])
        return values


def _typical(distance: Doubles) -> float:
    """A distance from the median that neither a flat background nor a hot pixel decides."""
    moved = distance[distance > 0]
    return float(np.quantile(moved, 0.68, method="lower")) if moved.size else 1.0


def _independent(sample: Doubles) -> list[int]:
    """The columns that earlier columns do not explain."""
    rest = sample - sample.mean(axis=0)
    sizes = np.linalg.norm(rest, axis=0)
    kept = []
    for index, size in enumerate(sizes):
        left = np.linalg.norm(rest[:, index])
        if left > 1e-4 * size:
            kept.append(index)
            direction = rest[:, index] / left
            rest -= np.outer(direction, direction @ rest)
    return kept
