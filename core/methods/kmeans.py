"""K-means: the baseline that ignores a pixel's neighbours."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import BITS, Doubles, Floats
from ..files.stored.tags import stored
from ..grid import Grid
from ..numerics.channels import along_first, mix
from ..numerics.clustering import best_centres, fenced, lloyd, spread_seeds
from ..numerics.sampling import Sampler
from ..runtime.blocks import Cutting
from ..runtime.scene import Scene
from ..settings import Settings
from .anchors import painted_anchors
from .classifier import Classifier, Fit, FitRecord, Posterior, StopReason

_MOST_POINTS = 32_768


@stored("nearest mean")
@dataclass(frozen=True, eq=False)
class NearestMean(Classifier):
    """Equal round Gaussians at `means`, so that the nearest mean is the most probable."""

    means: Annotated[Doubles, "K C"]
    variance: Annotated[float, "positive"]

    def cut(self, grid: Grid) -> Cutting:
        return Cutting(64, axes=3) if grid.box[0] > 1 else Cutting(512)

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        scores = mix(self.means * (BITS / self.variance), scene.values)
        scores -= along_first((self.means**2).sum(axis=1) * (BITS / 2 / self.variance), scores)
        return Posterior(scores)

    def describe(self) -> str:
        return "each pixel on its own"


def first_centres(sampler: Sampler, points: Floats, settings: Settings) -> Doubles:
    """(K, C) K-means of `points` (C, N), a sample, unless that missed a rare value."""
    centres = best_centres(points, settings.classes, np.random.default_rng(settings.seed))
    if len(np.unique(centres, axis=0)) < settings.classes:
        return spread_seeds(sampler.pixels(None), settings.classes, None)
    return centres


def fit_kmeans(sampler: Sampler, settings: Settings) -> Fit:
    """Lloyd's iterations on a sample, from the best of a few starts."""
    size = min(_MOST_POINTS, settings.fit_pixels or _MOST_POINTS)
    points = fenced(sampler.pixels(size), 0.001)
    start = first_centres(sampler, points, settings)
    anchors = painted_anchors(sampler, settings.classes)
    clusters = lloyd(points, anchors.seed(start), settings.max_iterations)
    means = anchors.hold(clusters.centres)
    order = anchors.class_order(means @ sampler.units.brightness)
    classifier = NearestMean(means[order], max(clusters.scatter / len(points), 1e-4))
    reason: StopReason = "converged" if clusters.converged else "iteration limit"
    return Fit(classifier, FitRecord(clusters.iterations, reason))
