"""From planes of scores, one for each class, to probabilities and labels."""

import numpy as np

from ..arrays import Array, Doubles, Floats, Labels
from ..runtime.kernels import kernel
from ..runtime.lanes import LANES, exp2, load, maximum, splat, store

_LEAST_BITS = -100.0


def lane_rows(planes: Floats) -> tuple[Floats, int]:
    """Each plane as one row, padded to fill the lanes, and the length without the padding."""
    flat = np.ascontiguousarray(planes, np.float32).reshape(len(planes), -1)
    count = flat.shape[1]
    return (np.pad(flat, ((0, 0), (0, LANES - count))) if count < LANES else flat), count


def softmax(scores: Floats, base: float = np.e) -> Floats:
    """Probabilities in proportion to `base` ** `scores` (K, ...)."""
    flat, count = lane_rows(scores)
    probabilities = np.empty_like(flat)
    _softmax(flat, float(np.log2(base)), probabilities)
    return probabilities[:, :count].reshape(scores.shape)


def against_first(log_odds: Floats) -> Floats:
    """(K, ...) scores, from the log-odds (K − 1, ...) of the other classes against the first."""
    return np.concatenate([np.zeros_like(log_odds[:1]), log_odds])


def most_probable(planes: Floats) -> Labels:
    """`planes.argmax(axis=0)` as bytes, several times faster for a few large planes."""
    best = np.zeros(planes.shape[1:], np.uint8)
    highest = planes[0]
    for index in range(1, len(planes)):
        np.maximum(best, (planes[index] > highest).view(np.uint8) * np.uint8(index), out=best)
        if index < len(planes) - 1:
            highest = np.maximum(highest, planes[index])
    return best


def class_means(probabilities: Floats, values: Array) -> Doubles:
    """(K,) the mean of `values` (N,) under each class's `probabilities` (K, N)."""
    return np.asarray(probabilities @ values / (probabilities.sum(axis=1) + 1e-9), np.float64)


@kernel
def _softmax(scores: Floats, bits: float, probabilities: Floats) -> None:
    classes, count = scores.shape
    for start in range(0, count, LANES):
        at = min(start, count - LANES)
        top, mass = load(scores, (0, at)), splat(0)
        for k in range(1, classes):
            top = maximum(top, load(scores, (k, at)))
        for k in range(classes):
            weight = exp2(maximum((load(scores, (k, at)) - top) * bits, _LEAST_BITS))
            store(probabilities, (k, at), weight)
            mass += weight
        for k in range(classes):
            store(probabilities, (k, at), load(probabilities, (k, at)) / mass)
