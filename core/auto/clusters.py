"""Whether the pixels' values fall into separate clusters, so that they need no neighbours."""

import numpy as np

from ..arrays import Doubles, Floats
from ..numerics.clustering import best_centres, fenced, nearest
from .thresholds import APART, STRAYS, VALLEY


def overlap(points: Floats, means: Doubles) -> float:
    """The share of each cluster of `points` (C, N) that lies half way to another, on average.

    It is near 0 if valleys part the clusters, and near `VALLEY` if they only cut up one mode.
    """
    points = _unrounded(points, len(means))
    distances = np.array([((points - mean[:, None]) ** 2).sum(axis=0) for mean in means])
    own, other = order = distances.argsort(axis=0)[:2]
    closest, second = np.take_along_axis(distances, order, axis=0)
    between = second - closest <= VALLEY * ((means[own] - means[other]) ** 2).sum(axis=1)
    sizes = np.bincount(own, minlength=len(means))
    shares = np.bincount(own, between, len(means)) / sizes.clip(1)
    return float(np.where(sizes, shares, 1).mean())


def has_two_modes(points: Floats) -> bool:
    """Whether a valley parts `points` (C, N), with more than stray pixels on either side."""
    points = fenced(points, STRAYS)
    means = best_centres(points, 2, np.random.default_rng(0))
    return STRAYS < nearest(points, means).mean() < 1 - STRAYS and overlap(points, means) < APART


def _unrounded(points: Floats, classes: int) -> Floats:
    """Spread over the gaps that rounding leaves, unless there is just a value for each class."""
    steps = [
        np.diff(levels).min() if len(levels) > classes else 0 for levels in map(np.unique, points)
    ]
    shifts = np.random.default_rng(0).random(points.shape, np.float32) - 0.5
    return points + np.array(steps, np.float32)[:, None] * shifts
