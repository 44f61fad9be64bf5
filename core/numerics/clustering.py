"""Clusters of pixel values, for K-means and for the starts of EM."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Doubles, Labels

_BINS = 192


class Clusters(NamedTuple):
    """Where Lloyd's iterations ended."""

    centres: Doubles  # (K, C)
    scatter: float  # the mean squared distance to the nearest centre
    iterations: int
    converged: bool


def fenced(points: Array, share: float) -> Array:
    """`points` (C, N) with far values pulled in, unless more than `share` of them are that far."""
    count = points.shape[1]
    rank = min(max(2, int(share * count)), (count - 1) // 4)
    low, high = np.sort(points, axis=1)[:, [rank, -1 - rank]].T[:, :, None]
    reach = np.where(high > low, high - low, np.inf)
    return np.clip(points, low - reach, high + reach)


def nearest(points: Array, centres: Doubles) -> Labels:
    """The index of the nearest of `centres` (K, C) to each of `points` (C, N)."""
    if len(points) == 1:
        order = np.argsort(centres[:, 0])
        ranked = centres[order, 0]
        rank = np.zeros(points.shape[1], np.uint8)
        for cut in ((ranked[1:] + ranked[:-1]) / 2).astype(points.dtype):
            rank += points[0] > cut
        return order.astype(np.uint8).take(rank)
    scores: Doubles = points.T @ centres.T - (centres**2).sum(axis=1) / 2
    return np.asarray(scores.argmax(axis=1), np.uint8)


def lloyd(points: Array, centres: Doubles, max_iterations: int) -> Clusters:
    """Move each centre to the mean of its points until none moves."""
    iterations, converged = 0, False
    while iterations < max_iterations and not converged:
        owner = nearest(points, centres)
        counts = np.bincount(owner, minlength=len(centres))[:, None]
        sums = np.array([np.bincount(owner, channel, len(centres)) for channel in points]).T
        moved = np.where(counts > 0, sums / np.maximum(counts, 1), centres)
        converged = np.abs(moved - centres).max() < 1e-3
        centres, iterations = moved, iterations + 1
    scatter = float(((points.T - centres[owner]) ** 2).sum(axis=1).mean())
    return Clusters(centres, scatter, iterations, bool(converged))


def spread_seeds(points: Array, count: int, rng: np.random.Generator | None) -> Doubles:
    """Points far from each other: by K-means++, or without `rng` always the farthest."""
    seeds = [np.median(points, axis=1) if rng is None else points[:, rng.integers(points.shape[1])]]
    distances = np.full(points.shape[1], np.inf)
    while len(seeds) < count:
        distances = np.minimum(distances, ((points - seeds[-1][:, None]) ** 2).sum(axis=0))
        if rng is None:
            seeds.append(points[:, distances.argmax()])
        else:
            running = np.cumsum(distances)
            seeds.append(points[:, np.searchsorted(running, rng.random() * running[-1])])
    return np.array(seeds, np.float64)


def best_centres(points: Array, count: int, rng: np.random.Generator) -> Doubles:
    """K-means of `points` (C, N): all but exact for one channel, else the best of a few runs."""
    if len(points) == 1:
        return _best_levels(points[0], count)[:, None]
    if points.shape[1] > 2048:
        points = points[:, np.sort(rng.integers(points.shape[1], size=2048))]
    axis = np.linalg.eigh(np.cov(points, bias=True))[1][:, -1]
    middle = points.mean(axis=1)
    along = middle + np.outer(_best_levels(axis @ (points - middle[:, None]), count), axis)
    seeds = [along, *(spread_seeds(points, count, rng) for _ in range(2))]
    return min((lloyd(points, each, 12) for each in seeds), key=lambda run: run.scatter).centres


def _best_levels(values: Array, count: int) -> Doubles:
    """The means of the best split of a histogram into `count` runs, by dynamic programming."""
    low, span = values.min(), np.ptp(values) or 1
    bins = ((values - low) * ((_BINS - 0.5) / span)).astype(np.intp)
    sizes, sums = np.bincount(bins), np.bincount(bins, values)
    sizes, sums = (np.append(0, np.cumsum(each[sizes > 0])) for each in (sizes, sums))
    if len(sizes) <= count:
        return np.resize(np.diff(sums) / np.diff(sizes), count)
    members = sizes - sizes[:, None]
    gains = np.where(members > 0, (sums - sums[:, None]) ** 2 / np.maximum(members, 1), -np.inf)
    best, previous = gains[0], []
    for _ in range(count - 1):
        totals = best[:, None] + gains
        best = totals.max(axis=0)
        previous.append(totals.argmax(axis=0))
    cuts = [len(sizes) - 1]
    for choices in reversed(previous):
        cuts.append(choices[cuts[-1]])
    edges = [0, *cuts[::-1]]
    return np.asarray(np.diff(sums[edges]) / np.diff(sizes[edges]))
