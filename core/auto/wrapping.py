"""Auto always has a chain: it gives the U map, even where something else gives the labels."""

from dataclasses import dataclass

from ..arrays import Doubles
from ..chains.decoding import ChainClassifier
from ..classifier import Classifier, Posterior, most_probable
from ..scene import Scene, Units
from ..work import Work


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
        prepared = self.chain.prepare(scene, work.part(0, 0.05))
        maps = self.chain.scan_maps(prepared, work.part(0.05, 0.3), exact=False)
        auxiliary = most_probable(maps.auxiliary)
        del prepared, maps
        return Posterior(self.labeller.decode(scene, work.part(0.3, 1)).probabilities, auxiliary)

    def describe(self) -> str:
        return self.labeller.describe()

    def class_densities(self, brightness: Doubles, units: Units) -> Doubles | None:
        return self.labeller.class_densities(brightness, units)
