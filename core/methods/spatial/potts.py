"""Labels of least cost on a grid of eight neighbours, by tree-reweighted message passing.

This is the sequential min-sum scheme of Kolmogorov's TRW-S. A pixel waits for its left and three
upper neighbours, so all pixels with one value of column + 2 × row can be updated at once. Arrays
are stored sheared to make such a front contiguous, and wrapped around so that no room is lost.
"""

from itertools import product

import numpy as np

from ...arrays import Bools, Doubles, Floats
from ...numerics.neighbours import NEIGHBOURS
from ...runtime.kernels import kernel
from ...runtime.lanes import LANES, aligned, load, minimum, splat, store

_FRONT_STEPS = np.array([(across + 2 * down, down) for down, across in NEIGHBOURS])
# What the shares of a belief sum to, sweep by sweep. At one the result is exact in the limit. A
# little more settles far sooner, but would lock in the first sweeps' mistakes.
_EAGERNESS = np.linspace(1, 1.08, 8)
# Beliefs are spread over the four lines through a pixel. This factor makes them honest as odds.
_SHARPNESS = 3.0


def class_scores(
    costs: Floats, pulls: Floats, valid: Bools, weights: Doubles, pair_costs: Doubles
) -> Floats:
    """(K, H, W) log-odds of each class, highest for the labelling of least total cost.

    Neighbours i and j, of classes k and l, cost
    `pair_costs[k, l] - weight × (pulls[k, i] - pulls[k, j] + pulls[l, j] - pulls[l, i])`.

    Args:
        costs: (K, H, W) of each class at each pixel.
        pulls: (K, H, W).
        valid: (H, W); other pixels have no neighbours.
        weights: (2,) for pixels side by side, and for those that share only a corner.
        pair_costs: (2, K, K) likewise; symmetric, and 0 between equal classes.
    """
    classes, height, width = costs.shape
    if height > width:  # messages wait a sweep where a row wraps around, so make rows long
        turned = costs.swapaxes(1, 2), pulls.swapaxes(1, 2), valid.T
        return class_scores(*turned, weights, pair_costs).swapaxes(1, 2)
    fronts, depth = width + 3, -(-height // LANES) * LANES + 2
    rows = np.arange(height)[:, None]
    places = (np.arange(width) + 2 * rows) % fronts * depth + rows + 1
    sheared = np.zeros((2 * classes + 1, fronts, depth), np.float32)
    for plane, source in zip(sheared, (*costs, *pulls, valid), strict=True):
        plane.ravel()[places] = source
    costs, pulls, present = sheared[:classes], sheared[classes:-1], sheared[-1]
    pairs = np.tile(pair_costs, (2, 1, 1)).astype(np.float32)
    messages = np.zeros((fronts, 2 * len(NEIGHBOURS), classes, depth), np.float32)
    _start(costs, pulls, present, weights, messages)
    beliefs = pulls  # which have done their job
    strengths = pairs.sum(axis=(1, 2), dtype=np.float64)
    schedule, sharpness = np.outer(_EAGERNESS, strengths / strengths.sum()), _SHARPNESS
    if height == 1:  # a signal has no loops, and one plain pass each way is exact
        schedule, sharpness = np.ones((1, len(NEIGHBOURS))), 1.0
    offered = aligned(classes, LANES)
    for shares, direction in product(schedule, (1, -1)):
        _sweep(costs, present, pairs, shares, direction, offered, messages, beliefs)
    odds: Floats = beliefs.reshape(classes, -1).take(places, axis=1) * -sharpness
    return odds


@kernel
def _start(
    costs: Floats, pulls: Floats, present: Floats, weights: Doubles, messages: Floats
) -> None:
    """Move the pulls into `costs`, and start with the messages that cancel them there.

    Starting from silence instead would make large opposite costs on the two sides of each edge,
    which take many sweeps to spread out.
    """
    classes, fronts, depth = costs.shape
    for front in range(fronts):
        for way in range(8):
            direction = 1 if way < 4 else -1
            other = (front + fronts + direction * _FRONT_STEPS[way % 4, 0]) % fronts
            for row in range(1, depth - 1, LANES):
                other_row = row + direction * _FRONT_STEPS[way % 4, 1]
                linked = load(present, (front, row)) * load(present, (other, other_row))
                for k in range(classes):
                    step = load(pulls, (k, front, row)) - load(pulls, (k, other, other_row))
                    pull = step * linked * weights[way % 2]
                    store(messages, (front, way, k, row), pull)
                    store(costs, (k, front, row), load(costs, (k, front, row)) - pull)


@kernel
def _sweep(
    costs: Floats,
    present: Floats,
    pairs: Floats,
    shares: Doubles,
    direction: int,
    offered: Floats,
    messages: Floats,
    beliefs: Floats,
) -> None:
    """Update each pixel's belief, and pass `shares` of it on to its neighbours in `direction`.

    `messages[front, way]` is what a pixel last heard from a neighbour: ways 0 to 3 lead to
    `NEIGHBOURS`, and 4 to 7 the opposite way.
    """
    classes, fronts, depth = costs.shape
    ahead, back = (0, 4) if direction > 0 else (4, 0)
    for step in range(fronts):
        front = step if direction > 0 else fronts - 1 - step
        for row in range(1, depth - 1, LANES):
            for k in range(classes):
                belief = load(costs, (k, front, row))
                for way in range(8):
                    belief += load(messages, (front, way, k, row))
                store(beliefs, (k, front, row), belief)
            for way in range(4):
                other = (front + fronts + direction * _FRONT_STEPS[way, 0]) % fronts
                other_row = row + direction * _FRONT_STEPS[way, 1]
                linked = load(present, (front, row)) * load(present, (other, other_row))
                lowest = splat(np.inf)
                for k in range(classes):
                    offer = load(beliefs, (k, front, row)) * shares[way]
                    offer -= load(messages, (front, ahead + way, k, row))
                    store(offered, (k,), offer)
                    lowest = minimum(lowest, offer)
                for theirs in range(classes):
                    best = splat(np.inf)
                    for k in range(classes):
                        best = minimum(best, load(offered, (k,)) + pairs[way, k, theirs])
                    store(
                        messages, (other, back + way, theirs, other_row), (best - lowest) * linked
                    )
