"""The blends of an image's channels in which classes may show."""

import numpy as np

from ...arrays import Array, Doubles
from ...numerics.resampling import shrink
from ...runtime.scene import Scene
from ...runtime.units import Units
from .views import Blend

# How far a logarithm's floor lies beyond the values, which keeps the darkest pixels steady:
_TAIL_PEDESTAL = 0.02  # of the way from their end to their median
_HUE_PEDESTAL = 0.35  # of their range
_LONG_TAIL = 6.0
_UNLIKE = 0.7  # the cosine between two blends

HANDICAPS = {"log brightness": 2.0, "hue": 1.6, "hue against white": 1.6}
"""Factors on a blend's expected error: a logarithm moves blurred edges, and hue has less detail."""


def rival_blends(windows: Scene, units: Units) -> dict[str, Blend]:
    """Those that might each part two classes alone, by the words for them.

    Nothing says which end of the values is black, so a negative gets the same blends.
    """
    blends = {"brightness": Blend(units.brightness)}
    if len(units.kept) == 1:
        low, middle, high = np.quantile(windows.values[0][windows.valid][::7], [0.002, 0.5, 0.998])
        for near, far in (low, high), (high, low):
            if abs(far - middle) > _LONG_TAIL * abs(near - middle) > 0:
                floor = np.array([near + _TAIL_PEDESTAL * (near - middle)], float)
                blends["log brightness"] = Blend(np.ones(1), floor, bool(near > far))
    elif len(units.kept) <= 3:
        stored = (_smoothed(windows).T * units.spread + units.centre).T
        blends["hue"] = _hue(stored, units, inverted=False)
        blends["hue against white"] = _hue(stored, units, inverted=True)
        # A channel of nothing but strong noise would drown the others in all of those.
        main = components(windows, 1)[0]
        if abs(main.weights @ units.brightness) < _UNLIKE * np.linalg.norm(units.brightness):
            blends["main channel mix"] = main
    else:
        names = "main channel mix", "second channel mix"
        blends |= zip(names, components(windows, 2), strict=True)
    return blends


def _hue(stored: Doubles, units: Units, inverted: bool) -> Blend:
    """The principal direction across grey, in logarithms, so that shade counts for little."""
    pedestal = _HUE_PEDESTAL * np.ptp(stored) + 1e-3 * units.spread.max()
    floor = stored.max() + pedestal if inverted else stored.min() - pedestal
    across = np.eye(len(stored)) - 1 / len(stored)
    weights = _principal(across @ np.log(np.abs(stored - floor)))[0] @ across
    return Blend(weights, (floor - units.centre) / units.spread, inverted)


def components(windows: Scene, count: int) -> list[Blend]:
    """The first principal components, which together may part several classes."""
    return [Blend(direction) for direction in _principal(_smoothed(windows))[:count]]


def _smoothed(windows: Scene) -> Array:
    """(C, N) local means, in which classes outweigh noise."""
    values, valid = shrink(windows.values.clip(-50, 50), windows.valid, 3)
    return values[:, valid].astype(np.float64)


def _principal(points: Array) -> Doubles:
    return np.asarray(np.linalg.eigh(np.atleast_2d(np.cov(points, bias=True)))[1].T[::-1])
