"""K-means: the baseline that ignores neighbours, and the start of every other fit."""

from dataclasses import dataclass

import numpy as np

from .arrays import Doubles
from .classifier import Classifier, Fit, FitRecord, Posterior
from .scene import Scene, spread_sample
from .settings import Settings
from .work import Work


@dataclass(frozen=True, eq=False)
class NearestMean(Classifier):
    """Gives each pixel the class of the nearest of `means` (K, C)."""

    means: Doubles

    def decode(self, scene: Scene, work: Work) -> Posterior:
        offsets = scene.values[None] - self.means.astype(np.float32)[:, :, None, None]
        scores = -(offsets**2).sum(axis=1)
        weights = np.exp(scores - scores.max(axis=0))
        return Posterior(weights / weights.sum(axis=0))

    def describe(self) -> str:
        return "each pixel on its own"


def fit_kmeans(scene: Scene, settings: Settings, work: Work) -> Fit:
    """Lloyd's iterations from quantiles."""
    rows, columns = spread_sample(scene.valid, 16_384)
    points = scene.values[:, rows, columns].T.astype(np.float64)
    ranked = points[np.argsort(points @ scene.units.brightness)]
    means = ranked[(np.arange(settings.classes) * 2 + 1) * len(ranked) // (2 * settings.classes)]
    for iteration in range(1, settings.max_iterations + 1):
        work.report(iteration / settings.max_iterations)
        nearest = ((points[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)
        previous = means.copy()
        for k in np.unique(nearest):
            means[k] = points[nearest == k].mean(axis=0)
        if (means == previous).all():
            return Fit(NearestMean(means), FitRecord(iteration, "converged"))
    return Fit(NearestMean(means), FitRecord(settings.max_iterations, "iteration limit"))
