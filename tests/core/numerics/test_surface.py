"""The lighting surface against numpy's Legendre series, and neighbour differences by hand."""

import numpy as np
import pytest
from numpy.polynomial.legendre import leggrid2d

from peanoseg.core.numerics.neighbours import differences
from peanoseg.core.numerics.surface import Surface, least_squares, orders, terms


def test_a_surface_is_a_legendre_series_and_least_squares_recovers_it():
    coefficients, frame = np.random.default_rng(0).standard_normal((1, 15)), (30, 50)
    square = np.zeros((5, 5))
    square[*np.transpose(orders(15))] = coefficients
    expected = leggrid2d(*((2 * np.arange(size) + 1) / size - 1 for size in frame), square)
    places = np.ogrid[:30, :50]
    light, basis = Surface(coefficients).at(places, frame), terms(places, frame, 4)
    assert light[0] == pytest.approx(expected, abs=1e-5)
    assert least_squares(basis, basis, light) == pytest.approx(coefficients, abs=1e-3)


def test_differences_skip_runs_with_missing_pixels():
    plane = np.array([[[0, 1, 3, 6, 10], [20, 20, 20, 20, 20]]])
    valid = np.array([[1, 1, 1, 1, 1], [1, 0, 0, 0, 1]], bool)
    assert differences(plane, valid).tolist() == [[[1, 2, 3, 4, 20, 10]]]
    assert differences(plane, valid, (1, 3)).tolist() == [[[2, 3]], [[6, 9]]]
