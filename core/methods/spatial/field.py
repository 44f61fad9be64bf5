"""The joint form of the spatial rule: all pixels are classified together under correlated noise.

With r = value - drift - mean of the label, in units of the noise, the labels minimise

    level/2 × Σ r²  +  Σ over neighbours [ weight/2 × (r - r')² + boundary cost if labels differ ].

Correlated noise moves little from one pixel to the next, so a change of class shows as a step
even where the noise has carried a whole area to another class's level.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ...arrays import BITS, NO_LABEL, Bools, Floats, Labels
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.channels import mix
from ...numerics.neighbours import NEIGHBOURS, runs
from ...runtime.blocks import Cutting
from ...runtime.scene import Scene
from ..classifier import Classifier, Posterior
from .levels import Levels
from .potts import class_scores
from .rule import SpatialRule


class Precision(NamedTuple):
    """The sparse stand-in for the inverse of the noise's correlation matrix."""

    level: float
    axial: float
    diagonal: float

    @classmethod
    def of(cls, reach: float, line: bool) -> "Precision":
        """From the kriging weights of a pixel's neighbours: eight, or two in a signal."""
        if line:
            linked = float(np.exp(-1 / reach)) if reach else 0.0
            return cls((1 - linked) / (1 + linked), linked / (1 - linked**2), 0.0)
        sites = np.vstack([NEIGHBOURS, np.negative(NEIGHBOURS)])
        rule = SpatialRule(sites, np.arange(8) % 2, (0, 0), reach)
        axial, diagonal = rule.kriging_weights[:2].clip(0) / rule.unexplained
        # One less the sum of the weights would be the usual level, but it can be negative.
        return cls(1 / (1 + 2 * np.pi * reach**2), float(axial), float(diagonal))

    def times(self, planes: Floats, valid: Bools) -> Floats:
        """This matrix times each of `planes` (N, ...)."""
        product = planes * valid * self.level
        for offset, weight in zip(NEIGHBOURS, (self.axial, self.diagonal) * 2, strict=True):
            first, second = runs(valid.shape, offset)
            pull = planes[first] - planes[second]
            pull *= (valid[first] & valid[second]) * np.float32(weight)
            product[first] += pull
            product[second] -= pull
        return product


@stored("field")
@dataclass(frozen=True, eq=False)
class JointField(Classifier):
    """Labels all pixels together, under noise that is correlated in space.

    Attributes:
        shortening: The share of the reach that is used. At the full reach, the sparse precision
            takes too many large steps of noise for edges.
        boundary: The cost of a boundary between two pixels side by side.
        signal_boundary: That in a signal, whose boundaries have no length to add up over.
    """

    levels: Levels
    cutting: Cutting
    shortening: Annotated[float, "positive"] = 0.75
    boundary: float = 0.5
    signal_boundary: float = 3.0

    @classmethod
    def of(cls, levels: Levels) -> "JointField":
        """More classes get smaller blocks, to bound the memory and the wait for a cancel."""
        return cls(levels, Cutting(min(384, int(704 / len(levels.means) ** 0.5)), 32))

    def cut(self, grid: Grid) -> Cutting:
        return self.cutting

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        levels, line = self.levels, scene.grid.is_line
        white = levels.whiten(scene.values, scene.places, scene.grid.frame)
        precision = Precision.of(self.shortening * levels.reach, line)
        boundary = self.signal_boundary if line else self.boundary
        scores = field_scores(
            white, levels.white_means, precision, scene.valid, boundary, scene.scribbles
        )
        return Posterior(scores * BITS)

    def describe(self) -> str:
        return f"sharp edges under {self.levels.describe()}"


def field_scores(
    white: Floats,
    means: Floats,
    precision: Precision,
    valid: Bools,
    boundary: float,
    scribbles: Labels | None = None,
) -> Floats:
    """(K, H, W) log-odds of classes with `means` (K, C) for `white` (C, H, W), strokes fixed."""
    # Expanding the squares leaves terms in one class at a time, and costs of pairs of classes.
    pulls, weights = mix(means, white), np.array([precision.axial, precision.diagonal])
    costs = precision.level * ((means**2).sum(axis=1)[:, None, None] / 2 - pulls)
    steps = ((means[:, None] - means) ** 2).sum(axis=2) / 2
    unlike = (1 - np.eye(len(means))) * boundary
    pair_costs = weights[:, None, None] * steps + [unlike, unlike / np.sqrt(2)]
    if scribbles is not None:
        painted = scribbles != NO_LABEL
        others = scribbles[painted] != np.arange(len(means))[:, None]
        costs[:, painted] = others * (100 * pair_costs.max())
    return class_scores(costs, pulls, valid, weights, pair_costs)
