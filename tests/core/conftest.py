"""Class images and strokes for the tests of the painted models."""

import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture
def blobs():
    def draw(shape=(160, 160), classes=2, seed=0):
        smooth = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), 8)
        return np.digitize(smooth, np.quantile(smooth, np.arange(1, classes) / classes)).astype(
            "u1"
        )

    return draw


@pytest.fixture
def paint():
    def strokes(truth, count=8, seed=0, depth=1):
        """`count` short strokes in each class, kept `depth` pixels from its edges."""
        rng, painted = np.random.default_rng(seed), np.full(truth.shape, 255, np.uint8)
        for k in np.unique(truth):
            inside = ndimage.binary_erosion(truth == k, iterations=depth)
            for *row, column in rng.choice(np.argwhere(inside), count):
                line = (*row, slice(max(column - 12, 0), column + 12))
                painted[line][inside[line]] = k
        return painted

    return strokes
