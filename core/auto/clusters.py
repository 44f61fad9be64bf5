"""Whether the pixels' values fall into separate clusters, so that they need no neighbours."""

import numpy as np

from ..arrays import Doubles, Floats
from .thresholds import VALLEY


def overlap(points: Floats, means: Doubles) -> float:
    """The share of each cluster of `points` (C, N) that lies half way to another, on average.

    It is near 0 if valleys part the clusters, and near `VALLEY` if they only cut up one mode.
    """
    distances = np.array([((points - mean[:, None]) ** 2).sum(axis=0) for mean in means])
    own, other = order = distances.argsort(axis=0)[:2]
    nearest, second = np.take_along_axis(distances, order, axis=0)
    between = second - nearest <= VALLEY * ((means[own] - means[other]) ** 2).sum(axis=1)
    sizes = np.bincount(own, minlength=len(means))
    shares = np.bincount(own, between, len(means)) / sizes.clip(1)
    return float(np.where(sizes, shares, 1).mean())
