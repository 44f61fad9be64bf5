"""Clusters of pixel values, for K-means and for the starts of EM."""

from typing import NamedTuple

import numpy as np

from .arrays import Array, Doubles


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


def nearest(points: Array, centres: Doubles) -> Array:
    """The index of the nearest of `centres` (K, C) to each of `points` (C, N)."""
    if len(points) == 1:
        order = np.argsort(centres[:, 0])
        ranked = centres[order, 0]
        return order[np.searchsorted((ranked[1:] + ranked[:-1]) / 2, points[0])]
    scores: Doubles = points.T @ centres.T - (centres**2).sum(axis=1) / 2
    return scores.argmax(axis=1)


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
    """The tightest of a few short K-means runs on a few thousand of `points` (C, N)."""
    if points.shape[1] > 2048:
        points = points[:, np.sort(rng.integers(points.shape[1], size=2048))]
    runs = [lloyd(points, spread_seeds(points, count, rng), 12) for _ in range(3)]
    return min(runs, key=lambda run: run.scatter).centres
