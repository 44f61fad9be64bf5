"""Placing the edges between two classes so that their blurred labels best reproduce the image.

The network knows neither the blur nor the contrast of an object that is too small to show its
level, so it draws fine detail a little too thin or too thick throughout an image. Where the image
is little more than two levels under a blur, least squares settles it. Over the offset b,

    minimise  Σ (value − a₀ − Σ_s a_s G_s * [log-odds + b > 0])²,

in which the G_s are Gaussians of a few widths, whose blend stands for the unknown blur.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from ...arrays import Floats
from ...numerics.channels import mix
from ...numerics.sampling import Sampler
from ..classifier import window_scores
from .classifiers import TwoClasses

_WINDOW_SIDE, _SAMPLE_PIXELS = 192, 1 << 16
_WIDTHS = (0.5, 1.0, 2.0)
_STEP, _FARTHEST = 0.25, 2.0  # bits
_MOST_UNEXPLAINED = 0.2  # of the variance; with more, texture and uneven contrast would mislead


def with_fitted_offset(classifier: TwoClasses, sampler: Sampler) -> TwoClasses:
    """The classifier with that offset, or as it is unless two blurred levels explain the image."""
    from scipy.ndimage import gaussian_filter

    windows = sampler.windows(_WINDOW_SIDE, _SAMPLE_PIXELS)
    valid, log_odds = windows.valid, window_scores(classifier, windows)[1]
    direction = classifier.views[0].blend.direction
    values = mix(direction[None], windows.values)[0][valid].astype(np.float64)
    values -= values.mean()

    def blurs(planes: Floats) -> Floats:
        return np.array([gaussian_filter(planes, width, axes=(1, 2))[valid] for width in _WIDTHS])

    coverage = blurs(valid.astype(np.float32))

    @cache
    def unexplained(offset: float) -> float:
        labels = (log_odds + offset > 0) & valid
        design = (blurs(labels.astype(np.float32)) / coverage).astype(np.float64)
        design -= design.mean(axis=1, keepdims=True)
        products = design @ values
        return float(values @ values - products @ np.linalg.pinv(design @ design.T) @ products)

    offset, step = 0.0, min(-_STEP, _STEP, key=unexplained)
    while abs(offset) < _FARTHEST and unexplained(offset + step) < unexplained(offset):
        offset += step
    explained = unexplained(offset) < _MOST_UNEXPLAINED * (values @ values)
    return replace(classifier, offset=offset) if explained else classifier
