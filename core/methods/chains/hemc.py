"""The evidential chain: a pixel's prior is one class, or the whole set Ω, "no opinion"."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from ...arrays import Array, Doubles
from ...files.stored.tags import stored
from ...settings import Settings
from .chain import Chain, make_states, sticky, stochastic
from .engine import States


@stored("evidential chain")
@dataclass(frozen=True, eq=False)
class EvidentialChain(Chain):
    """State (u, x): u is a single class or, last, Ω, and x is any member of u."""

    transitions: Annotated[Doubles, "K+1 K+1", "positive"]

    weakening_values = slice(-1, None)

    def states(self) -> States:
        value, class_ = members(len(self.transitions) - 1)
        moves = self.transitions[:, value] / np.bincount(value)[value]
        return make_states(moves, class_, auxiliary=value, rows=value)

    def refit(self, counts: Doubles) -> Self:
        return replace(self, transitions=stochastic(by_value(counts)))

    def renumbered(self, order: Array) -> Self:
        states = np.append(order, len(order))
        return replace(self, transitions=self.transitions[np.ix_(states, states)])

    def matrices(self) -> dict[str, Doubles]:
        return {"Classes, then Ω": self.transitions}

    def describe(self) -> str:
        return "neighbours ignored in places"

    def auxiliary_names(self) -> tuple[str, ...]:
        return (*(f"Class {k}" for k in range(len(self.transitions) - 1)), "Ω (any class)")


def members(classes: int) -> tuple[Array, Array]:
    """The u and the x of each state: each class alone, and then each as a member of Ω."""
    states = np.arange(2 * classes)
    return np.minimum(states, classes), states % classes


def by_value(counts: Doubles) -> Doubles:
    """Counts for each state, on the last axis, summed for each value of u."""
    return np.add.reduceat(counts, np.arange(counts.shape[-1] // 2 + 1), axis=-1)


def hemc_starts(settings: Settings) -> list[Chain]:
    """Long stays suit pictures; shorter ones, and classes that alternate, suit some signals."""
    size = settings.classes + 1
    restless = sticky(size, 0.9)
    restless[:-1] = np.column_stack([0.95 * sticky(size - 1, 0.1), np.full(size - 1, 0.05)])
    return [EvidentialChain(each) for each in (sticky(size, 0.99), sticky(size, 0.7), restless)]
