"""A small network that corrects the lead of one class over another, and how it learns.

It has one hidden layer, a unit to each lane, beside a linear term. The last feature must be 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Indices
from ..jit import inlined, kernel
from ..lanes import LANES, load, maximum, splat, sqrt, store, total

_BATCH = 64
_MOST_STEPS = 3000
_MOST_PASSES = 16
_RATE = 0.01
_DECAY = 0.02


@dataclass(frozen=True, eq=False)
class Referee:
    """`weights` (F + 2, LANES): a row for each feature, then the output and linear terms."""

    weights: Floats

    def corrections(self, features: Floats) -> Floats:
        """What to add to the lead, in bits, for each row of `features` (N, F)."""
        found = np.empty(len(features), np.float32)
        _correct(self.weights, features, found)
        return found


def train(features: Floats, leads: Floats, evidence: Floats, rng: np.random.Generator) -> Referee:
    """Maximise Σ log(p 2^evidence + 1 − p) by AdamW, where p has log2-odds lead + correction.

    With each pixel's own log2 likelihood ratio as `evidence`, this needs no labels. With a large
    one of the right sign, it is ordinary logistic regression.
    """
    count, size = features.shape
    weights = np.zeros((size + 2, LANES), np.float32)
    weights[:size] = rng.normal(0, size**-0.5, (size, LANES))
    steps = min(_MOST_STEPS, _MOST_PASSES * count // _BATCH)
    batches = rng.integers(max(count, 1), size=(steps, _BATCH), dtype=np.int32)
    _train(weights, features, leads, np.exp2(evidence.clip(-30, 30)), batches)
    return Referee(weights)


@inlined
def _inputs(weights: Floats, features: Floats, n: int) -> Any:
    summed = splat(0)
    for f in range(features.shape[1]):
        summed += features[n, f] * load(weights, (f,))
    return summed


@inlined
def _output(weights: Floats, features: Floats, n: int, active: Any) -> float:
    size = features.shape[1]
    correction = total(active * load(weights, (size,)))
    for f in range(size):
        correction += features[n, f] * weights[size + 1, f]
    return correction


@kernel
def _correct(weights: Floats, features: Floats, found: Floats) -> None:
    for n in range(len(features)):
        summed = _inputs(weights, features, n)
        found[n] = _output(weights, features, n, summed / (1 + maximum(summed, 0 - summed)))


@kernel
def _zeros(rows: int) -> Floats:
    return np.zeros((rows, LANES), np.float32)


@kernel
def _train(
    weights: Floats, features: Floats, leads: Floats, ratios: Floats, batches: Indices
) -> None:
    size = features.shape[1]
    gradient, mean, square = _zeros(size + 2), _zeros(size + 2), _zeros(size + 2)
    batch, blame = _zeros(_BATCH), _zeros(_BATCH)
    for step in range(len(batches)):
        for b in range(_BATCH):  # fetched together, so that the cache misses overlap
            for f in range(size):
                batch[b, f] = features[batches[step, b], f]
        output_gradient, linear_gradient = splat(0), splat(0)
        for b in range(_BATCH):
            n = batches[step, b]
            summed = _inputs(weights, features, n)
            squash = 1 / (1 + maximum(summed, 0 - summed))
            lead = leads[n] + _output(weights, features, n, summed * squash)
            odds = np.exp2(min(max(lead, np.float32(-40)), np.float32(40)))
            miss = odds / (1 + odds) - odds * ratios[n] / (1 + odds * ratios[n])
            output_gradient += miss * summed * squash
            linear_gradient += miss * load(batch, (b,))
            store(blame, (b,), miss * squash * squash * load(weights, (size,)))
        for f in range(size):
            summed = splat(0)
            for b in range(_BATCH):
                summed += batch[b, f] * load(blame, (b,))
            store(gradient, (f,), summed)
        store(gradient, (size,), output_gradient)
        store(gradient, (size + 1,), linear_gradient)
        rate = _RATE * min(1, (step + 1) / 20) * (1 - step / len(batches))
        unbias = 1 / (1 - 0.99 ** (step + 1))
        for row in range(size + 2):
            slope = load(gradient, (row,))
            store(mean, (row,), 0.9 * load(mean, (row,)) + 0.1 * slope)
            store(square, (row,), 0.99 * load(square, (row,)) + 0.01 * slope * slope)
            pace = rate / sqrt(load(square, (row,)) * unbias + 1e-8)
            kept = load(weights, (row,)) * (1 - rate * _DECAY)
            store(weights, (row,), kept - pace * load(mean, (row,)))
