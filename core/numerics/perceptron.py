"""The small network that learns on the image itself: one hidden layer, beside a linear term.

It is fitted by maximising Σ log Σ_k p_k L_k, where p is its softmax and L says how well each class
would explain an example. With a one-hot L that is ordinary classification; with a floor under L,
wrong labels do little harm; and with a pixel's own likelihoods it needs no labels at all.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ..arrays import Array, Floats, Indices
from ..files.stored.tags import stored
from ..runtime.kernels import inlined, kernel
from ..runtime.lanes import LANES, aligned, exp2, if_less, load, maximum, splat, sqrt, store, total
from .probabilities import lane_rows


@stored("perceptron")
@dataclass(frozen=True, eq=False)
class Perceptron:
    """Gives the log2-odds of each class but the first against the first.

    Attributes:
        hidden: The weights of each input, and then the bias, in each hidden unit.
        output: Those of each hidden unit in each output.
        linear: Those of each input, and then the bias, in each output.
        rectified: Whether a unit gives max(0, x), or else x / (1 + |x|).
    """

    hidden: Annotated[Floats, "F+1 H"]
    output: Annotated[Floats, "H O"]
    linear: Annotated[Floats, "F+1 O"]
    rectified: bool

    def require(self, inputs: int, outputs: int) -> None:
        """Raise `ValueError` unless it has so many of each."""
        if self.linear.shape != (inputs + 1, outputs):
            raise ValueError(f"a perceptron must have {inputs} inputs and {outputs} outputs")

    def after(self, basis: Array, centre: Array) -> "Perceptron":
        """The same network on x, if this one's inputs are `basis` @ (x − `centre`)."""

        def folded(weights: Floats) -> Floats:
            slopes = basis.T @ weights[:-1]
            return np.vstack([slopes, weights[-1] - centre @ slopes]).astype(np.float32, order="C")

        return Perceptron(folded(self.hidden), self.output, folded(self.linear), self.rectified)

    def log_odds(self, inputs: Floats) -> Floats:
        """(O, ...) from `inputs` (F, ...)."""
        flat, count = lane_rows(inputs)
        found = np.empty((self.output.shape[1], flat.shape[1]), np.float32)
        weights = _Weights(self.hidden, self.output, self.linear, self.rectified)
        batch, active, outputs = map(_rows, (len(flat) + 1, *self.output.shape))
        _predict(weights, flat, batch, active, outputs, found)
        return found[:, :count].reshape(len(found), *inputs.shape[1:])


class Schedule(NamedTuple):
    """How to train: at most `steps` batches of 64, and no more than `passes` over the examples."""

    units: int
    rectified: bool
    steps: int
    passes: int
    rate: float
    decay: float


