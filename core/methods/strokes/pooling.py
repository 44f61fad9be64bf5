"""Two opinions on the painted classes, heard together."""

from dataclasses import dataclass, replace

from ...files.stored.tags import stored
from ...grid import Grid
from ...runtime.blocks import Cutting
from ...runtime.scene import Scene
from ..classifier import Classifier, Posterior
from .appearance import Appearance


@stored("pooled")
@dataclass(frozen=True, eq=False)
class Pooled(Classifier):
    """The mean of two classifiers' log-probabilities, in which `other` has this `share`."""

    appearance: Appearance
    other: Classifier
    share: float = 0.5

    def cut(self, grid: Grid) -> Cutting:
        ours, theirs = self.appearance.cut(grid), self.other.cut(grid)
        return replace(theirs, multiple=max(ours.multiple, theirs.multiple)).reaching(ours.halo)

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        ours, theirs = (each.decode(scene, False).scores for each in (self.appearance, self.other))
        return Posterior(ours + self.share * (theirs - ours))

    def describe(self) -> str:
        return f"{self.appearance.describe()}, with {self.other.describe()}"
