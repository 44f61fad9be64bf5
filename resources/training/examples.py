"""The training set: simulated images as the network sees them, each used a few times."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from peanoseg.core.arrays import NO_LABEL, Array, Doubles
from peanoseg.core.methods.network.inputs import Tone, skew
from peanoseg.core.settings import MAX_CLASSES

from .simulator import simulate

CLASS_SHARES = {
    "two": np.array([6, 58, 17, 10, 3, 2, 1, 1, *[0.25] * 8]) / 100,
    "more": np.array([4, 12, 25, 19, 10, 6, 5, 5, *[1.75] * 8]) / 100,
}
"""How often an image has 1, 2, … 16 classes, in training the network for two or for more."""

# Small images teach the most for their cost, and large ones teach that a class can be far away.
_SIDES = (96, 160, 96, 64, 96, 160, 96, 256, 96, 160, 128)
_BATCH_PIXELS = 120_000
_USES = 2
_KEPT_PIXELS = 40_000_000  # of each size


class Example(NamedTuple):
    """One image, or a batch of them along a first axis.

    Attributes:
        inputs: (`INPUTS`, H, W).
        labels: (H, W), 255 where there is no data.
        levels: (16,) each class's mean level, in rising order; NaN beyond the last.
    """

    inputs: Array
    labels: Array
    levels: Array


def draw_example(rng: np.random.Generator, side: int, shares: Doubles) -> Example:
    """Images are turned bright tail up, as they will be in use; a few are not, for a margin."""
    values, labels = simulate(rng, side, 1 + int(rng.choice(len(shares), p=shares)))
    valid = labels != NO_LABEL
    some = values[len(values) // 2][valid][::3]
    sign = 1 if skew(some) > rng.normal(0, 0.1) else -1
    inputs = Tone.of(sign * some).inputs(sign * values, valid)
    present, owners = np.unique(labels[valid], return_inverse=True)
    means = np.bincount(owners, inputs[0][valid]) / np.bincount(owners)
    numbers = np.full(256, NO_LABEL, np.uint8)
    numbers[present[np.argsort(means)]] = np.arange(len(present))
    levels = np.full(MAX_CLASSES, np.nan, np.float32)
    levels[: len(means)] = np.sort(means)
    return Example(inputs.astype(np.float16), numbers[labels], levels)


def batches(rng: np.random.Generator, shares: Doubles) -> Iterator[Example]:
    """Without end. Drawing costs about as much as learning, so recent images come back, turned."""
    kept: dict[int, deque[Example]] = defaultdict(deque)
    while True:
        for side in _SIDES:
            recent, size = kept[side], round(_BATCH_PIXELS / side**2)
            fresh = size if len(recent) < 20 * size else rng.binomial(size, 1 / _USES)
            chosen = [draw_example(rng, side, shares) for _ in range(fresh)]
            chosen += [recent[at] for at in rng.integers(len(recent) or 1, size=size - fresh)]
            recent.extend(chosen[:fresh])
            while len(recent) * side**2 > _KEPT_PIXELS:
                recent.popleft()
            yield Example(
                *map(np.stack, zip(*(_turned(each, rng) for each in chosen), strict=True))
            )


def _turned(example: Example, rng: np.random.Generator) -> Example:
    down, across, transposed = rng.choice([-1, 1], 3)
    inputs, labels = (each[..., ::down, ::across] for each in example[:2])
    if transposed > 0:
        inputs, labels = inputs.swapaxes(-1, -2), labels.T
    return Example(inputs, labels, example.levels)
