"""The hidden Markov chain: the class of a pixel depends on the class of the one before."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from ...arrays import Array, Doubles
from ...files.stored.tags import stored
from ...settings import Settings
from .chain import Chain, make_states, sticky, stochastic
from .engine import States


@stored("hidden chain")
@dataclass(frozen=True, eq=False)
class HiddenChain(Chain):
    """State x, with `transitions` between the classes."""

    transitions: Annotated[Doubles, "K K", "positive"]

    def states(self) -> States:
        return make_states(self.transitions, np.arange(len(self.transitions)))

    def refit(self, counts: Doubles) -> Self:
        return replace(self, transitions=stochastic(counts))

    def renumbered(self, order: Array) -> Self:
        return replace(self, transitions=self.transitions[np.ix_(order, order)])

    def matrices(self) -> dict[str, Doubles]:
        return {"Classes": self.transitions}

    def describe(self) -> str:
        return "1 regime"


def hmc_starts(settings: Settings) -> list[Chain]:
    """Classes that persist, and classes with no memory."""
    return [HiddenChain(sticky(settings.classes, stay)) for stay in (0.9, 1 / settings.classes)]
