"""Shrinking and enlarging against plain versions."""

import numpy as np
import pytest
from scipy.ndimage import zoom

from peanoseg.core.numerics.resampling import enlarge, shrink


def test_shrinking_averages_blocks_and_enlarging_interpolates():
    planes = np.random.default_rng(4).random((2, 12, 20), np.float32)
    small, _ = shrink(planes, np.ones((12, 20), bool), 4)
    assert small == pytest.approx(planes.reshape(2, 3, 4, 5, 4).mean(axis=(2, 4)), abs=1e-6)
    expected = zoom(small, (1, 4, 4), order=1, grid_mode=True, mode="nearest")
    assert enlarge(small, 4, (12, 20)) == pytest.approx(expected, abs=1e-6)
