"""Classifiers that stand on a chain, and show its parameters."""

from dataclasses import dataclass

from ...arrays import Doubles
from ...runtime.units import Units
from ..classifier import Classifier
from .decoding import ChainClassifier


@dataclass(frozen=True, eq=False)
class ChainBacked(Classifier):
    """A classifier that shows the parameters of its chain."""

    chain: ChainClassifier

    def auxiliary_names(self) -> tuple[str, ...]:
        return self.chain.auxiliary_names()

    def transition_matrices(self) -> dict[str, Doubles]:
        return self.chain.transition_matrices()

    def class_densities(self, brightness: Doubles, units: Units) -> Doubles | None:
        return self.chain.class_densities(brightness, units)
