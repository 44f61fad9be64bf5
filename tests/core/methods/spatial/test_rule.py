"""The plug-in rule against worked values, Monte Carlo and the published table."""

import numpy as np
import pytest
from scipy import stats

from peanoseg.core import (
    FieldParameters,
    InputError,
    NormalInverseGamma,
    SpatialRule,
    risk_ratios,
    risk_table,
)

RING = [(0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0), (0, 1)]
EVEN, UNEVEN = [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 0, 1, 1, 1]
TRAINING = [1.2, 0.4, 0.9, -0.1, 0.6, -0.8, -0.3, 0.2]
TRUTH = FieldParameters((0.5, -0.5), 1)


def near(expected):
    return pytest.approx(expected, abs=1e-5)


def test_kriging_weights_of_the_eight_neighbours():
    rule = SpatialRule(RING, EVEN, (1, 1), 3)
    assert rule.kriging_weights == near([0.016737, 0.245019] * 4)
    assert rule.unexplained == near(0.255961)


@pytest.mark.parametrize(("labels", "risk"), [(EVEN, 0.161506), (UNEVEN, 0.153684)])
def test_bayes_risk(labels, risk):
    assert SpatialRule(RING, labels, (1, 1), 3).bayes_risk(TRUTH) == near(risk)


@pytest.mark.parametrize(
    ("prior", "expected"),
    [
        (None, [0.818160, -0.193925, 0.761728, 1.367079, 0.153820, 0.122982]),
        (
            NormalInverseGamma((0.5, -0.5), np.eye(2), 2, 1),
            [0.653459, -0.373725, 0.665784, 1.457787, 0.154364, 0.107919],
        ),
    ],
)
def test_worked_example(prior, expected):
    rule = SpatialRule(RING, UNEVEN, (1, 1), 3)
    estimated = rule.estimate(TRAINING, prior)
    assert [
        *estimated.coefficients,
        estimated.variance,
        rule.discriminant(0.1, TRAINING, estimated),
        rule.actual_risk(TRAINING, estimated, TRUTH),
        rule.self_estimated_risk(TRAINING, estimated, TRUTH),
    ] == near(expected)


@pytest.mark.parametrize("seed", range(12))
def test_closed_form_risks_match_monte_carlo(seed):
    rng = np.random.default_rng(seed)
    places, labels = rng.uniform(0, 5, (13, 2)), np.arange(12) % 2
    regressors = np.column_stack([np.ones(13), places[:, 0]])
    reach, first, losses = rng.uniform(0.3, 4), rng.uniform(0.2, 0.8), rng.uniform(1, 3, (2, 2))
    np.fill_diagonal(losses, rng.uniform(0, 0.5, 2))
    rule = SpatialRule(
        places[:-1], labels, places[-1], reach,
        regressors=regressors, priors=(first, 1 - first), losses=losses,
    )  # fmt: skip
    coefficients, variance = rng.normal(0, 0.4, (2, 2)), rng.uniform(0.5, 2)
    truth = FieldParameters(coefficients.ravel(), variance)
    training = rule.simulate(truth, 1, seed)[0]

    # The target's law given the training values, from the joint precision matrix.
    covariance = variance * np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / reach)
    precision = np.linalg.inv(covariance)[-1]
    noise = training - (regressors[:-1] * coefficients[labels]).sum(axis=1)
    classes = (rng.random(100_000) > first).astype(int)
    values = coefficients[classes] @ regressors[-1] + rng.normal(
        -precision[:-1] @ noise / precision[-1], precision[-1] ** -0.5, len(classes)
    )

    estimated = rule.estimate(training, NormalInverseGamma() if seed % 2 else None)
    for used, risk in (
        (truth, rule.bayes_risk(truth)),
        (estimated, rule.actual_risk(training, estimated, truth)),
    ):
        chosen = rule.classify(values, training, used)
        assert (chosen == (rule.discriminant(values, training, used) < 0)).all()
        paid = losses[classes, chosen]
        assert abs(paid.mean() - risk) < 4 * stats.sem(paid)


def test_maximum_likelihood_is_unbiased():
    rule = SpatialRule(RING, UNEVEN, (1, 1), 3)
    estimated = rule.estimate(rule.simulate(FieldParameters((3, -1), 2), 50_000))
    assert estimated.coefficients.mean(axis=0) == pytest.approx([3, -1], abs=0.02)
    assert estimated.variance.mean() == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize(("labels", "risk"), [(EVEN, 0.5), (UNEVEN, 3 / 8), (UNEVEN[::-1], 3 / 8)])
def test_priors_alone_decide_between_equal_estimated_means(labels, risk):
    rule = SpatialRule(RING, labels, (1, 1), 3)
    assert rule.actual_risk(TRAINING, FieldParameters((1, 1), 1), TRUTH) == near(risk)


def test_three_classes_under_independent_noise():
    labels, losses = [0, 0, 0, 0, 1, 1, 2, 2], [[0, 1, 1], [1, 0, 1], [50, 50, 0]]
    rule = SpatialRule(RING, labels, (1, 1), 0, losses=losses)
    parameters = FieldParameters((0, 1, 2), 1)
    weights = stats.norm.pdf(0.2, [0, 1, 2]) * [4, 2, 2]
    assert rule.posterior(0.2, TRAINING, parameters) == near(weights / weights.sum())
    assert rule.classify(0.2, TRAINING, parameters) == 2
    with pytest.raises(InputError, match="two classes"):
        rule.bayes_risk(parameters)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"labels": [0] * 8}, "labels"),
        ({"sites": RING[:7]}, "sites"),
        ({"target": (0, 0)}, "differ"),
        ({"reach": -1}, "reach"),
        ({"reach": None}, "reach"),
        ({"reach": 1e18}, "reach"),
        ({"priors": (0.5, 0.6)}, "priors"),
        ({"losses": np.eye(2)}, "losses"),
        ({"regressors": np.ones((8, 1))}, "regressors"),
        ({"regressors": np.ones((9, 2))}, "maximum likelihood"),
    ],
)
def test_bad_arguments_are_named(change, named):
    arguments = {"sites": RING, "labels": EVEN, "target": (1, 1), "reach": 3} | change
    with pytest.raises(InputError, match=named):
        SpatialRule(**arguments).estimate(TRAINING)


def test_values_and_priors_that_would_give_nonsense_are_refused():
    rule = SpatialRule(RING, EVEN, (1, 1), 3)
    for named, call in {
        "value": lambda: rule.classify(np.nan, TRAINING, TRUTH),
        "variance": lambda: rule.simulate(TRUTH._replace(variance=np.ones(8)), 3),
        "spread": lambda: NormalInverseGamma(spread=[[1, 50], [0, 1]]),
        "mean": lambda: NormalInverseGamma(mean=[0, np.nan]),
    }.items():
        with pytest.raises(InputError, match=named):
            call()


@pytest.mark.parametrize("seed", range(3))
def test_table_matches_the_paper(seed):
    rows = risk_table(seed)
    assert len(rows) == 32
    assert max(abs(row.self_estimated - row.paper) for row in rows) < 0.007
    ratios = risk_ratios(rows)
    assert len(ratios) == 16
    assert all(ours > 1 and abs(ours - paper) < 0.12 for ours, paper in ratios.values())
