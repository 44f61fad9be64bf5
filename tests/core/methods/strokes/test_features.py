"""The features that strokes teach from, against plain filters."""

import numpy as np
from scipy import ndimage

from peanoseg.core.methods.strokes.features import HALO, LEVELS, features
from peanoseg.core.runtime.blocks import Cutting


def test_levels_are_repeated_binomial_blurs_in_every_block():
    plane = np.random.default_rng(0).standard_normal((150, 200)).astype(np.float32)
    expected = [plane]
    for scale in range(4):
        taps = np.kron([1, 4, 6, 4, 1], np.eye(1 << scale)[0])[: (4 << scale) + 1] / 16
        expected.append(ndimage.convolve1d(ndimage.convolve1d(expected[-1], taps, 0), taps, 1))
    for block in Cutting(70, HALO).blocks(plane.shape):
        found = features(plane[None, *block.window], block.inner)[LEVELS][:5]
        assert np.allclose(found, np.array(expected)[:, *block.core], atol=1e-5)
