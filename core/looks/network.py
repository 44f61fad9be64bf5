"""A small classifier with one hidden layer."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats
from ..jit import kernel
from ..lanes import LANES, load, maximum, splat, store
from ..probabilities import lane_rows, softmax

_HIDDEN = 32
_BATCH = 128
_STEPS = 256
_RATE = 0.03
_DECAY = 5e-3


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Scores = `output` @ max(0, `hidden` @ inputs). The last column of each is its bias."""

    hidden: Floats
    output: Floats

    def scores(self, inputs: Floats) -> Floats:
        """(K, ...) unnormalised log-probabilities of `inputs` (F, ...)."""
        flat, count = lane_rows(inputs)
        scores = np.empty((len(self.output), flat.shape[1]), np.float32)
        _forward(self.hidden, self.output, flat, scores)
        return scores[:, :count].reshape(-1, *inputs.shape[1:])


def train(inputs: Floats, labels: Array, classes: int, rng: np.random.Generator) -> Perceptron:
    """Adam on the cross-entropy of shuffled, standardised `inputs` (F, N), with weight decay."""
    size = len(inputs) + 1
    weights = np.zeros(_HIDDEN * size + classes * (_HIDDEN + 1), np.float32)
    gradient, mean, square, decay = np.zeros((4, len(weights)), np.float32)

    def layers(flat: Floats) -> tuple[Floats, Floats]:
        return flat[: _HIDDEN * size].reshape(_HIDDEN, -1), flat[_HIDDEN * size :].reshape(
            classes, -1
        )

    (hidden, output), (hidden_gradient, output_gradient) = layers(weights), layers(gradient)
    hidden[:] = rng.normal(0, size**-0.5, hidden.shape)
    for layer in layers(decay):
        layer[:, :-1] = _DECAY
    inputs = np.vstack([inputs, np.ones_like(inputs[:1])])
    targets = labels == np.arange(classes)[:, None]
    active = np.ones((_HIDDEN + 1, _BATCH), np.float32)
    for step in range(_STEPS):
        first = step * _BATCH % len(labels)
        batch = inputs[:, first : first + _BATCH]
        np.maximum(hidden @ batch, 0, out=active[:-1])
        believed, told = softmax(output @ active), targets[:, first : first + _BATCH]
        # A label may be a slip, so one that the network firmly contradicts counts for little.
        agreed = (believed * told).sum(axis=0)
        miss = (believed - told) * (agreed / (agreed + 1 / classes) / _BATCH)
        output_gradient[:] = miss @ active.T
        hidden_gradient[:] = (output.T @ miss * (active > 0))[:-1] @ batch.T
        gradient += decay * weights
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        rate = (
            _RATE * (1 - step / _STEPS) * (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        )
        weights -= rate * mean / (np.sqrt(square) + 1e-6)
    weights[np.abs(weights) < 1e-12] = 0  # denormal numbers would slow every product down
    return Perceptron(hidden, output)


@kernel
def _forward(hidden: Floats, output: Floats, inputs: Floats, scores: Floats) -> None:
    size, count = inputs.shape
    near = np.empty((size, LANES), np.float32)
    active = np.empty((len(hidden), LANES), np.float32)
    for start in range(0, count, LANES):
        at = min(start, count - LANES)
        for feature in range(size):
            store(near, (feature,), load(inputs, (feature, at)))
        for unit in range(len(hidden)):
            total = splat(hidden[unit, size])
            for feature in range(size):
                total += load(near, (feature,)) * hidden[unit, feature]
            store(active, (unit,), maximum(total, 0.0))
        for k in range(len(output)):
            total = splat(output[k, len(hidden)])
            for unit in range(len(hidden)):
                total += load(active, (unit,)) * output[k, unit]
            store(scores, (k, at), total)
