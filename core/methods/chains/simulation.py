"""Drawing a path of states from the posterior, for SEM and ICE: filter forward, draw backward."""

from typing import NamedTuple

import numpy as np

from ...arrays import Doubles, Floats, Indices, Labels
from ...runtime.kernels import kernel
from ...runtime.lanes import LANES, load, splat, store
from ...runtime.work import checkpoint
from .engine import States, Trellis, add_moments, forward, hand_in
from .inference import Smoother, make_trellis, statistics_of
from .observing import Densities, Sites, observe


class Draw(NamedTuple):
    """One path, with the counts and moments that an E-step would only expect."""

    path: Labels  # (N,): the state at each site
    counts: Doubles
    moments: Doubles


def draw_path(
    smoother: Smoother, densities: Densities, states: States, rng: np.random.Generator
) -> Draw:
    """A path from the posterior, given the smoother's messages at the cuts."""
    sites = smoother.sites
    trellis = make_trellis(sites, densities, states)
    chances, path = rng.random(len(sites.pixels)), np.empty(len(sites.pixels), np.uint8)
    cumulative, totals = np.empty(len(states.rows)), np.zeros((1, len(trellis.sums)))
    model = densities, states, smoother.spans.arriving, trellis
    for b in reversed(range(len(sites.observations))):
        _draw(sites, b, *model, smoother.incoming.forward, chances, cumulative, path, totals)
        checkpoint()
    moves = states.rows.take(path[:-1]) * len(states.rows) + path[1:]
    counts = np.bincount(moves, minlength=states.transitions.size).astype(np.float64)
    moments = statistics_of(totals[0], densities, states)[1]
    return Draw(path, counts.reshape(states.transitions.shape), moments)


@kernel
def _draw(
    sites: Sites,
    b: int,
    densities: Densities,
    states: States,
    arriving: Indices,
    trellis: Trellis,
    messages: Floats,
    chances: Doubles,
    cumulative: Doubles,
    path: Labels,
    totals: Doubles,
) -> None:
    """Fill a block's part of `path`, of which the later parts are known, and add its moments."""
    transitions, rows, emitted, _ = states
    density, predicted, blind = trellis.density, trellis.predicted, trellis.blind
    for s in range(len(rows)):
        store(predicted, (0, s), load(messages, (b, s)))
    observe(sites, b, densities, density, trellis.outlier)
    forward(states, arriving, trellis)
    steps = len(density)
    for lane in range(LANES - 1, -1, -1):
        first = (b * LANES + lane) * steps
        for t in range(min(steps, len(path) - first) - 1, -1, -1):
            n, mass = first + t, 0.0
            for s in range(len(rows)):
                onward = transitions[rows[s], path[n + 1]] if n + 1 < len(path) else 1.0
                mass += onward * predicted[t, s, lane] * density[t, emitted[s], lane]
                cumulative[s] = mass
            drawn = 0
            for s in range(len(rows) - 1):
                drawn += cumulative[s] <= chances[n] * mass
            path[n] = drawn
    # Over its density, a drawn state weighs 1, less the outlier law's part in that density.
    for t in range(steps):
        for j in range(len(blind)):
            store(blind, (j,), splat(0))
        for lane in range(LANES):
            site = (b * LANES + lane) * steps + t
            if site < len(path):
                shown = emitted[path[site]]
                blind[shown, lane] = 1 / density[t, shown, lane]
        add_moments(sites.observations, b, t, densities, states, trellis)
    hand_in(trellis.sums, totals, 0)
