"""The switching evidential chain: a slow chain of regimes picks the HEMC that is in force."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from ...arrays import Array, Doubles
from ...files.stored.tags import stored
from ...settings import Settings
from .chain import Chain, make_states, sticky
from .engine import States
from .hemc import by_value, members
from .shmc import SwitchingChain, calmest_first, shmc_starts

_REGIMES_TRIED = (2, 3)


@stored("switching evidential chain")
@dataclass(frozen=True, eq=False)
class SwitchingEvidentialChain(Chain):
    """State (m, u, x): regime m and the HEMC's u move as a switching chain, and x is in u."""

    switching: Annotated[Doubles, "M M", "positive"]
    transitions: Annotated[Doubles, "M K+1 K+1", "positive"]

    weakening_values = slice(1, None, 2)

    def states(self) -> States:
        regimes, values = self.transitions.shape[:2]
        value, class_ = (np.tile(each, regimes) for each in members(values - 1))
        regime = np.arange(regimes).repeat(2 * (values - 1))
        rows = regime * values + value
        moves = self._switching_chain().states().transitions[:, rows] / np.bincount(rows)[rows]
        return make_states(moves, class_, 2 * regime + (value == values - 1), rows)

    def refit(self, counts: Doubles) -> Self:
        moves = by_value(counts.reshape(len(counts), len(self.switching), -1))
        return replace(self, **vars(self._switching_chain().refit(moves)))

    def renumbered(self, order: Array) -> Self:
        regimes = calmest_first(self.states(), len(self.switching))
        chain = self._switching_chain().reordered(regimes, np.append(order, len(order)))
        return replace(self, **vars(chain))

    def matrices(self) -> dict[str, Doubles]:
        within = {f"Classes, then Ω, in regime {m + 1}": t for m, t in enumerate(self.transitions)}
        return {"Regimes": self.switching} | within

    def describe(self) -> str:
        return f"{self._switching_chain().describe()}, neighbours ignored in places"

    def auxiliary_names(self) -> tuple[str, ...]:
        regimes = self._switching_chain().auxiliary_names()
        return tuple(regime + weakened for regime in regimes for weakened in ("", ", Ω"))

    def _switching_chain(self) -> SwitchingChain:
        """The chain of (m, u), in which Ω is one more class."""
        return SwitchingChain(self.switching, self.transitions)


def shemc_starts(settings: Settings) -> list[Chain]:
    """Those of the SHMC, with an Ω that is seldom entered and seldom left."""
    starts: list[Chain] = []
    for plain in shmc_starts(settings, _REGIMES_TRIED):
        transitions = np.tile(sticky(settings.classes + 1, 0.95), (len(plain.switching), 1, 1))
        transitions[:, :-1] = np.pad(0.99 * plain.transitions, [(0, 0), (0, 0), (0, 1)])
        transitions[:, :-1, -1] = 0.01
        starts.append(SwitchingEvidentialChain(plain.switching, transitions))
    return starts
