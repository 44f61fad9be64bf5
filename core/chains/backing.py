"""Classifiers that stand on a chain, which gives the U map whatever gives the labels."""

from dataclasses import dataclass

from ..arrays import Doubles
from ..classifier import Classifier, Posterior
from ..scene import Scene, Units
from ..work import Work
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


@dataclass(frozen=True, eq=False)
class WithRegimes(ChainBacked):
    """The labels of `labeller`, beside the regimes of the chain."""

    labeller: Classifier

    def decode(self, scene: Scene, work: Work) -> Posterior:
        auxiliary = self.chain.decode(scene, work.part(0, 0.3)).auxiliary
        return Posterior(self.labeller.decode(scene, work.part(0.3, 1)).probabilities, auxiliary)

    def describe(self) -> str:
        return self.labeller.describe()

    def class_densities(self, brightness: Doubles, units: Units) -> Doubles | None:
        return self.labeller.class_densities(brightness, units)
