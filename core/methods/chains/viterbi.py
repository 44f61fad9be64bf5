"""MAP decoding: the most probable path of states, by Viterbi's algorithm."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Doubles, Floats, Indices, Labels
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.probabilities import most_probable
from ...numerics.sampling import Sampler
from ...runtime.blocks import Cutting
from ...runtime.kernels import kernel
from ...runtime.lanes import LANES, aligned
from ...runtime.scene import Scene
from ...runtime.work import checkpoint
from ..classifier import Classifier, Posterior
from .backing import ChainBacked
from .engine import States
from .inference import first_state, spans_of
from .observing import Densities, Sites, observe


@stored("most probable path")
@dataclass(frozen=True, eq=False)
class ViterbiClassifier(ChainBacked):
    """Labels and U from the chain's most probable path. Several scans vote.

    A path has no probabilities for its pixels, so those are still the chain's posterior, and the
    scores that `decode` gives are only votes.
    """

    def maker_of(self, name: str) -> Classifier | None:
        maker = self.chain.maker_of(name)
        return self if maker and name in ("labels", "auxiliary") else maker

    def cut(self, grid: Grid) -> Cutting:
        return self.chain.cut(grid)

    def look(self, sampler: Sampler) -> "ViterbiClassifier":
        return replace(self, chain=self.chain.look(sampler))

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        chain = self.chain
        densities, states = chain.densities(), chain.chain.states()
        counts = len(chain.noise.means), max(len(self.auxiliary_names()), 1)
        classes, values = (np.zeros((count, *scene.valid.shape), np.float32) for count in counts)
        for scan, sites in enumerate(chain.scanned(chain.prepare(scene), chain.is_exact(scene))):
            path = most_probable_path(sites, densities, states)
            vote = 1 if scan else 1.5  # the first scan has the casting vote
            for votes, of_state in (
                (classes, densities.owners[states.densities]),
                (values, states.auxiliary),
            )[: 1 + auxiliary]:
                places = of_state.astype(np.intp).take(path) * scene.valid.size + sites.pixels
                votes.ravel()[places] += vote
        return Posterior(classes, most_probable(values) if auxiliary else None)

    def describe(self) -> str:
        return f"{self.chain.describe()}, MAP"


class _Best(NamedTuple):
    """The best paths so far."""

    scores: Doubles  # (S,): of those into each state of the next site
    origins: Labels  # (S,): the states that they come from
    by_row: Doubles  # (R,): the best score of each row at this site
    winners: Labels  # (R,): the states that have them


def most_probable_path(sites: Sites, densities: Densities, states: States) -> Labels:
    """(N,) the state at each site."""
    steps, (rows, count) = sites.observations.shape[1], states.transitions.shape
    evidence = aligned(steps, len(densities.centres), LANES), aligned(steps, LANES)
    best = _Best(
        first_state(states), np.zeros(count, np.uint8), np.empty(rows), np.zeros(rows, np.uint8)
    )
    # Paths go on only from the best state of each row, so only those need to be remembered.
    before = np.empty((len(sites.pixels), rows), np.uint8)
    leaving = spans_of(states).leaving
    for b in range(len(sites.observations)):
        _extend(sites, b, densities, states, leaving, *evidence, best, before)
        checkpoint()
    path = np.empty(len(sites.pixels), np.uint8)
    _trace_back(before, states.rows, best.winners[best.by_row.argmax()], path)
    return path


@kernel
def _extend(
    sites: Sites,
    b: int,
    densities: Densities,
    states: States,
    leaving: Indices,
    density: Floats,
    outlier: Floats,
    paths: _Best,
    before: Labels,
) -> None:
    """Extend the best `paths` through a block. `before` (N, R) gets each winner's origin."""
    transitions, rows, emitted, _ = states
    scores, origins, best, winners = paths
    observe(sites, b, densities, density, outlier)
    steps = len(density)
    for lane in range(LANES):
        first = (b * LANES + lane) * steps
        for t in range(min(steps, len(sites.pixels) - first)):
            highest = 0.0
            for r in range(len(best)):
                best[r] = 0
            for s in range(len(rows)):
                score, scores[s] = scores[s] * density[t, emitted[s], lane], 0
                highest = max(highest, score)
                if score > best[rows[s]]:
                    best[rows[s]], winners[rows[s]] = score, s
            for r in range(len(best)):
                before[first + t, r] = origins[winners[r]]
            for r in range(len(best)):
                scaled, winner = best[r] / highest, winners[r]
                for s in range(np.uint64(leaving[r, 0]), np.uint64(leaving[r, 1])):
                    score = scaled * transitions[r, s]
                    origins[s] = winner if score > scores[s] else origins[s]
                    scores[s] = max(score, scores[s])


@kernel
def _trace_back(before: Labels, rows: Indices, state: int, path: Labels) -> None:
    for n in range(len(path) - 1, -1, -1):
        path[n] = state
        state = before[n, rows[state]]
