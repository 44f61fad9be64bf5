"""Noise to lay over a clean class image, which then serves as the truth."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import NO_LABEL, Floats
from ..errors import InputError
from ..settings import MAX_CLASSES, require_choice, require_whole

NOISE_KINDS = {
    "white": "Independent Gaussian noise at each pixel, as from a sensor",
    "correlated": "Cloudy Gaussian noise, alike in nearby pixels",
    "speckle": "Noise that grows with brightness, as in radar and ultrasound",
}
MAX_NOISE_LEVEL = 100


def add_noise(
    class_image: ArrayLike,
    kind: str = "white",
    level: float = 0.5,
    seed: int = 0,
    *,
    reach: float = 5.0,
) -> Floats:
    """A noisy image in which class k has mean k + 1.

    Args:
        class_image: (H, W) or (N,) class numbers. Where it is 255 the result is NaN: no data.
        kind: A name from `NOISE_KINDS`.
        level: The noise's standard deviation, in steps between classes: 0.5 is the paper's C.1
            and 1 its C.2. For speckle it is relative to the class's mean: 1 / sqrt(looks).
        seed: The same seed gives the same noise.
        reach: Correlated noise has correlation exp(-distance / reach), in pixels.
    """
    require_choice("kind", kind, NOISE_KINDS)
    _require_between("level", level, 0, MAX_NOISE_LEVEL)
    _require_between("reach", reach, 0.1, 100)
    random = np.random.default_rng(require_whole("seed", seed, 0))
    means = _class_means(np.asarray(class_image))
    variance = np.float32(level**2)
    if variance < np.finfo(np.float32).tiny:
        return means
    if kind == "speckle":
        return means * variance * random.standard_gamma(1 / variance, means.shape, np.float32)
    if kind == "correlated":
        return means + np.float32(level) * _clouds(means.shape, reach, random)
    return means + np.float32(level) * random.standard_normal(means.shape, np.float32)


def _require_between(name: str, value: float, least: float, most: float) -> None:
    if not (isinstance(value, Real) and least <= value <= most):
        raise InputError(f"{name} must be a number from {least} to {most}, got {value!r}")


def _class_means(labels: np.ndarray) -> Floats:
    if labels.dtype.kind not in "biu" or labels.ndim not in (1, 2) or labels.size == 0:
        raise InputError(
            "class_image must be a signal or a grey image of whole numbers, "
            f"got shape {labels.shape} of type {labels.dtype}"
        )
    means = labels.astype(np.float32) + 1
    unknown = means == NO_LABEL + 1
    stray = labels[((means < 1) | (means > MAX_CLASSES)) & ~unknown]
    if stray.size:
        raise InputError(
            f"class_image must hold classes 0 to {MAX_CLASSES - 1}, "
            f"or {NO_LABEL} for no data, got {stray[0]}"
        )
    means[unknown] = np.nan
    return means


def _clouds(shape: tuple[int, ...], reach: float, random: np.random.Generator) -> Floats:
    """A Gaussian field of unit variance, by filtering white noise on a torus."""
    from scipy import fft

    # The margin keeps opposite edges of the image from being neighbours on the torus.
    torus = [fft.next_fast_len(side + math.ceil(8 * reach), real=True) for side in shape]
    lags = [np.fft.fftfreq(side, 1 / side).astype(np.float32) for side in torus]
    distance = np.sqrt(sum(lag**2 for lag in np.meshgrid(*lags, indexing="ij", sparse=True)))
    power = fft.rfftn(np.exp(-distance / np.float32(reach))).real.clip(0)
    white = fft.rfftn(random.standard_normal(torus, np.float32))
    field = fft.irfftn(white * np.sqrt(power), torus)
    return np.asarray(field[tuple(slice(side) for side in shape)], np.float32)
