"""Recognising images that count so few photons that a single pixel says next to nothing."""

import math

import numpy as np

from ..arrays import Bools, Doubles, Floats
from ..runtime.scene import Scene
from .neighbours import differences
from .resampling import block_sums

_DISPERSION = (0.75, 2.0)  # the noise's variance over the mean, which is 1 for Poisson counts
_HIGHEST_SHARE = 0.15  # of the pixels with a count; a drawing's highest level is not so rare
_PLENTY = 20  # with a higher mean, counts are like any other values
_HOT = 8  # counts above twice those of every neighbour
_SQUARE_SIDES, _STANDARD_ERRORS = (4, 16, 64, 256), 6


def count_rate(windows: Scene) -> float:
    """The mean count in a pixel where the photons fall, or infinity if the values are not counts.

    Counts are equally spaced values whose white noise has a variance near their mean. They may
    have been scaled, shifted or inverted. Of several channels, the busiest decides.
    """
    busiest = 0.0
    for channel in windows.values:
        if busiest < math.inf and len(levels := np.unique(channel[windows.valid])) > 2:
            busiest = max(busiest, _rate(_steps(channel, windows.valid, levels), windows.valid))
    return busiest or math.inf


def are_clustered(windows: Scene) -> bool:
    """Whether pixels with counts share squares of some size clearly more often than by chance."""
    valid = windows.valid
    # Signs about the median are proof against hot pixels, and the values show a few bright spots.
    for channel in (*np.sign(windows.values), *windows.values):
        residuals = (channel - channel[valid].mean()) * valid
        alone = np.sum(residuals**2, dtype=float)
        for side in _SQUARE_SIDES:
            pairs = np.sum(block_sums(valid, side) ** 2, dtype=float) - valid.sum()
            products = np.sum(block_sums(residuals, side) ** 2, dtype=float) - alone
            if products > _STANDARD_ERRORS * alone / valid.sum() * np.sqrt(2 * pairs):
                return True
    return False


def _steps(values: Floats, valid: Bools, levels: Floats) -> Doubles:
    """The values in least steps from their commoner end."""
    rising = 2 * values[valid].mean() <= levels[0] + levels[-1]
    heights = values - levels[0] if rising else levels[-1] - values
    return np.asarray(heights * valid / np.float64(np.diff(levels).min()))


def _rate(counts: Doubles, valid: Bools) -> float:
    """E[λ²] / E[λ] for Poisson counts at rates λ, or infinity if these are not such counts."""
    from scipy.ndimage import maximum_filter

    if counts[valid].mean() > _PLENTY:
        return math.inf
    around = maximum_filter(
        counts, footprint=np.arange(9).reshape(3, 3) != 4, axes=(-2, -1), mode="constant"
    )
    valid = valid & (counts <= 2 * around + _HOT)
    kept, rises = counts[valid], differences(counts[None], valid)
    mean, noise = kept.mean(), np.sum(rises**2) / (2 * rises.size or 1)
    shot = _DISPERSION[0] * mean < noise < _DISPERSION[1] * mean
    if not shot or np.sum(kept == kept.max()) > _HIGHEST_SHARE * np.count_nonzero(kept):
        return math.inf
    # Squares less the noise leave the products of neighbours, which chance may make too small.
    return float(max((np.mean(kept**2) - noise) / mean, mean))
