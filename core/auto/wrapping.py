"""Auto always has a chain: it gives the U map, even where something else gives the labels."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Doubles, Labels
from ..chains.decoding import ChainClassifier
from ..classifier import Classifier, Posterior, most_probable
from ..scene import Scene, Units
from ..tiles import Tile, crop, tiles
from ..work import Work

_TILE = 384


@dataclass(frozen=True, eq=False)
class ChainBacked(Classifier):
    """A classifier that shows the parameters of its chain."""

    chain: ChainClassifier

    def chain_tiles(self, scene: Scene, margin: int) -> list[Tile]:
        """Pieces that stay in the cache and share their scans; smaller for a slower chain."""
        side = _TILE // max(1, len(self.chain.noise.means) // 4)
        return tiles(scene.valid.shape, margin, side, alike=True)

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
        auxiliary = self._regimes(scene, work.part(0, 0.3))
        return Posterior(self.labeller.decode(scene, work.part(0.3, 1)).probabilities, auxiliary)

    def _regimes(self, scene: Scene, work: Work) -> Labels:
        scene = self.chain.prepare(scene, work.part(0, 0.1))
        auxiliary = np.empty(scene.valid.shape, np.uint8)

        def fill(tile: Tile) -> None:
            maps = self.chain.scan_maps(crop(scene, tile.window), Work(), exact=False)
            auxiliary[tile.core] = most_probable(maps.auxiliary[:, *tile.inner])

        work.part(0.1, 1).map(fill, self.chain_tiles(scene, 0))
        return auxiliary

    def describe(self) -> str:
        return self.labeller.describe()

    def class_densities(self, brightness: Doubles, units: Units) -> Doubles | None:
        return self.labeller.class_densities(brightness, units)
