"""A small network that corrects the lead of one class over another, and how it learns.

It has one hidden layer, a unit to each lane, beside a linear term. The last feature must be 1.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Indices
from ..jit import kernel
from ..lanes import LANES, exp2, load, maximum, minimum, splat, sqrt, store, total

_BATCH = LANES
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
        found = np.empty(len(features) + _BATCH, np.float32)
        _correct(self.weights, features, found)
        return found[: len(features)]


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


@kernel
def _forward(weights: Floats, batch: Floats, squashed: Floats, found: Floats) -> None:
    """The corrections for a batch, and each hidden unit's 1 / (1 + |input|) and output.

    Each loop is kept short, so that the processor overlaps one example's waits with the next's.
    """
    size = len(weights) - 2
    for b in range(_BATCH):
        summed = splat(0)
        for f in range(size):
            summed += batch[b, f] * load(weights, (f,))
        store(squashed, (_BATCH + b,), summed)
    for b in range(_BATCH):
        summed = load(squashed, (_BATCH + b,))
        store(squashed, (b,), 1 / (1 + maximum(summed, 0 - summed)))
    for b in range(_BATCH):
        active = load(squashed, (_BATCH + b,)) * load(squashed, (b,))
        store(squashed, (_BATCH + b,), active)
        linear = load(batch, (b,)) * load(weights, (size + 1,))
        found[b] = total(active * load(weights, (size,)) + linear)


@kernel
def _correct(weights: Floats, features: Floats, found: Floats) -> None:
    batch, squashed = _zeros(_BATCH), _zeros(2 * _BATCH)
    for first in range(0, len(features), _BATCH):
        for b in range(min(_BATCH, len(features) - first)):
            for f in range(features.shape[1]):
                batch[b, f] = features[np.uint64(first + b), f]
        _forward(weights, batch, squashed, found[first:])


@kernel
def _zeros(rows: int) -> Floats:
    return np.zeros((rows, LANES), np.float32)


@kernel
def _train(
    weights: Floats, features: Floats, leads: Floats, ratios: Floats, batches: Indices
) -> None:
    size = features.shape[1]
    gradient, mean, square = _zeros(size + 2), _zeros(size + 2), _zeros(size + 2)
    batch, squashed, blame, examples = _zeros(_BATCH), _zeros(2 * _BATCH), _zeros(_BATCH), _zeros(3)
    for step in range(len(batches)):
        for b in range(_BATCH):
            n = np.uint32(batches[step, b])
            examples[0, b], examples[1, b] = leads[n], ratios[n]
            for f in range(size):
                batch[b, f] = features[n, f]
        _forward(weights, batch, squashed, examples[2])
        odds = exp2(minimum(maximum(load(examples, (0,)) + load(examples, (2,)), -40), 40))
        informed = odds * load(examples, (1,))
        store(examples, (2,), odds / (1 + odds) - informed / (1 + informed))
        output_gradient, linear_gradient = splat(0), splat(0)
        for b in range(_BATCH):
            output_gradient += examples[2, b] * load(squashed, (_BATCH + b,))
        for b in range(_BATCH):
            linear_gradient += examples[2, b] * load(batch, (b,))
        for b in range(_BATCH):
            squash = load(squashed, (b,))
            store(blame, (b,), examples[2, b] * squash * squash * load(weights, (size,)))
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
