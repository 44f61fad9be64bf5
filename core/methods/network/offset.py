"""Placing the edges between classes so that their blurred labels best reproduce the image.

The network knows neither the blur nor the contrast of an object that is too small to show its
level, so it draws fine detail a little too thin or too thick throughout an image. Where the image
is little more than flat levels under a blur, least squares settles it. With x = argmax (scores + b)
and μ the classes' levels, each class k in turn takes the offset b_k that will

    minimise  Σ (value − a₀ − Σ_s G_s * (a_s μ[x] + c_s [x = k]))²,

in which the G_s are Gaussians of a few widths, whose blend stands for the unknown blur. The c_s
let the class's level change with its thickness.
"""

from functools import cache

import numpy as np

from ...arrays import Array, Doubles, Floats, Labels
from ...numerics.channels import by_label, mix
from ...numerics.probabilities import most_probable
from ...numerics.sampling import Sampler
from ...runtime.scene import Scene
from ...runtime.work import in_parallel
from ..classifier import window_scores
from .classifiers import Network, TwoClasses

_WINDOW_SIDE, _SAMPLE_PIXELS = 192, 1 << 16
_BOX_SIDE, _BOX_DEPTH = 64, 24
_WIDTHS = (0.5, 1.0, 2.0)
_STEP, _FARTHEST = 0.25, 2.0  # bits
_MOST_UNEXPLAINED = 0.25  # of what a class explains; with more, texture or shading would mislead
_HOPELESS = 0.5  # of what is left without the class; no offset mends so much


def with_fitted_offsets(classifier: Network, sampler: Sampler) -> Network:
    """The classifier with those offsets. A class that blurred levels explain badly gets none."""
    windows = (
        sampler.boxes(_BOX_SIDE, _BOX_DEPTH, _SAMPLE_PIXELS)
        if sampler.grid.is_volume
        else sampler.windows(_WINDOW_SIDE, _SAMPLE_PIXELS)
    )
    # The readings of two classes are all of one blend.
    views = classifier.views[:1] if isinstance(classifier, TwoClasses) else classifier.views
    image = _BlurredLevels(windows, np.array([view.blend.direction for view in views]))
    scores = window_scores(classifier, windows)
    levels, offsets = image.levels(most_probable(scores), len(scores)), np.zeros(len(scores))
    for k in [1] if len(scores) == 2 else range(len(scores)):  # two classes have just one edge
        offsets[k] = _best_offset(image, scores, levels, k)
        scores[k] += offsets[k]
    return classifier.shifted(offsets)


class _BlurredLevels:
    """The values (V, N) of some blends at the valid pixels of windows, and fits to them."""

    def __init__(self, windows: Scene, blends: Doubles) -> None:
        self._valid, self._depth_step = windows.valid, windows.grid.depth_step
        self._values = _centred(mix(blends, windows.values)[:, windows.valid])
        self._coverage = {width: self._blur(self._valid, width) for width in _WIDTHS}

    def levels(self, labels: Labels, classes: int) -> Doubles:
        """(K, V) each class's level, up to a constant."""
        design = self.blurred([labels == k for k in range(classes)], _WIDTHS[1:2])
        return self.regress(design)[0]

    def blurred(self, planes: list[Array], widths: tuple[float, ...] = _WIDTHS) -> Doubles:
        """(F, N) each of the planes under each blur, less its mean."""
        jobs = [(each, width) for each in planes for width in widths]
        return _centred(
            np.array(in_parallel(lambda job: self._blur(*job) / self._coverage[job[1]], jobs))
        )

    def regress(self, design: Doubles) -> tuple[Doubles, float]:
        """The coefficients (F, V) of least squares, and the sum of squares that they leave."""
        products = design @ self._values.T
        found = np.linalg.pinv(design @ design.T, 1e-9) @ products
        return found, float(np.sum(self._values**2) - np.sum(products * found))

    def _blur(self, planes: Array, width: float) -> Floats:
        from scipy.ndimage import gaussian_filter

        widths = (
            (0, width / self._depth_step, width, width) if planes.ndim == 4 else (0, width, width)
        )
        return np.asarray(gaussian_filter(planes * self._valid, widths, output="f4")[self._valid])


def _best_offset(image: _BlurredLevels, scores: Floats, levels: Doubles, k: int) -> float:
    others = scores.copy()
    others[k] = -np.inf
    rivals, lead = most_probable(others), scores[k] - others.max(axis=0)

    @cache
    def unexplained(offset: float) -> float:
        inside = lead + offset > 0
        planes = [inside]
        if len(levels) > 2:
            planes += list(by_label(levels, np.where(inside, np.uint8(k), rivals)))
        return image.regress(image.blurred(planes))[1]

    if unexplained(0) > _HOPELESS * unexplained(-np.inf):
        return 0.0
    offset, step = 0.0, min(-_STEP, _STEP, key=unexplained)
    while abs(offset) < _FARTHEST and unexplained(offset + step) < unexplained(offset):
        offset += step
    explained = unexplained(-np.inf) - unexplained(offset)
    return offset if unexplained(offset) < _MOST_UNEXPLAINED * explained else 0.0


def _centred(rows: Array) -> Doubles:
    return np.asarray(rows - rows.mean(axis=1, keepdims=True, dtype=np.float64))
