"""Running the engine over a whole chain: across threads, and across the cuts between pieces."""

from typing import NamedTuple

import numpy as np

from ...arrays import Doubles, Floats, Indices
from ...runtime.lanes import FOLDED, LANES, aligned
from ...runtime.work import in_parallel, thread_count
from .engine import Maps, Messages, Spans, States, Trellis, sweep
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
    counts: Doubles  # (R, S)
    moments: Doubles  # (J, D + 1, D + 1): Σ weight v v', with v = (1, y - centre)


class Smoother:
    """Forward-backward on one chain. It remembers the messages at the cuts between sweeps.

    Each sweep hands every piece's messages to its neighbours. During EM that is enough: they
    settle as the parameters do. `settle` makes them exact for fixed parameters.
    """

    def __init__(self, sites: Sites, states: States) -> None:
        self.sites, self.spans = sites, spans_of(states)
        shape = (len(sites.observations), len(states.rows), LANES)
        self.incoming = Messages(*aligned(2, *shape))
        self.incoming.forward[:] = first_state(states)[:, None]
        self.incoming.backward[:] = 1 / len(states.rows)
        self._outgoing = Messages(*aligned(2, *shape))
        self._log_likelihoods = np.empty(shape[::2], np.float32)
        self._blocks = np.arange(shape[0], dtype=np.int32)
        self._spare: list[Trellis] = []

    def expect(self, densities: Densities, states: States) -> Expectations:
        """One E-step."""
        groups = min(_GROUPS, len(self._blocks))
        sums = self._sweep(densities, states, self._blocks, groups=groups).sum(axis=0)
        self._pass_on()
        log_likelihood = float(self._log_likelihoods.sum(dtype=np.float64) * np.log(2))
        moves, moments = statistics_of(sums, densities, states)
        return Expectations(log_likelihood, moves * states.transitions, moments)

    def settle(self, densities: Densities, states: States) -> None:
        """Make the messages at the cuts equal to those of one serial pass.

        A chain soon forgets its past, so a few sweeps usually do. One that mixes slowly gets
        the exact solution, which costs a sweep for each state.
        """
        unsettled, swept = self._blocks, 0
        budget = (4 + len(states.rows)) * len(self._blocks)
        while swept < budget:
            swept += max(len(unsettled), len(self._blocks) // 64)
            self._sweep(densities, states, unsettled)
            before = np.array(self.incoming)
            self._pass_on()
            moved = np.abs(before - self.incoming) > _SETTLED * before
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
    ) -> Doubles:
        count, channels = densities.centres.shape
        totals = np.zeros((groups, states.transitions.size + count * (channels + 1) ** 2))
        shares = len(maps.log_odds) + len(maps.auxiliary)
        per_site = 3 * np.count_nonzero(states.transitions) + count * (40 + 2 * channels**2)
        cost = per_site * len(blocks) * self.sites.marks[0].size
        parts = groups or len(blocks)
        tasks = int(min(parts, max(1, min(thread_count(), cost / _LEAST_TASK), cost / _MOST_TASK)))
        # A task takes whole groups, so no two threads add to the same one.
        edges = [-(-(task * parts // tasks) * len(blocks) // parts) for task in range(tasks + 1)]

        def run(task: int) -> None:
            some = blocks[edges[task] : edges[task + 1]]
            try:
                trellis = self._spare.pop()
            except IndexError:
                trellis = make_trellis(self.sites, densities, states)
            if shares:
                trellis = trellis._replace(shares=aligned(len(trellis.density), shares, LANES))
            model, messages = (densities, states, self.spans), (self.incoming, self._outgoing)
            sweep(self.sites, *model, trellis, some, *messages, self._log_likelihoods, totals, maps)
            if not shares:
                self._spare.append(trellis)

        in_parallel(run, range(tasks))
        return totals

    def _pass_on(self) -> None:
        forward, backward = self._outgoing
        self.incoming.forward[:, :, 1:] = forward[:, :, :-1]
        self.incoming.forward[1:, :, 0] = forward[:-1, :, -1]
        self.incoming.backward[:, :, :-1] = backward[:, :, 1:]
        self.incoming.backward[:-1, :, -1] = backward[1:, :, 0]

    def _solve_cuts(self, densities: Densities, states: States) -> None:
        """Measure each piece's transfer matrix, and chain those serially in float64."""
        count = len(states.rows)
        rows, log_sizes = [], []
        for state in range(count):
            # Not exactly zero elsewhere, so that no piece's likelihood vanishes.
            self.incoming.forward[:] = np.where(np.arange(count) == state, 1, 1e-20)[:, None]
            self._sweep(densities, states, self._blocks)
            rows.append(_by_piece(self._outgoing.forward).copy())
            log_sizes.append(self._log_likelihoods.ravel().astype(np.float64))
        transfers, sizes = np.stack(rows, axis=1), np.stack(log_sizes, axis=1)
        sizes = np.exp2(np.maximum(sizes - sizes.max(axis=1, keepdims=True), -100))
        forward, backward = np.full((2, len(transfers), count), 1 / count)
        forward[0] = first_state(states)
        for piece in range(1, len(transfers)):
            ahead = (forward[piece - 1] * sizes[piece - 1]) @ transfers[piece - 1]
            behind = sizes[-piece] * (transfers[-piece] @ backward[-piece])
            forward[piece], backward[-piece - 1] = ahead / ahead.sum(), behind / behind.sum()
        for messages, solved in zip(self.incoming, (forward, backward), strict=True):
            messages[:] = solved.reshape(-1, LANES, count).transpose(0, 2, 1)
        self._sweep(densities, states, self._blocks)


def first_state(states: States) -> Doubles:
    """(S,) the law of the chain's first state: uniform over the rows, and within each."""
    sizes = np.bincount(states.rows)
    return 1 / (len(sizes) * sizes[states.rows])


def spans_of(states: States) -> Spans:
    """Where its transitions are not zero, which no M-step changes."""
    possible = states.transitions != 0
    ends = (
        [each.argmax(axis=1), each.shape[1] - each[:, ::-1].argmax(axis=1)]
        for each in (possible, possible.T)
    )
    return Spans(*(np.column_stack(each).astype(np.int32) for each in ends))


def make_trellis(sites: Sites, densities: Densities, states: States) -> Trellis:
    """Working arrays for one block at a time, with no room for maps."""
    steps, (count, channels) = sites.observations.shape[1], densities.centres.shape
    rows, state_count = states.transitions.shape
    sums = aligned(rows * state_count + count * (channels + 1) ** 2, FOLDED)
    sums[:] = 0
    return Trellis(
        density=aligned(steps, count, LANES),
        outlier=aligned(steps, LANES),
        predicted=aligned(steps + 1, state_count, LANES),
        filtered=aligned(steps, rows, LANES),
        scales=aligned(steps + 1, LANES),
        blind=aligned(steps, count, LANES),
        shares=aligned(steps, 0, LANES),
        future=aligned(state_count, LANES),
        after=aligned(rows, LANES),
        sums=sums,
    )


def statistics_of(sums: Doubles, densities: Densities, states: States) -> tuple[Doubles, Doubles]:
    """The two parts of the engine's sums: (R, S) for the moves, and the moments made whole."""
    size, (count, channels) = states.transitions.size, densities.centres.shape
    lower = sums[size:].reshape(count, channels + 1, channels + 1)
    moments = np.where(lower, lower, lower.transpose(0, 2, 1))
    return sums[:size].reshape(states.transitions.shape), moments


def _by_piece(messages: Floats) -> Floats:
    return messages.transpose(0, 2, 1).reshape(-1, messages.shape[1])
