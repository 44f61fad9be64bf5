"""Labels from one classifier beside the U map of a chain, as Auto gave them in format 1."""

from dataclasses import dataclass

from ....arrays import Doubles
from ....grid import Grid
from ....methods.chains.backing import ChainBacked
from ....methods.classifier import Classifier, Posterior
from ....runtime.blocks import Cutting
from ....runtime.scene import Scene
from ....runtime.units import Units
from ..tags import stored


@stored("with regimes")
@dataclass(frozen=True, eq=False)
class WithRegimes(ChainBacked):
    """The labels of `labeller`, beside the regimes of the chain."""

    labeller: Classifier

    def maker_of(self, name: str) -> Classifier | None:
        return (self.chain if name == "auxiliary" else self.labeller).maker_of(name)

    def cut(self, grid: Grid) -> Cutting:
        return self.labeller.cut(grid)

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        return self.labeller.decode(scene, False)

    def describe(self) -> str:
        return self.labeller.describe()

    def class_densities(self, brightness: Doubles, units: Units) -> Doubles | None:
        return self.labeller.class_densities(brightness, units)
