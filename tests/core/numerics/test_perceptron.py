"""The small network against plain arithmetic, and what it can learn."""

import numpy as np
import pytest

from peanoseg.core.numerics.perceptron import Perceptron, Schedule, train


@pytest.mark.parametrize("rectified", [False, True])
@pytest.mark.parametrize("count", [0, 1, 64, 201])
def test_log_odds_equal_plain_arithmetic(count, rectified):
    rng = np.random.default_rng(0)
    hidden, output, linear, inputs = (
        rng.standard_normal(shape, "f4") for shape in ((6, 7), (7, 3), (6, 3), (5, count))
    )
    padded = np.vstack([inputs, np.ones(count)])
    sums = hidden.T @ padded
    active = np.maximum(sums, 0) if rectified else sums / (1 + np.abs(sums))
    found = Perceptron(hidden, output, linear, rectified).log_odds(inputs)
    assert found == pytest.approx(output.T @ active + linear.T @ padded, abs=1e-4)


def test_it_learns_a_prior_from_noisy_evidence_alone():
    rng = np.random.default_rng(2)
    inputs = rng.standard_normal((40_000, 2)).T.astype("f4")
    log_odds = 2 * np.abs(inputs[0]) - inputs[1] - 1.5
    truth = rng.random(40_000) < 1 / (1 + 2.0**-log_odds)
    likelihoods = np.exp(-((2 * truth + rng.standard_normal(40_000) - [[0], [2]]) ** 2) / 2)
    schedule = Schedule(64, False, 3000, 16, 0.01, 0)
    network = train(inputs, np.zeros((1, 40_000)), likelihoods, schedule, rng)
    assert np.abs(network.log_odds(inputs)[0] - log_odds).mean() < 0.2


def test_it_learns_classes_that_no_line_parts():
    rng = np.random.default_rng(3)
    inputs = rng.standard_normal((2, 8000), "f4")
    rings = np.digitize(np.hypot(*inputs), [0.8, 1.6])
    schedule = Schedule(32, True, 1000, 8, 0.03, 1e-5)
    network = train(inputs, np.zeros((2, 8000)), np.eye(3)[rings].T, schedule, rng)
    found = np.vstack([np.zeros(8000), network.log_odds(inputs)]).argmax(axis=0)
    assert np.mean(found != rings) < 0.02
