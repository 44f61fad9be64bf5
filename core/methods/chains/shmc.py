"""The switching chain: a slow chain of regimes picks the matrix by which classes move."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from ...arrays import Array, Doubles
from ...files.stored.tags import stored
from ...settings import Settings
from .chain import Chain, make_states, sticky, stochastic
from .engine import States

_REGIMES_TRIED = (2, 3, 4, 5)
# How likely a class is to stay, in the calmest regime and in the busiest.
PICTURE_STAYS, _RESTLESS_STAYS = (0.99, 0.6), (0.95, 0.2)


@stored("switching chain")
@dataclass(frozen=True, eq=False)
class SwitchingChain(Chain):
    """State (u, x), moving with probability `switching[u, u'] * transitions[u', x, x']`."""

    switching: Annotated[Doubles, "M M", "positive"]
    transitions: Annotated[Doubles, "M K K", "positive"]

    def states(self) -> States:
        regimes, classes = self.transitions.shape[:2]
        moves = self.switching[:, None, :, None] * self.transitions.transpose(1, 0, 2)
        regime, class_ = np.divmod(np.arange(regimes * classes), classes)
        return make_states(moves.reshape(len(regime), -1), class_, regime)

    def refit(self, counts: Doubles) -> Self:
        moves = counts.reshape(self.transitions.shape[:2] * 2)
        return replace(
            self,
            switching=stochastic(moves.sum(axis=(1, 3))),
            transitions=stochastic(moves.sum(axis=0).transpose(1, 0, 2)),
        )

    def renumbered(self, order: Array) -> Self:
        """Regimes are put in order too, from the smoothest to the busiest."""
        regimes = calmest_first(self.states(), len(self.switching))
        return self.reordered(regimes, order)

    def reordered(self, regimes: Array, order: Array) -> Self:
        """The same chain, with its regimes and its classes taken in these orders."""
        return replace(
            self,
            switching=self.switching[np.ix_(regimes, regimes)],
            transitions=self.transitions[np.ix_(regimes, order, order)],
        )

    def matrices(self) -> dict[str, Doubles]:
        within = {f"Classes in regime {u + 1}": each for u, each in enumerate(self.transitions)}
        return {"Regimes": self.switching} | within

    def describe(self) -> str:
        return f"{len(self.switching)} regime{'s' * (len(self.switching) > 1)}"

    def auxiliary_names(self) -> tuple[str, ...]:
        return tuple(f"Regime {u + 1}" for u in range(len(self.switching)))


def calmest_first(states: States, regimes: int) -> Array:
    """The regimes, each an equal run of the states, by how often a pixel's class is the next's."""
    moves = states.transitions[states.rows].astype(np.float64)
    visits = np.linalg.matrix_power(moves, 4096).mean(axis=0).reshape(regimes, -1)
    stays = (moves * (states.densities[:, None] == states.densities)).sum(axis=1)
    return np.argsort(-(stochastic(visits) * stays.reshape(regimes, -1)).sum(axis=1), kind="stable")


def shmc_starts(
    settings: Settings, tried: tuple[int, ...] = _REGIMES_TRIED
) -> list[SwitchingChain]:
    """Regimes must start apart: once as in pictures, and once down to restless ones."""
    counts = tried if settings.regimes is None else (settings.regimes,)
    return [
        switching_start(settings.classes, regimes, *span)
        for regimes in counts
        for span in (PICTURE_STAYS, _RESTLESS_STAYS)
    ]


def switching_start(classes: int, regimes: int, calmest: float, busiest: float) -> SwitchingChain:
    """Regimes in which a class stays with probabilities from `calmest` down to `busiest`."""
    stays = np.linspace(calmest, busiest, regimes)
    return SwitchingChain(sticky(regimes, 0.99), np.array([sticky(classes, s) for s in stays]))
