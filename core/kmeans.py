"""K-means: the baseline that ignores a pixel's neighbours."""

from dataclasses import dataclass

import numpy as np

from .arrays import Doubles, Floats
from .classifier import Classifier, Fit, FitRecord, Posterior, StopReason
from .clustering import best_centres, lloyd, spread_seeds
from .planes import mix
from .probabilities import softmax
from .sampling import tame_sample
from .scene import Scene
from .settings import Settings
from .strokes import find_anchors
from .work import Work, row_bands

_MOST_POINTS = 32_768


@dataclass(frozen=True, eq=False)
class NearestMean(Classifier):
    """Equal round Gaussians at `means` (K, C), so that the nearest mean is the most probable."""

    means: Doubles
    variance: float

    def decode(self, scene: Scene, work: Work) -> Posterior:
        probabilities = np.empty((len(self.means), *scene.valid.shape), np.float32)
        slopes = self.means / self.variance
        offsets = ((self.means**2).sum(axis=1) / (2 * self.variance)).astype(np.float32)

        def decode_rows(rows: slice) -> None:
            scores = mix(slopes, scene.values[:, rows])
            scores -= offsets[:, None, None]
            probabilities[:, rows] = softmax(scores)

        work.map(decode_rows, row_bands(scene.valid.shape))
        return Posterior(probabilities)

    def describe(self) -> str:
        return "each pixel on its own"


def first_centres(scene: Scene, points: Floats, settings: Settings) -> Doubles:
    """(K, C) K-means of `points` (C, N), a sample of the scene, unless that missed a rare value."""
    centres = best_centres(points, settings.classes, np.random.default_rng(settings.seed))
    if len(np.unique(centres, axis=0)) < settings.classes:
        return spread_seeds(scene.values[:, scene.valid], settings.classes, None)
    return centres


def fit_kmeans(scene: Scene, settings: Settings, work: Work) -> Fit:
    """Lloyd's iterations on a sample, from the best of a few starts."""
    size = min(_MOST_POINTS, settings.fit_pixels or _MOST_POINTS)
    points = tame_sample(scene, size)
    start = first_centres(scene, points, settings)
    work.report(0.5)
    marks = None if scene.scribbles is None else scene.scribbles.ravel()
    anchors = find_anchors(scene.values.reshape(len(points), -1), marks, settings.classes)
    clusters = lloyd(points, anchors.seed(start), settings.max_iterations)
    means = anchors.hold(clusters.centres)
    order = anchors.class_order(means @ scene.units.brightness)
    classifier = NearestMean(means[order], max(clusters.scatter / len(points), 1e-4))
    reason: StopReason = "converged" if clusters.converged else "iteration limit"
    return Fit(classifier, FitRecord(clusters.iterations, reason))
