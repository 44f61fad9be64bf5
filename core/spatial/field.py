"""The joint form of the spatial rule: all pixels are classified together under correlated noise.

With r = value - drift - mean of the label, in units of the noise, the labels minimise

    level/2 × Σ r²  +  Σ over neighbours [ weight/2 × (r - r')² + boundary cost if labels differ ].

Correlated noise moves little from one pixel to the next, so a change of class shows as a step
even where the noise has carried a whole area to another class's level.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import NO_LABEL, Bools, Floats, Labels
from ..classifier import Classifier, Posterior
from ..planes import mix
from ..probabilities import softmax
from ..scene import Scene
from ..tiles import Tile, Window, decode_tiles
from ..work import Work
from .levels import Levels
from .potts import NEIGHBOURS, class_scores
from .rule import SpatialRule

_MARGIN = 32
# At the full reach, the sparse precision takes too many large steps of noise for edges.
_SHORTENING = 0.75
# The cost of a boundary between two pixels side by side. A signal's has no length to add up over.
_BOUNDARY, _SIGNAL_BOUNDARY = 0.5, 3.0


class Precision(NamedTuple):
    """The sparse stand-in for the inverse of the noise's correlation matrix."""

    level: float
    axial: float
    diagonal: float

    @classmethod
    def of(cls, reach: float, shape: tuple[int, ...]) -> "Precision":
        """From the kriging weights of a pixel's neighbours: eight, or two in a signal."""
        if min(shape) == 1:
            linked = float(np.exp(-1 / reach)) if reach else 0.0
            return cls((1 - linked) / (1 + linked), linked / (1 - linked**2), 0.0)
        sites = np.vstack([NEIGHBOURS, np.negative(NEIGHBOURS)])
        rule = SpatialRule(sites, np.arange(8) % 2, (0, 0), reach)
        axial, diagonal = rule.kriging_weights[:2].clip(0) / rule.unexplained
        # One less the sum of the weights would be the usual level, but it can be negative.
        return cls(1 / (1 + 2 * np.pi * reach**2), float(axial), float(diagonal))

    def times(self, planes: Floats, valid: Bools) -> Floats:
        """This matrix times each of `planes` (N, H, W)."""
        product = planes * valid * self.level
        for offset, weight in zip(NEIGHBOURS, (self.axial, self.diagonal) * 2, strict=True):
            first, second = _pairs(offset, valid.shape)
            pull = planes[:, *first] - planes[:, *second]
            pull *= (valid[first] & valid[second]) * np.float32(weight)
            product[:, *first] += pull
            product[:, *second] -= pull
        return product


def _pairs(offset: tuple[int, int], shape: tuple[int, ...]) -> tuple[Window, Window]:
    """The pixels that have a neighbour at `offset`, and those neighbours."""
    first, second = (
        [
            slice(max(0, sign * step), size + min(0, sign * step))
            for step, size in zip(offset, shape, strict=True)
        ]
        for sign in (-1, 1)
    )
    return (first[0], first[1]), (second[0], second[1])


@dataclass(frozen=True, eq=False)
class JointField(Classifier):
    """Labels all pixels together, under noise that is correlated in space."""

    levels: Levels

    def decode(self, scene: Scene, work: Work) -> Posterior:
        def white(window: Window) -> Floats:
            rows, columns = np.ogrid[window]
            return self.levels.whiten(scene.values[:, *window], rows, columns, scene.frame)

        return self.solve(white, scene, work)

    def solve(self, white: Callable[[Window], Floats], scene: Scene, work: Work) -> Posterior:
        """Decode with the whitened values (C, h, w) that `white` gives for each window."""
        means = self.levels.white_means
        precision = Precision.of(_SHORTENING * self.levels.reach, scene.valid.shape)

        def probabilities(tile: Tile) -> Floats:
            window = tile.window
            scribbles = None if scene.scribbles is None else scene.scribbles[window]
            scores = field_scores(white(window), means, precision, scene.valid[window], scribbles)
            return softmax(scores[:, *tile.inner])

        # More classes get smaller tiles, to bound the memory and the wait for a cancel.
        side = min(384, int(704 / len(means) ** 0.5))
        return decode_tiles(scene, len(means), _MARGIN, probabilities, work, side)

    def describe(self) -> str:
        return f"sharp edges under {self.levels.describe()}"


def field_scores(
    white: Floats,
    means: Floats,
    precision: Precision,
    valid: Bools,
    scribbles: Labels | None = None,
) -> Floats:
    """(K, H, W) log-odds of classes with `means` (K, C) for `white` (C, H, W), strokes fixed."""
    # Expanding the squares leaves terms in one class at a time, and costs of pairs of classes.
    pulls, weights = mix(means, white), np.array([precision.axial, precision.diagonal])
    costs = precision.level * ((means**2).sum(axis=1)[:, None, None] / 2 - pulls)
    steps = ((means[:, None] - means) ** 2).sum(axis=2) / 2
    boundary = (1 - np.eye(len(means))) * (_SIGNAL_BOUNDARY if min(valid.shape) == 1 else _BOUNDARY)
    pair_costs = weights[:, None, None] * steps + [boundary, boundary / np.sqrt(2)]
    if scribbles is not None:
        painted = scribbles != NO_LABEL
        others = scribbles[painted] != np.arange(len(means))[:, None]
        costs[:, painted] = others * (100 * pair_costs.max())
    return class_scores(costs, pulls, valid, weights, pair_costs)
