"""First guesses of the class densities."""

import numpy as np

from ...arrays import Array, Doubles, Floats
from ...numerics.clustering import best_centres, fenced, lloyd, nearest, spread_seeds
from ...settings import LAWS
from .noise import Limits, WhiteNoise, floored

_RUN = 8  # neighbours along the scan, whose average shows the classes under heavy noise


def noise_starts(
    values: Floats, law: str, outliers: bool, limits: Limits, seed: int
) -> list[WhiteNoise]:
    """A few different guesses for `values` (C, N) in scan order.

    K-means on pixels suits fine detail, K-means on averages suits heavy noise, and the farthest
    averages find a rare class that K-means would trade for half of a large one.
    """
    classes, rng = len(limits.anchors.painted), np.random.default_rng(seed)
    tame = fenced(values, 0.02)
    guesses = [best_centres(tame, classes, rng)]
    candidates = [values]
    if values.shape[1] >= 32 * _RUN:
        guesses.append(best_centres(_averaged(tame), classes, rng))
        candidates = [_averaged(values)]
    if values.shape[1] >= 128 * _RUN**2:
        candidates.append(_averaged(_averaged(tame)))
    for averages in candidates:
        farthest = spread_seeds(averages, classes, None)
        if len(np.unique(farthest, axis=0)) == classes:
            guesses.append(lloyd(averages, farthest, 2).centres)
    few = tame[:, :: max(1, tame.shape[1] // 4096)]
    starts: list[WhiteNoise] = []
    for guess in guesses:
        means = limits.anchors.seed(guess[np.argsort(guess.sum(axis=1))])
        residuals = few - means[nearest(few, means)].T
        covariance = floored(residuals @ residuals.T / few.shape[1], limits.least_variance)
        if not any(_alike(means, start.means, covariance) for start in starts):
            covariances = np.tile(covariance, (classes, 1, 1))
            starts.append(WhiteNoise(means, 1e-3 * outliers, covariances, law))
    if LAWS[law].per_class:
        # Classes may differ more in their noise than in their means.
        means = limits.anchors.seed(np.tile(few.mean(axis=1, dtype=np.float64), (classes, 1)))
        overall = floored(np.atleast_2d(np.cov(few, bias=True)), limits.least_variance)
        covariances = np.geomspace(0.4, 1.6, classes)[:, None, None] * overall
        starts.append(WhiteNoise(means, 1e-3 * outliers, covariances, law))
    return starts


def _averaged(values: Array) -> Array:
    runs = values.shape[1] // _RUN
    averages: Array = values[:, : runs * _RUN].reshape(len(values), runs, _RUN).mean(axis=2)
    return averages


def _alike(means: Doubles, others: Doubles, covariance: Doubles) -> bool:
    return bool((np.abs(means - others) < 0.15 * np.sqrt(covariance.diagonal())).all())
