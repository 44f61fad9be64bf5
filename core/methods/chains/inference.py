"""Running the engine over a whole chain: across threads, and across the cuts between pieces."""

from typing import NamedTuple

import numpy as np

from ...arrays import Doubles, Floats, Indices
from ...runtime.lanes import LANES
from ...runtime.work import in_parallel, thread_count
from .engine import Maps, Messages, States, Totals, sweep
from .observing import Densities, Sites

_GROUPS = 32  # sums are taken in fixed groups, so that they do not depend on the threads
_SETTLED = 3e-5  # the relative change of a message that no longer matters
# Rough counts of operations: less than the first is not worth a thread, and more than the second
# would delay a cancel.
_LEAST_TASK, _MOST_TASK = 4e6, 4e8

_NO_MAPS = Maps(np.empty((0, 0), np.float32), np.empty((0, 0), np.float32), False)


class Expectations(NamedTuple):
    """What an E-step found."""

    log_likelihood: float
    counts: Doubles  # (S, S)
    moments: Doubles  # (J, D + 1, D + 1): Σ weight v v', with v = (1, y - centre)


class Smoother:
    """Forward-backward on one chain. It remembers the messages at the cuts between sweeps.

    Each sweep hands every piece's messages to its neighbours. During EM that is enough: they
    settle as the parameters do. `settle` makes them exact for fixed parameters.
    """

    def __init__(self, sites: Sites, state_count: int) -> None:
        self.sites = sites
        shape = (len(sites.observations), state_count, LANES)
        self._incoming = Messages(*np.full((2, *shape), 1 / state_count, np.float32))
        self._outgoing = Messages(*np.empty((2, *shape), np.float32))
        self._log_likelihoods = np.empty(shape[::2], np.float32)
        self._blocks = np.arange(shape[0], dtype=np.int32)

    def expect(self, densities: Densities, states: States) -> Expectations:
        """One E-step."""
        groups = min(_GROUPS, len(self._blocks))
        totals = self._sweep(densities, states, self._blocks, groups=groups)
        self._pass_on()
        moments = totals.moments.sum(axis=0)
        log_likelihood = float(self._log_likelihoods.sum(dtype=np.float64) * np.log(2))
        return Expectations(log_likelihood, totals.counts.sum(axis=0), moments)

    def settle(self, densities: Densities, states: States) -> None:
        """Make the messages at the cuts equal to those of one serial pass.

        A chain soon forgets its past, so a few sweeps usually do. One that mixes slowly gets
        the exact solution, which costs a sweep for each state.
        """
        unsettled, swept = self._blocks, 0
        budget = (4 + len(states.transitions)) * len(self._blocks)
        while swept < budget:
            swept += max(len(unsettled), len(self._blocks) // 64)
            self._sweep(densities, states, unsettled)
            before = np.array(self._incoming)
            self._pass_on()
            moved = np.abs(before - self._incoming) > _SETTLED * before
            unsettled = self._blocks[moved.any(axis=(0, 2, 3))]
            if not len(unsettled):
                return
        self._solve_cuts(densities, states)

    def add_maps(self, densities: Densities, states: States, maps: Maps) -> None:
        """Add each pixel's probabilities to `maps`."""
        self._sweep(densities, states, self._blocks, maps=maps)

    def _sweep(
        self,
        densities: Densities,
        states: States,
        blocks: Indices,
        groups: int = 0,
        maps: Maps = _NO_MAPS,
    ) -> Totals:
        count, channels = densities.centres.shape
        totals = Totals(
            self._log_likelihoods,
            np.zeros((groups, *states.transitions.shape)),
            np.zeros((groups, count, channels + 1, channels + 1)),
        )
        per_site = 3 * np.count_nonzero(states.transitions) + count * (40 + 2 * channels**2)
        cost = per_site * len(blocks) * self.sites.marks[0].size
        parts = groups or len(blocks)
        tasks = int(min(parts, max(1, min(thread_count(), cost / _LEAST_TASK), cost / _MOST_TASK)))
        # A task takes whole groups, so no two threads add to the same one.
        edges = [-(-(task * parts // tasks) * len(blocks) // parts) for task in range(tasks + 1)]

        def run(task: int) -> None:
            some = blocks[edges[task] : edges[task + 1]]
            sweep(self.sites, densities, states, some, self._incoming, self._outgoing, totals, maps)

        in_parallel(run, range(tasks))
        return totals

    def _pass_on(self) -> None:
        forward, backward = self._outgoing
        self._incoming.forward[:, :, 1:] = forward[:, :, :-1]
        self._incoming.forward[1:, :, 0] = forward[:-1, :, -1]
        self._incoming.backward[:, :, :-1] = backward[:, :, 1:]
        self._incoming.backward[:-1, :, -1] = backward[1:, :, 0]

    def _solve_cuts(self, densities: Densities, states: States) -> None:
        """Measure each piece's transfer matrix, and chain those serially in float64."""
        count = len(states.transitions)
        rows, log_sizes = [], []
        for state in range(count):
            # Not exactly zero elsewhere, so that no piece's likelihood vanishes.
            self._incoming.forward[:] = np.where(np.arange(count) == state, 1, 1e-20)[:, None]
            self._sweep(densities, states, self._blocks)
            rows.append(_by_piece(self._outgoing.forward).copy())
            log_sizes.append(self._log_likelihoods.ravel().astype(np.float64))
        transfers, sizes = np.stack(rows, axis=1), np.stack(log_sizes, axis=1)
        sizes = np.exp2(np.maximum(sizes - sizes.max(axis=1, keepdims=True), -100))
        forward, backward = np.full((2, len(transfers), count), 1 / count)
        for piece in range(1, len(transfers)):
            ahead = (forward[piece - 1] * sizes[piece - 1]) @ transfers[piece - 1]
            behind = sizes[-piece] * (transfers[-piece] @ backward[-piece])
            forward[piece], backward[-piece - 1] = ahead / ahead.sum(), behind / behind.sum()
        for messages, solved in zip(self._incoming, (forward, backward), strict=True):
            messages[:] = solved.reshape(-1, LANES, count).transpose(0, 2, 1)
        self._sweep(densities, states, self._blocks)


def _by_piece(messages: Floats) -> Floats:
    return messages.transpose(0, 2, 1).reshape(-1, messages.shape[1])
