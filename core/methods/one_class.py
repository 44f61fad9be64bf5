"""The answer for an image that holds nothing to tell apart."""

from dataclasses import dataclass

import numpy as np

from ..files.stored.tags import stored
from ..grid import Grid
from ..runtime.blocks import Cutting
from ..runtime.scene import Scene
from .classifier import Classifier, Posterior


@stored("one class")
@dataclass(frozen=True, eq=False)
class OneClass(Classifier):
    """Gives every pixel the first of so many `classes`."""

    classes: int

    def cut(self, grid: Grid) -> Cutting:
        return Cutting(128, axes=3)

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        scores = np.full((self.classes, *scene.valid.shape), -100, np.float32)
        scores[0] = 0
        return Posterior(scores)

    def describe(self) -> str:
        return "nothing but noise and smooth light"
