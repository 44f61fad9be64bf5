"""What a chain model must say about itself. The engine and EM need nothing more."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np

from ...arrays import Array, Doubles
from .engine import States

# No move is ever ruled out: another image may need it, and float32 needs the floor.
_LEAST_PROBABILITY = 1e-6


class Chain(ABC):
    """The hidden part of a model: a frozen dataclass of its transition parameters."""

    weakening_values: ClassVar[slice | None] = None
    """The values of U whose probabilities add up to the weakening coefficient, if there is one."""

    @abstractmethod
    def states(self) -> States:
        """The chain as the engine runs it."""

    @abstractmethod
    def refit(self, counts: Doubles) -> Self:
        """The M-step, from the (R, S) counts of moves from each row to each state."""

    @abstractmethod
    def renumbered(self, order: Array) -> Self:
        """The same chain, in which class k is the former class `order[k]`."""

    @abstractmethod
    def matrices(self) -> dict[str, Doubles]:
        """The parameters, as stochastic matrices by caption."""

    @abstractmethod
    def describe(self) -> str:
        """A few plain words."""

    def auxiliary_names(self) -> tuple[str, ...]:
        """A name for each value of U; none if the chain has no U."""
        return ()

    @property
    def parameter_count(self) -> int:
        """Free parameters, for the BIC."""
        return sum(matrix.size - len(matrix) for matrix in self.matrices().values())


def make_states(
    transitions: Array,
    densities: Array,
    auxiliary: Array | None = None,
    rows: Array | None = None,
) -> States:
    """Bring a chain's arrays to the engine's types. By default, each state has a row of its own."""
    return States(
        np.ascontiguousarray(transitions, np.float32),
        np.arange(len(densities), dtype=np.int32) if rows is None else rows.astype(np.int32),
        densities.astype(np.int32),
        np.zeros(len(densities), np.int32) if auxiliary is None else auxiliary.astype(np.int32),
    )


def stochastic(counts: Doubles) -> Doubles:
    """Counts scaled to sum to one along the last axis; uniform where there are none."""
    shares = counts + 1e-9
    shares /= shares.sum(axis=-1, keepdims=True)
    floored: Doubles = shares * (1 - _LEAST_PROBABILITY * counts.shape[-1]) + _LEAST_PROBABILITY
    return floored


def sticky(size: int, stay: float) -> Doubles:
    """A matrix that stays with probability `stay`, and otherwise moves uniformly."""
    if size == 1:
        return np.ones((1, 1))
    return np.where(np.eye(size, dtype=bool), stay, (1 - stay) / (size - 1))
