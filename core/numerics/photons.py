"""Recognising images that count so few photons that a single pixel says next to nothing."""

import math

import numpy as np

from ..arrays import Bools, Floats
from ..runtime.scene import Scene
from .neighbours import differences

_DISPERSION = (0.75, 2.0)  # the noise's variance over the mean, which is 1 for Poisson counts
_HIGHEST_SHARE = 0.05  # of the pixels with a count; a drawing's highest level is not so rare


def count_rate(windows: Scene) -> float:
    """The mean count of a pixel beside a photon, in the busiest channel; infinite if not counts.

    Counts are equally spaced values whose white noise has a variance near their mean. They may
    have been scaled, shifted or inverted.
    """
    busiest = 0.0
    for channel in windows.values:
        if math.isinf(busiest := max(busiest, _rate(channel, windows.valid))):
            break
    return busiest


def _rate(values: Floats, valid: Bools) -> float:
    levels, sizes = np.unique(values[valid], return_counts=True)
    if len(levels) < 3:
        return math.inf
    if 2 * np.average(levels, weights=sizes) > levels[0] + levels[-1]:
        values, levels, sizes = -values, -levels[::-1], sizes[::-1]
    step = float(np.diff(levels).min())
    mean, square = (np.average(((levels - levels[0]) / step) ** n, weights=sizes) for n in (1, 2))
    rises = differences(values[None], valid).astype(np.float64) / step
    noise = float(np.sum(rises**2) / (2 * rises.size or 1))
    shot = _DISPERSION[0] < noise / mean < _DISPERSION[1]
    if not shot or sizes[-1] > _HIGHEST_SHARE * sizes[1:].sum():
        return math.inf
    # Squares less the noise leave the products of neighbours, which chance may make too small.
    return float(max((square - noise) / mean, mean))
