"""Summits are scikit-image's extended maxima."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.morphology import local_maxima, reconstruction

from peanoseg.core.measures.summits import summits


@pytest.mark.parametrize("shape", [(60, 70), (3, 200), (14, 15, 16)])
@pytest.mark.parametrize("terraced", [False, True])
@pytest.mark.parametrize("order", "CF")
def test_they_are_the_maxima_of_the_reconstruction(shape, terraced, order):
    sides = ndimage.generate_binary_structure(len(shape), 1)
    for seed in range(10):
        hills = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), 1.5)
        hills /= hills.std()
        inside = hills > -0.5
        height = np.array(inside * (3 + (np.round(4 * hills) / 4 if terraced else hills)), "f4")
        expected = local_maxima(reconstruction(height - 0.5, height, footprint=sides), sides)
        found = summits(np.asarray(height, order=order), np.asarray(inside, order=order), 0.5)
        np.testing.assert_array_equal(found, expected & inside)
        assert found.any()
