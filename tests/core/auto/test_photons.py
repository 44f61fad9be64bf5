"""Where most pixels hold no signal, the classes are regions, not the pixels that happen to."""

import math

import numpy as np
import pytest
from skimage.morphology import skeletonize
from soft_images import photograph, regions

from peanoseg.core import segment
from peanoseg.core.numerics.photons import count_rate
from peanoseg.core.numerics.sampling import Sampler
from peanoseg.core.runtime.source import check_source

TRUTH = regions((192, 192), (0.7, 0.3), size=8).astype(int)
FINE_LINES = skeletonize(regions(TRUTH.shape, size=2)) * TRUTH


def counts(rates):
    return np.random.default_rng(0).poisson(rates)


def rate_of(pixels):
    source = check_source(pixels, 2, None, None, None, None)
    return count_rate(Sampler([source], None).windows(256, None))


@pytest.mark.parametrize("rate", [0.05, 0.5, 4])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (7, 100), (-1, 255)])
def test_the_rate_of_counts_is_found_in_any_units(rate, gain, offset):
    pixels = gain * counts(np.full(TRUTH.shape, rate)) + offset
    assert rate_of(pixels) == pytest.approx(rate, rel=0.25)


def test_bright_objects_on_a_ground_without_counts_have_their_own_rate():
    assert rate_of(counts(3 * TRUTH)) == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(
    "pixels", [photograph(TRUTH), FINE_LINES, FINE_LINES * (1 + regions(TRUTH.shape, seed=1))]
)
def test_photographs_and_drawings_are_not_counts(pixels):
    assert rate_of(pixels) == math.inf


@pytest.mark.parametrize(
    ("ground", "phase", "most"),
    [(0.01, 0.12, 0.1), (0, 0.3, 0.04), (0.05, 0.5, 0.04), (0, 1, 0.02)],
)
def test_regions_are_found_from_less_than_a_photon_a_pixel(ground, phase, most):
    assert np.mean(segment(counts(np.where(TRUTH, phase, ground))).labels != TRUTH) < most


@pytest.mark.parametrize(
    ("rate", "shape"),
    [(0.04, (64, 64)), (0.04, (128, 128)), (0.003, (512, 512)), (0.04, (30_000,))],
)
def test_small_or_very_sparse_dark_data_holds_one_class(rate, shape):
    assert not segment(counts(np.full(shape, rate))).labels.any()


def test_a_hot_pixel_does_not_hide_that_a_dark_frame_is_counts():
    pixels = counts(np.full(TRUTH.shape, 0.1))
    pixels[50, 60] = 4000
    assert not segment(pixels).labels.any()


@pytest.mark.parametrize(("ground", "spot"), [(0.05, 30), (0.5, 30), (2, 30), (10, 70)])
def test_a_few_bright_spots_are_found_and_not_the_tail_of_the_counts(ground, spot):
    spots = np.zeros(TRUTH.shape, bool)
    spots[30:33, 40:43] = spots[120:124, 150:154] = spots[160:163, 20:23] = True
    assert np.sum(segment(counts(ground + spot * spots)).labels != spots) < 0.7 * spots.sum()


def test_three_phases_are_found_from_sparse_maps_of_their_elements():
    truth = regions(TRUTH.shape, (0.4, 0.3, 0.3), size=14)
    maps = counts(0.03 + np.eye(3)[truth] * (0.3, 0.45, 0.6))
    assert np.mean(segment(maps, 3).labels != truth) < 0.06


def test_a_volume_of_sparse_counts_is_read_as_regions():
    truth = regions((32, 80, 80), size=5)
    assert np.mean(segment(counts(0.03 + 0.3 * truth), axes="ZYX").labels != truth) < 0.08


NOISES = {
    "amplified photons": lambda rng: rng.normal(rng.gamma(counts(0.05 + 0.4 * TRUTH), 50), 5),
    "mostly clipped": lambda rng: rng.normal(12 * TRUTH - 15, 10).clip(0),
    "coarsely rounded": lambda rng: np.rint(rng.normal(0.3 * TRUTH, 0.35)),
    "one bit": lambda rng: rng.random(TRUTH.shape) < 0.03 + 0.3 * TRUTH,
    "long tail": lambda rng: rng.lognormal(0.7 * TRUTH) - 3,
}


@pytest.mark.parametrize("name", NOISES)
def test_classes_do_not_mimic_the_shape_of_the_noise(name):
    pixels = NOISES[name](np.random.default_rng(1))
    assert np.mean(segment(pixels, noise="shared").labels != TRUTH) > 0.15
    assert np.mean(segment(pixels).labels != TRUTH) < 0.07


@pytest.mark.parametrize("noise", [0, 0.2])
def test_lines_of_one_pixel_are_not_taken_for_noise(noise):
    pixels = np.random.default_rng(0).normal(FINE_LINES, noise)
    assert np.sum(segment(pixels).labels != FINE_LINES) <= noise / 2 * FINE_LINES.sum()
