"""What the network sees: one blend of the channels, on three scales that ignore its units."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ...arrays import Array, Bools, Doubles, Floats
from ...files.stored.tags import stored

INPUTS = 6
PLANES = 5
"""The network is trained on single planes, and on planes with two more on either side."""

SIGNAL_ROWS = 4
"""A signal is folded into a picture, in which each stretch of it fills this many rows."""

SHARES = (-4.0, -2.5, -1.25, 0.0, 1.25, 3.0)
"""The network parts two classes once for each of these log-odds of a pixel being the brighter."""

_KNOTS = 65
_FARTHEST = 5.0  # on the asinh scales: about 74 spreads


@stored("tone")
@dataclass(frozen=True, eq=False)
class Tone:
    """The distribution of an image's values.

    Attributes:
        mean, deviation: Those of the values, without the farthest few.
        quantiles: Evenly spaced, from the least value to the greatest.
        spread: A typical distance from the median, which a long tail does not stretch.
    """

    mean: float
    deviation: Annotated[float, "positive"]
    quantiles: Annotated[Doubles, "65"]
    spread: Annotated[float, "positive"]

    @classmethod
    def of(cls, values: Array) -> "Tone":
        """From a sample (N,)."""
        ranked = np.sort(values).astype(np.float64)
        last, strays = len(ranked) - 1, len(ranked) // 500
        low, high = ranked[strays], ranked[last - strays]
        tamed = ranked.clip(2 * low - high, 2 * high - low) if high > low else ranked
        deviation = float(tamed.std()) or 1.0
        quantiles = ranked[np.rint(np.linspace(0, last, _KNOTS)).astype(int)]
        spread = float(np.median(np.abs(quantiles - quantiles[_KNOTS // 2])))
        return cls(float(tamed.mean()), deviation, quantiles, 1.5 * spread + deviation / 20)

    def level(self, values: Array) -> Floats:
        """The scale of class levels: linear near the mean, and logarithmic far from it."""
        return _squashed(values, self.mean, self.deviation)

    def inputs(self, planes: Floats, valid: Bools) -> Floats:
        """(`INPUTS`, H, W) for the middle one of `planes`, which are 1 or `PLANES`."""
        middle = len(planes) // 2
        found = np.zeros((INPUTS, *valid.shape), np.float32)
        found[0] = self.level(planes[middle])
        found[1] = _squashed(planes[middle], self.quantiles[_KNOTS // 2], self.spread)
        found[2] = self._ranks().take((found[1] * 200 + (200 * _FARTHEST + 0.5)).astype(np.intp))
        for away in range(1, middle + 1):
            around = self.level(planes[middle - away]) + self.level(planes[middle + away])
            found[2 + away] = around / 2 - found[0]
        found[-1] = 1
        found *= valid
        return found

    def _ranks(self) -> Floats:
        """The rank, from −1.5 to 1.5, at each 200th of a step on the second scale."""
        places = _squashed(self.quantiles, self.quantiles[_KNOTS // 2], self.spread)
        knots, members = np.unique(places, return_inverse=True)
        ranks = np.bincount(members, np.linspace(-1.5, 1.5, _KNOTS)) / np.bincount(members)
        steps = np.linspace(-_FARTHEST, _FARTHEST, int(400 * _FARTHEST) + 1)
        return np.interp(steps, knots, ranks).astype(np.float32)


def neighbours(planes: Floats, valid: Bools, middles: Array) -> Floats:
    """(`PLANES`, ...) the planes around each of `middles`, mirrored at the ends of the volume.

    A neighbour without data takes the value of the middle pixel.
    """
    mirrored = np.pad(np.arange(len(planes)), PLANES // 2, "reflect")
    around = mirrored[np.add.outer(np.arange(PLANES), middles)]
    found, held = planes[around], valid[around]
    return found if held.all() else np.where(held, found, found[PLANES // 2])


def skew(values: Array) -> float:
    """Positive if the longer tail is the bright one. Images are turned so that it always is."""
    levels = Tone.of(values).level(values).astype(np.float64)
    return float(np.mean((levels - levels.mean()) ** 3))


def _squashed(values: Array, centre: float, spread: float) -> Floats:
    scaled = ((values - float(centre)) / float(spread)).astype(np.float32, copy=False)
    return np.asarray(np.arcsinh(scaled, out=scaled).clip(-_FARTHEST, _FARTHEST, out=scaled))
