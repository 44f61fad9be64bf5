"""Total-variation denoising against a plain solver."""

import numpy as np

from peanoseg.core import draw_classes
from peanoseg.core.files.stored.format_1.denoising import Denoiser


def plain_total_variation(image, weight):
    """Projected gradient on the dual problem, run for long."""
    down, across, result = np.zeros_like(image), np.zeros_like(image), image
    for _ in range(3000):
        down[:-1] += np.diff(result, axis=0) / 8
        across[:, :-1] += np.diff(result, axis=1) / 8
        shrinkage = weight / np.maximum(np.hypot(down, across), weight)
        down, across = down * shrinkage, across * shrinkage
        result = image + np.diff(down, axis=0, prepend=0) + np.diff(across, axis=1, prepend=0)
    return result


def test_denoising_equals_a_plain_solver_and_ignores_masked_pixels():
    image = 2 * draw_classes("coast", 40, 50) + np.random.default_rng(3).standard_normal((40, 50))
    padded, valid = np.full((1, 40, 60), 99, np.float32), np.tile(np.arange(60) < 50, (40, 1))
    padded[0, :, :50] = image
    found = Denoiser(0.0, np.array([0.5])).apply(padded, valid)[0, :, :50]
    assert np.abs(found - plain_total_variation(image, 0.5)).mean() < 0.01
