"""The functions by which ImageJ turns stored values into calibrated ones."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from ....arrays import Array, Doubles
from ....image import Calibration

# By ImageJ's number for each, with `c` its coefficients.
_FUNCTIONS: dict[int, Callable[[Doubles, list[float]], Array]] = {
    **dict.fromkeys((0, 1, 2, 3, 16, 17, 18, 19), polyval),
    4: lambda x, c: c[0] * np.exp(c[1] * x),
    5: lambda x, c: c[0] * x ** c[1],
    6: lambda x, c: c[0] * np.log(c[1] * np.where(x == 0, 0.5, x)),
    7: lambda x, c: c[3] + (c[0] - c[3]) / (1 + (x / c[2]) ** c[1]),
    8: lambda x, c: c[1] * (x - c[0]).clip(0) ** c[2] * np.exp((c[0] - x) / c[3]),
    9: lambda x, c: c[0] + c[1] * np.log(x - c[2]),
    10: lambda x, c: np.where(x > c[0], c[2] * ((c[0] - x) / (x - c[3])) ** (1 / c[1]), 0),
    11: lambda x, c: c[0] * np.exp(-c[1] * x) + c[2],
    12: lambda x, c: c[0] + (c[1] - c[0]) * np.exp(-((x - c[2]) ** 2) / (2 * c[3] ** 2)),
    13: lambda x, c: c[0] * (1 - np.exp(-c[1] * x)) + c[2],
    21: lambda x, c: np.log10(255 / x.clip(0.5, 255)),  # optical density
}


def imagej_calibration(metadata: Mapping[str, Any]) -> Calibration | None:
    """The function that ImageJ's description names, if it names one."""
    if metadata.get("cf") not in _FUNCTIONS:
        return None
    names = takewhile(metadata.__contains__, (f"c{index}" for index in count()))
    return partial(_calibrated, metadata["cf"], [float(metadata[name]) for name in names])


def _calibrated(function: int, coefficients: list[float], values: Doubles) -> Array:
    return _FUNCTIONS[function](values, coefficients)
