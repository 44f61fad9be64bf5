"""The blends of an image's channels in which classes may show."""

import numpy as np

from ...arrays import Array, Doubles
from ...numerics.resampling import shrink
from ...runtime.scene import Scene
from ...runtime.units import Units
from .views import Blend

_PEDESTAL = 0.02  # of the greatest value, which keeps the logarithms of dark pixels steady
_LONG_TAIL = 6.0

HANDICAPS = {"log brightness": 2.0, "colour": 2.0}
"""Factors on a blend's doubt: a logarithm moves blurred edges, and colour varies with shade."""


def rival_blends(windows: Scene, units: Units) -> dict[str, Blend]:
    """Those that might each part two classes alone, by the words for them.

    Colour is the principal direction across grey. Hue is the same in logarithms, so shade has none.
    """
    blends = {"brightness": Blend(units.brightness)}
    if len(units.kept) == 1:
        low, middle, high = np.quantile(windows.values[0][windows.valid][::7], [0.001, 0.5, 0.995])
        if high - middle > _LONG_TAIL * (middle - low) > 0:
            blends["log brightness"] = Blend(
                np.ones(1), np.array([low - _PEDESTAL * (middle - low)], float)
            )
    elif (count := len(units.kept)) <= 3:
        values, across = _smoothed(windows), np.eye(count) - 1 / count
        colour = _principal(across @ (values * units.spread[:, None]))[0] @ across
        blends["colour"] = Blend(colour * units.spread / units.spread.max())
        if (values.min(axis=1) >= units.zero - 1e-3).all():
            floor = units.zero - _PEDESTAL * (values.max(axis=1) - units.zero) - 1e-3
            blends["hue"] = Blend(
                _principal(across @ np.log(values - floor[:, None]))[0] @ across, floor
            )
    else:
        blends |= zip(
            ("main channel mix", "second channel mix"),
            components(windows, 2),
            strict=True,
        )
    return blends


def components(windows: Scene, count: int) -> list[Blend]:
    """The first principal components, which together may part several classes."""
    return [Blend(direction) for direction in _principal(_smoothed(windows))[:count]]


def _smoothed(windows: Scene) -> Array:
    """(C, N) local means, in which classes outweigh noise."""
    values, valid = shrink(windows.values.clip(-50, 50), windows.valid, 3)
    return values[:, valid].astype(np.float64)


def _principal(points: Array) -> Doubles:
    return np.asarray(np.linalg.eigh(np.atleast_2d(np.cov(points, bias=True)))[1].T[::-1])
