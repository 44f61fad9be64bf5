"""EM recovers what made the data, and says truly how it ended."""

import numpy as np
import pytest

from peanoseg.core import draw_classes, sample_set, segment

RNG = np.random.default_rng(0)
SIGNAL_TRUTH = np.cumsum(RNG.random(40_000) < 0.03) % 2
SIGNAL = 100 + 10 * (2 * SIGNAL_TRUTH + RNG.standard_normal(40_000))
TRUTH = draw_classes("fish", 128, 128)
WHITE = RNG.standard_normal(TRUTH.shape)


def error(pixels, **options):
    return np.mean(segment(pixels, **options).labels != TRUTH)


def test_the_hmc_recovers_its_parameters_in_stored_units():
    result = segment(SIGNAL, model="hmc")
    assert result.model.transition_matrices["Classes"] == pytest.approx(
        np.array([[0.97, 0.03], [0.03, 0.97]]), abs=0.005
    )
    values = np.linspace(40, 180, 1401)
    densities = result.model.class_densities(values)
    assert densities.sum(axis=1) / 10 == pytest.approx(1, abs=1e-3)
    assert densities @ values / 10 == pytest.approx([100, 120], abs=0.3)
    assert result.auxiliary is None
    assert result.labels.shape == SIGNAL.shape


def test_the_likelihood_and_bic_are_in_stored_units():
    result, doubled = (segment(scale * SIGNAL, model="hmc") for scale in (1, 2))
    assert result.log_likelihood - doubled.log_likelihood == pytest.approx(40_000 * np.log(2))
    parameters = 2 + 2 + 1 + 1  # transitions, means, variance, outliers
    assert result.bic == pytest.approx(parameters * np.log(40_000) - 2 * result.log_likelihood)


def test_the_stop_reason_is_true():
    assert segment(SIGNAL, model="hmc").stop_reason == "converged"
    result = segment(2 * TRUTH + WHITE, model="shmc", regimes=3, max_iterations=40, tolerance=0)
    assert (result.stop_reason, result.iterations) == ("iteration limit", 40)
    assert np.diff(result.model.record.history[2:]).min() > -1e-5


def test_the_shmc_finds_the_regimes_of_set_a_from_calm_to_restless():
    drawn = [sample_set("A", seed) for seed in range(5)]
    result = segment(np.concatenate([each.pixels for each in drawn]), model="shmc")
    assert len(result.model.auxiliary_names) == 3
    stays = np.concatenate([each.delta for each in drawn])
    assert np.mean(np.isclose(np.array([0.99, 0.5, 0.01])[result.auxiliary], stays)) > 0.9


def test_the_hemc_weakens_where_classes_change_often():
    drawn = sample_set("B.2", 0)
    result = segment(drawn.pixels, model="hemc")
    assert np.corrcoef(result.weakening, drawn.delta)[0, 1] < -0.4
    assert result.auxiliary.max() == 2


@pytest.mark.parametrize("model", ["hmc", "shmc", "hemc", "shemc"])
def test_each_option_helps_where_it_is_meant_to(model):
    unequal = np.where(TRUTH, 0.7 + 2.5 * WHITE, WHITE)
    speckled = (1 + 2 * TRUTH) * np.random.default_rng(1).gamma(2, 0.5, TRUTH.shape)
    sloping = 2 * TRUTH + WHITE + np.linspace(-2, 2, 128)
    hot = np.where(np.random.default_rng(2).random(TRUTH.shape) < 0.01, 40, 2 * TRUTH + WHITE)
    for pixels, worse, better in (
        (unequal, {}, {"noise": "per-class"}),
        (speckled, {}, {"noise": "speckle"}),
        (sloping, {}, {"lighting": True}),
        (hot, {"outliers": False}, {}),
        (2 * TRUTH + WHITE, {}, {"scans": 8}),
    ):
        assert error(pixels, model=model, **better) < 0.9 * error(pixels, model=model, **worse)


def test_channels_order_the_classes_by_their_average():
    pixels = np.dstack([WHITE - 3.0 * TRUTH, 10 * WHITE.T + 20 * TRUTH])
    assert error(pixels, model="hmc") < 0.05


@pytest.mark.parametrize("model", ["shmc", "shemc"])
@pytest.mark.parametrize("seed", range(4))
def test_regimes_run_from_the_calmest_to_the_busiest(model, seed):
    drawn = sample_set("B.1", seed)
    result = segment(drawn.pixels, model=model, regimes=2)
    busy = result.auxiliary >= len(result.model.auxiliary_names) // 2
    assert drawn.delta[busy].mean() < drawn.delta[~busy].mean()