def train(
    inputs: Floats,
    priors: Floats,
    likelihoods: Floats,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Perceptron:
    """By Adam with weight decay, on `inputs` (F, N).

    Args:
        priors: (O, N) log2-odds, to which the network's are added.
        likelihoods: (O + 1, N), in any proportion.
    """
    size, count = inputs.shape
    # One row of lanes for each input's hidden weights, and for each output's two kinds of weight.
    hidden = np.zeros((size + 1, LANES), np.float32)
    hidden[:, : schedule.units] = rng.normal(0, len(hidden) ** -0.5, (len(hidden), schedule.units))
    weights = _rows(2 * len(hidden) + schedule.units)
    weights[: len(hidden)] = hidden
    examples = np.ascontiguousarray(np.vstack([inputs, priors, likelihoods]).T, np.float32)
    steps = min(schedule.steps, schedule.passes * count // LANES)
    batches = rng.integers(max(count, 1), size=(steps, LANES), dtype=np.int32)
    hidden, output, linear = np.split(weights, [size + 1, size + 1 + schedule.units])
    parts = _Weights(hidden, output, linear, schedule.rectified)
    room = _Room(
        gradient=_rows(len(weights)),
        mean=_rows(len(weights)),
        square=_rows(len(weights)),
        batch=_rows(size + 1),
        given=_rows(len(priors) + len(likelihoods)),
        active=_rows(schedule.units),
        slopes=_rows(LANES),
        by_example=_rows(LANES),
        inputs=np.ones((LANES, size + 1), np.float32),
    )
    _train(weights, parts, room, examples, batches, schedule.rate, schedule.decay)
    weights[np.abs(weights) < 1e-12] = 0  # denormal numbers would slow every product down
    output, linear = output[:, : len(priors)].copy(), linear[:, : len(priors)].copy()
    return Perceptron(hidden[:, : schedule.units].copy(), output, linear, schedule.rectified)


class _Weights(NamedTuple):
    hidden: Floats
    output: Floats
    linear: Floats
    rectified: bool


class _Room(NamedTuple):
    """The working arrays of training. All but the last have a lane for each example or weight."""

    gradient: Floats
    mean: Floats  # Adam's running means of the gradient and of its square
    square: Floats
    batch: Floats  # the inputs, and then 1
    given: Floats  # the priors, and then the likelihoods
    active: Floats
    slopes: Floats  # of the loss, for each hidden unit
    by_example: Floats  # the same, transposed
    inputs: Floats  # `batch`, transposed


def _rows(count: int) -> Floats:
    rows = aligned(count, LANES)
    rows[:] = 0
    return rows


@kernel
def _product(matrix: Floats, rows: Floats, found: Floats) -> None:
    """`found[j]` += Σ_i `matrix[i, j]` × `rows[i]`. Two sums at once share loads and hide waits."""
    for j in range(0, len(found), 2):
        other = j + (j + 1 < len(found))
        first, second = load(found, (j,)), load(found, (other,))
        for i in range(len(rows)):
            first += matrix[i, j] * load(rows, (i,))
            second += matrix[i, other] * load(rows, (i,))
        store(found, (j,), first)
        store(found, (other,), second)


@inlined
def _forward(weights: _Weights, batch: Floats, active: Floats, outputs: Floats) -> None:
    """For an example in each lane. The last row of `batch` is 1; `outputs` are added to."""
    for unit in range(len(active)):
        store(active, (unit,), splat(0))
    _product(weights.hidden, batch, active)
    for unit in range(len(active)):
        summed = load(active, (unit,))
        if weights.rectified:
            store(active, (unit,), maximum(summed, 0))
        else:
            store(active, (unit,), summed / (1 + maximum(summed, 0 - summed)))
    _product(weights.output, active, outputs)
    _product(weights.linear, batch, outputs)


@kernel
def _predict(
    weights: _Weights, inputs: Floats, batch: Floats, active: Floats, outputs: Floats, found: Floats
) -> None:
    store(batch, (len(inputs),), splat(1))
    for start in range(0, inputs.shape[1], LANES):
        at = min(start, inputs.shape[1] - LANES)
        for f in range(len(inputs)):
            store(batch, (f,), load(inputs, (f, at)))
        for k in range(len(found)):
            store(outputs, (k,), splat(0))
        _forward(weights, batch, active, outputs)
        for k in range(len(found)):
            store(found, (k, at), load(outputs, (k,)))


@inlined
def _loss_gradient(outputs: Floats, likelihoods: Floats) -> None:
    """Replace each log-odds by its class's probability before the likelihood, less that after."""
    top = splat(0)
    for k in range(len(outputs)):
        top = maximum(top, load(outputs, (k,)))
    before = exp2(maximum(0 - top, -40))
    after = before * load(likelihoods, (0,))
    for k in range(len(outputs)):
        store(outputs, (k,), exp2(maximum(load(outputs, (k,)) - top, -40)))
        before += load(outputs, (k,))
        after += load(outputs, (k,)) * load(likelihoods, (k + 1,))
    for k in range(len(outputs)):
        store(
            outputs, (k,), load(outputs, (k,)) * (1 / before - load(likelihoods, (k + 1,)) / after)
        )


@kernel
def _train(
    flat: Floats,
    weights: _Weights,
    room: _Room,
    examples: Floats,
    batches: Indices,
    rate: float,
    decay: float,
) -> None:
    """`flat` holds all of `weights`."""
    gradient, mean, square, batch, given, active, slopes, by_example, inputs = room
    size, units, count = len(batch), len(active), len(given) // 2
    outputs = given[:count]
    for step in range(len(batches)):
        for b in range(LANES):
            example = examples[np.uint32(batches[step, b])]
            for f in range(size - 1):
                batch[f, b] = inputs[b, f] = example[f]
            for k in range(len(given)):
                given[k, b] = example[size - 1 + k]
        store(batch, (size - 1,), splat(1))
        _forward(weights, batch, active, outputs)
        _loss_gradient(outputs, given[count:])
        for unit in range(units):
            shown, slope = load(active, (unit,)), splat(0)
            for k in range(count):
                gradient[size + unit, k] = total(shown * load(outputs, (k,)))
                slope += weights.output[unit, k] * load(outputs, (k,))
            left = 1 - maximum(shown, 0 - shown)
            store(
                slopes,
                (unit,),
                if_less(0, shown, slope, 0) if weights.rectified else slope * left * left,
            )
        for b in range(LANES):
            for unit in range(units):
                by_example[b, unit] = slopes[unit, b]
        for f in range(size):
            store(gradient, (f,), splat(0))
            for k in range(count):
                gradient[size + units + f, k] = total(load(batch, (f,)) * load(outputs, (k,)))
        _product(inputs, by_example, gradient[:size])
        pace = rate * min(1, (step + 1) / 20) * (1 - step / len(batches))
        unbias = 1 / (1 - 0.99 ** (step + 1))
        for row in range(len(flat)):
            is_bias = row == size - 1 or row == len(flat) - 1
            slope = load(gradient, (row,)) + (0 if is_bias else LANES * decay) * load(flat, (row,))
            store(mean, (row,), 0.9 * load(mean, (row,)) + 0.1 * slope)
            store(square, (row,), 0.99 * load(square, (row,)) + 0.01 * slope * slope)
            move = load(mean, (row,)) / sqrt(load(square, (row,)) * unbias + 1e-8)
            store(flat, (row,), load(flat, (row,)) - pace * move)
