"""What the plug-in rule and the field both believe of a pixel: a class mean, a drift and noise."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Doubles, Floats
from ..kmeans import first_centres
from ..planes import mix
from ..sampling import tame_sample
from ..scene import Scene
from ..settings import Settings
from ..source import across_frame
from ..strokes import find_anchors, painted_sample

LONGEST_REACH = 64.0
DRIFT_TERMS = 5
STRAY_SHARE = 0.02

# A value this many deviations beyond every class mean is a stray, and counts as no farther.
_STRAY = 5.0
# Noise-free images are given this much variance, in units of the image's own.
_LEAST_VARIANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Levels:
    """A pixel is its class's mean, plus a drift that the classes share, plus Gaussian noise.

    Attributes:
        means: (K, C).
        drift: (5, C) coefficients of `drift_terms`.
        whitening: (C, C), which makes the noise's channels independent and of unit variance.
        reach: The noise's correlation is exp(-distance / reach).
    """

    means: Doubles
    drift: Doubles
    whitening: Doubles
    reach: float

    @property
    def white_means(self) -> Floats:
        """(K, C) the means of what `whiten` returns."""
        return (self.means @ self.whitening.T).astype(np.float32)

    def whiten(self, values: Floats, rows: Array, columns: Array, shape: tuple[int, ...]) -> Floats:
        """`values` (C, ...) at these places in an image of `shape`, without drift or strays."""
        if self.drift.any():
            values = values - mix(self.drift.T, drift_terms(rows, columns, shape))
        white = mix(self.whitening, values)
        for plane, means in zip(white, self.white_means.T, strict=True):
            np.clip(plane, means.min() - _STRAY, means.max() + _STRAY, out=plane)
        return white

    def describe(self) -> str:
        """The noise and the drift, in a user's words."""
        noise = f"noise correlated over {self.reach:.2g} pixels"
        noise = noise if self.reach >= 0.5 else "independent noise"
        return noise + ", lighting corrected" * bool(self.drift.any())


def drift_terms(rows: Array, columns: Array, shape: tuple[int, ...]) -> Floats:
    """(5, ...) x, y, x², xy and y², with the image spanning -1 to 1."""
    y, x = np.broadcast_arrays(across_frame(rows, shape[0]), across_frame(columns, shape[1]))
    return np.array([x, y, x * x, x * y, y * y], np.float32)


def whitening_of(covariance: Doubles) -> Doubles:
    """(C, C) the map that takes noise of this covariance to unit noise."""
    floor = _LEAST_VARIANCE * np.eye(len(covariance))
    return np.linalg.inv(np.linalg.cholesky(covariance + floor))


def starting_means(scene: Scene, settings: Settings) -> Doubles:
    """(K, C) the strokes' medians; for unpainted classes, clusters that no stroke claims."""
    points = tame_sample(scene, 4096, STRAY_SHARE)
    centres = first_centres(scene, points, settings)
    marks = None
    if scene.scribbles is not None:
        rows, columns = painted_sample(scene)
        points, marks = scene.values[:, rows, columns], scene.scribbles[rows, columns]
    anchors = find_anchors(points, marks, settings.classes)
    means = anchors.seed(centres)
    ordered: Doubles = means[anchors.class_order(means @ scene.units.brightness)]
    return ordered
