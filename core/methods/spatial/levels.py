"""What the plug-in rule and the field both believe of a pixel: a class mean, a drift and noise."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ...arrays import Doubles, Floats
from ...files.stored.tags import stored
from ...numerics.channels import mix
from ...numerics.clustering import fenced
from ...numerics.sampling import Sampler
from ...numerics.surface import Places, Surface
from ...settings import Settings
from ..anchors import find_anchors, painted_anchors
from ..kmeans import first_centres

LONGEST_REACH = 64.0
DRIFT_DEGREE = 2
STRAY_SHARE = 0.02

# Noise-free images are given this much variance, in units of the image's own.
_LEAST_VARIANCE = 1e-4


@stored("levels")
@dataclass(frozen=True, eq=False)
class Levels:
    """A pixel is its class's mean, plus a drift that the classes share, plus Gaussian noise.

    Attributes:
        whitening: Makes the noise's channels independent and of unit variance.
        reach: The noise's correlation is exp(-distance / reach).
        stray: A value so many deviations beyond every class mean counts as no farther.
    """

    means: Annotated[Doubles, "K C"]
    drift: Surface | None
    whitening: Annotated[Doubles, "C C"]
    reach: float
    stray: float = 5.0

    @property
    def white_means(self) -> Floats:
        """(K, C) the means of what `whiten` returns."""
        return (self.means @ self.whitening.T).astype(np.float32)

    def whiten(self, values: Floats, places: Places, frame: tuple[int, ...]) -> Floats:
        """`values` (C, ...) at these places in an image's frame, without drift or strays."""
        if self.drift is not None:
            values = values - self.drift.at(places, frame)
        white = mix(self.whitening, values)
        for plane, means in zip(white, self.white_means.T, strict=True):
            np.clip(plane, means.min() - self.stray, means.max() + self.stray, out=plane)
        return white

    def describe(self) -> str:
        """The noise and the drift, in a user's words."""
        noise = f"noise correlated over {self.reach:.2g} pixels"
        noise = noise if self.reach >= 0.5 else "independent noise"
        return noise + ", lighting corrected" * (self.drift is not None)


def whitening_of(covariance: Doubles) -> Doubles:
    """(C, C) the map that takes noise of this covariance to unit noise."""
    floor = _LEAST_VARIANCE * np.eye(len(covariance))
    return np.linalg.inv(np.linalg.cholesky(covariance + floor))


def starting_means(sampler: Sampler, settings: Settings, painted: bool = True) -> Doubles:
    """(K, C) the strokes' medians; for unpainted classes, clusters that no stroke claims."""
    centres = first_centres(sampler, fenced(sampler.pixels(4096), STRAY_SHARE), settings)
    anchors = (
        painted_anchors(sampler, settings.classes)
        if painted
        else find_anchors(centres.T, None, settings.classes)
    )
    means = anchors.seed(centres)
    ordered: Doubles = means[anchors.class_order(means @ sampler.units.brightness)]
    return ordered
