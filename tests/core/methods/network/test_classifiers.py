"""The network's maps become scores as the plain formulas say."""

import numpy as np
import pytest
from scipy.special import expit, log_expit
from scipy.stats import laplace

from peanoseg.core.methods.network.classifiers import by_owner, level_scores, mixed_log_odds
from peanoseg.core.methods.network.levels import expected_error


@pytest.mark.parametrize("shape", [(50,), (7, 9)])
@pytest.mark.parametrize("shares", [[1.0], [0.5, 0.5], [0.7, 0, 0.1, 0.05, 0.15, 0]])
def test_mixed_log_odds_are_those_of_the_mean_probability(shares, shape):
    maps = np.random.default_rng(0).uniform(-25, 25, (len(shares), *shape)).astype(np.float32)
    bright, dark = (np.tensordot(shares, expit(sign * maps.astype(float)), 1) for sign in (1, -1))
    found = mixed_log_odds(np.array(shares), maps)
    np.testing.assert_allclose(found, np.log2(bright / dark)[None], atol=1e-4)


@pytest.mark.parametrize("shape", [(50,), (7, 9)])
def test_level_scores_are_the_log_density_of_the_likelier_laplace_law(shape):
    maps = np.random.default_rng(0).uniform(-3, 3, (5, *shape)).astype(np.float32)
    levels = np.array([-1.5, 0.0, 0.2, 4.0])
    first, second, odds, *logs = maps.astype(float)
    spreads = np.exp(logs) / 4 + 0.02
    expected = [
        np.maximum(
            log_expit(-odds) + laplace.logpdf(level, first, spreads[0]),
            log_expit(odds) + laplace.logpdf(level, second, spreads[1]),
        )
        for level in levels
    ]
    # The scores leave out the law's factor of a half, which is one bit for every level.
    found = level_scores(levels, maps) - 1
    np.testing.assert_allclose(found, np.divide(expected, np.log(2)), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("extreme", [-1e4, 1e4])
def test_extreme_maps_give_finite_scores(extreme):
    maps = np.full((5, 3), extreme, np.float32)
    odds = mixed_log_odds(np.full(5, 0.2), maps)
    assert np.isfinite(odds).all()
    assert (odds * np.sign(extreme) > 20).all()
    assert np.isfinite(level_scores(np.array([-1.0, 1.0]), maps)).all()


def test_a_class_with_several_levels_scores_as_its_best():
    scores = np.float32([[1, 8], [5, 2], [3, 4]])
    assert by_owner(scores, (1, 0, 1)).tolist() == [[5, 2], [3, 8]]


def test_the_expected_error_is_the_dice_distance_to_the_likeliest_labels():
    assert expected_error(np.float32([[0.8, 0.2], [0.2, 0.8]])) == pytest.approx(0.205, abs=1e-4)
    assert 0 < expected_error(np.eye(2, dtype=np.float32)) < 0.01
