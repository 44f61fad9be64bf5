"""Auto takes the right route for each kind of noise, and beats the named models there."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, gaussian_laplace
from soft_images import regions

from peanoseg.core import add_noise, draw_classes, fit, read_image, sample_set, segment
from peanoseg.resources import SAMPLES

TRUTH = draw_classes("fish", 192, 224)
RNG = np.random.default_rng(0)
WHITE = RNG.standard_normal(TRUTH.shape)
ROWS, COLUMNS = np.mgrid[-1:1:192j, -1:1:224j]


def error(result, truth=TRUTH):
    return np.mean(result.labels != truth)


@pytest.mark.parametrize(
    ("pixels", "words"),
    [
        (2 * TRUTH + WHITE, "one noise level, 8 scans, context"),
        (np.where(TRUTH, 0.7 + 2.5 * WHITE, WHITE), "a noise level per class"),
        ((1 + 2 * TRUTH) * RNG.gamma(2, 0.5, TRUTH.shape), "speckle"),
        (np.where(RNG.random(TRUTH.shape) < 0.01, 40, 2 * TRUTH + WHITE), "stray pixels"),
        (2 * TRUTH + WHITE + 2 * COLUMNS - 2 * ROWS**2, "lighting corrected, 8 scans"),
        (np.dstack([TRUTH + WHITE, WHITE + RNG.standard_normal(TRUTH.shape) / 2]), "context"),
    ],
    ids=["white", "variances", "speckle", "hot pixels", "light", "two channels"],
)
def test_white_noise_of_each_law_gets_the_learned_context(pixels, words):
    result = segment(pixels)
    assert words in result.model.description
    assert error(result) < 0.7 * error(segment(pixels, model="shmc", noise="auto"))
    assert set(np.unique(result.auxiliary)) == set(range(len(result.model.auxiliary_names)))


def test_correlated_noise_gets_the_field_and_the_pairwise_chain_copes_too():
    truth = draw_classes("coast", 160, 160)
    pixels = add_noise(truth, "correlated", 0.5, 1, reach=8)
    result, plain = segment(pixels), error(segment(pixels, model="hmc"), truth)
    assert "correlated" in result.model.description
    assert result.auxiliary is None
    assert error(result, truth) < 0.2 * plain
    assert error(segment(pixels, model="pmc"), truth) < 0.6 * plain


def test_a_shadow_over_soft_ink_is_taken_off():
    ink = gaussian_filter(RNG.standard_normal(TRUTH.shape), 2) > 0.12
    page = (1 - 0.6 * gaussian_filter(ink * 1.0, 0.8)) * (0.65 + 0.35 * np.tanh(3 * COLUMNS))
    pixels = page + 0.01 * WHITE
    result = segment(pixels)
    assert "network" in result.model.description
    assert error(result, ~ink) < 0.05 < 0.25 < error(segment(pixels, model="shmc"), ~ink)


def test_large_shapes_show_through_coarse_grain():
    truth = (ROWS + 0.3 * np.sin(4 * COLUMNS) > 0).astype(int)
    grain = gaussian_filter(WHITE, 1.2)
    pixels = gaussian_filter(truth * 1.0, 2) + grain / grain.std()
    result = segment(pixels)
    assert "network" in result.model.description
    assert error(result, truth) < 0.04


def test_a_rare_faint_class_is_found_where_the_chain_would_only_cut_the_noise():
    truth = regions((192, 192), (0.95, 0.05), seed=1, size=8)
    pixels = np.random.default_rng(0).normal(truth, 2)
    assert error(segment(pixels, noise="shared"), truth) > 0.15
    assert error(segment(pixels), truth) < 0.03


def test_faint_texture_under_heavy_noise_is_not_cut_into_classes():
    truth, rng = regions((192, 192), (0.7, 0.3), seed=10, size=8), np.random.default_rng(0)
    texture = gaussian_filter(rng.standard_normal(truth.shape), 12)
    pixels = rng.normal(truth + 0.4 * texture / texture.std(), 1.5)
    assert error(segment(pixels, noise="shared"), truth) > 0.2
    assert error(segment(pixels), truth) < 0.1


def test_a_chain_that_misfits_blurred_shot_noise_loses_with_more_classes_too():
    truth = np.array([2, 0, 3, 1])[regions((192, 192), [0.25] * 4, seed=2, size=12)]
    pixels = np.random.default_rng(1).poisson(1 + 4 * gaussian_filter(truth * 1.0, 0.8))
    assert error(segment(pixels, 4), truth) < 0.7 * error(
        segment(pixels, 4, noise="speckle"), truth
    )


@pytest.mark.parametrize(
    ("noise", "most"),
    [
        (0.3 * WHITE + 0.8 * (np.arange(192) % 2)[:, None], 0.015),
        (1.5 * gaussian_laplace(WHITE, 0.7), 0.05),
    ],
    ids=["interlaced", "high-pass"],
)
def test_noise_whose_correlations_cancel_is_not_taken_for_white(noise, most):
    truth = regions(TRUTH.shape, (0.7, 0.3), size=7)
    pixels = gaussian_filter(truth * 1.0, 0.6) + noise
    assert error(segment(pixels), truth) < most


def test_the_chain_keeps_stripes_that_the_network_takes_for_one_patch():
    truth = (np.arange(224) % 6 < 3) & (np.hypot(ROWS, COLUMNS) < 0.8)
    assert error(segment(truth + WHITE), truth) < 0.06


def test_probabilities_are_honest():
    right = []
    for name in ("fish", "shell", "coast", "maze"):
        truth = draw_classes(name, *TRUTH.shape)
        result = segment(1.5 * truth + WHITE)
        about_ninety = np.abs(result.probabilities.max(axis=2) - 0.9) < 0.04
        right.extend((result.labels == truth)[about_ninety])
    assert 0.85 < np.mean(right) < 0.95


def test_tiles_leave_no_seams():
    truth = np.tile(TRUTH, (4, 4))
    result = segment(2 * truth + np.random.default_rng(1).standard_normal(truth.shape))
    assert error(result, truth) < 1.1 * error(segment(2 * TRUTH + WHITE))


@pytest.mark.parametrize(("name", "classes"), [("A", 2), ("B.1", 2), ("B.2", 2), ("B.3", 3)])
def test_signals_get_about_the_best_named_model(name, classes):
    draws = [sample_set(name, seed) for seed in range(4)]
    auto, *named = (
        np.mean([error(segment(d.pixels, classes, model=model), d.truth) for d in draws])
        for model in ("auto", "hmc", "shmc", "hemc")
    )
    assert auto < min(named) + 0.01


def spots(side, count):
    truth = np.zeros((side, side), int)
    for row, column in np.random.default_rng(count).integers(side - 8, size=(count, 2)):
        truth[row : row + 8, column : column + 8] = 1
    return truth


@pytest.mark.parametrize(("count", "contrast", "grain"), [(10, 15, 1), (1, 15, 0), (30, 8, 1)])
def test_a_few_bright_spots_are_found(count, contrast, grain):
    truth = spots(512, count)
    noise = gaussian_filter(np.random.default_rng(0).standard_normal(truth.shape), grain)
    result = segment(contrast * gaussian_filter(truth * 1.0, 1) + noise / noise.std())
    assert error(result, truth) < 0.6 * truth.mean()


def test_a_blank_area_under_strong_light_stays_blank():
    truth = (gaussian_filter(RNG.standard_normal((256, 256)), 3) > 0.02).astype(int)
    truth[:, :110] = 0
    light = np.linspace(0, 3, 256)[:, None]
    noise = gaussian_filter(RNG.standard_normal(truth.shape), 1)
    assert error(segment(gaussian_filter(truth * 1.0, 1) + light + noise / 3), truth) < 0.04


def test_an_offset_does_not_change_what_the_network_finds():
    pixels = read_image(SAMPLES["retina"].image).pixels
    labels = [segment(pixels + offset).labels for offset in (0.0, -128.0, 1000.0)]
    assert np.mean(np.ptp(labels, axis=0)) < 1e-3


@pytest.mark.parametrize("kind", ["white", "correlated"])
def test_each_plane_of_a_stack_has_the_same_light(kind):
    truth = draw_classes("coast", 160, 160)
    light = 1.5 * np.linspace(-1, 1, 160)[:, None]
    planes = [add_noise(truth, kind, 0.4, seed) + light for seed in range(4)]
    model = fit(planes)
    assert max(error(model.apply(plane), truth) for plane in planes) < 0.02


def test_signals_are_fitted_end_to_end():
    draws = [sample_set("B.2", seed) for seed in range(4)]
    model = fit([each.pixels for each in draws])
    assert np.mean([error(model.apply(each.pixels), each.truth) for each in draws]) < 0.125


def test_the_u_map_survives_strokes_that_overrule_the_chain():
    first = segment(2 * TRUTH + WHITE)
    scribbles = np.full(TRUTH.shape, 255)
    scribbles[2:4, 2:4] = 1 - first.labels[2, 2]
    result = segment(2 * TRUTH + WHITE, scribbles=scribbles)
    assert result.labels[2, 2] != first.labels[2, 2]
    assert np.mean(result.auxiliary == first.auxiliary) > 0.99


@pytest.mark.parametrize("classes", [5, 8, 12])
@pytest.mark.parametrize("channels", [1, 3])
def test_many_close_levels_that_the_histogram_parts_are_all_found(classes, channels):
    rng = np.random.default_rng(classes)
    field = gaussian_filter(rng.standard_normal((192, 192)), 5)
    truth = np.digitize(field, np.quantile(field, np.arange(1, classes) / classes))
    grain = gaussian_filter(rng.standard_normal((*truth.shape, channels)), (0.7, 0.7, 0))
    pixels = gaussian_filter(truth * 1.0, 0.7)[..., None] + 0.1 * grain
    assert error(segment(pixels, classes, axes="YXC"), truth) < 0.01
