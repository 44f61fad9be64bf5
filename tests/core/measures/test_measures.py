"""Measures against slow, obvious references."""

from itertools import permutations

import numpy as np
import pytest

from peanoseg.core import (
    InputError,
    PixelSize,
    class_areas,
    class_counts,
    class_means,
    compare,
    error_rate,
    uncertainty,
)


@pytest.mark.parametrize("seed", range(20))
def test_the_error_is_the_least_over_all_pairings(seed):
    random = np.random.default_rng(seed)
    labels = random.choice([*range(random.integers(2, 5)), 255], (9, 11))
    truth = random.choice([*range(random.integers(1, 6)), 255], (9, 11))
    both = (labels != 255) & (truth != 255)
    least = min(np.mean(np.array(p)[truth[both]] != labels[both]) for p in permutations(range(5)))
    agreement = compare(labels, truth)
    assert agreement.error_rate == pytest.approx(least)
    assert np.mean(agreement.pairing[truth][both] != labels[both]) == pytest.approx(least)
    assert agreement.confusion.sum() == both.sum()


def test_a_white_mask_of_dark_objects():
    agreement = compare([0, 0, 0, 1, 1, 1, 1], [1, 1, 1, 1, 0, 0, 0], classes=3)
    assert agreement.confusion.tolist() == [[3, 1, 0], [0, 3, 0], [0, 0, 0]]
    np.testing.assert_allclose(agreement.dice, [6 / 7, 6 / 7, np.nan])
    assert agreement.mean_dice == pytest.approx(6 / 7)


def test_a_tie_keeps_the_numbers():
    assert compare([0, 1, 0, 1], [1, 1, 0, 0]).pairing[:2].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("truth", "message"),
    [([0], r"\(2,\), got \(1,\)"), ([255, 255], "none of the pixels"), ([0.5, 1], "whole numbers")],
)
def test_an_unusable_truth(truth, message):
    with pytest.raises(InputError, match=message):
        error_rate([0, 1], truth)


@pytest.mark.parametrize("shape", [(700, 500), (300_000,)])
def test_class_figures_skip_missing_data(shape):
    random = np.random.default_rng(0)
    labels = random.choice(np.uint8([0, 2, 255]), shape)
    pixels = random.random((*shape, 2), np.float32)
    pixels[labels == 255] = np.nan
    counts = [np.sum(labels == k) for k in range(3)]
    assert class_counts(labels, 3).tolist() == counts
    np.testing.assert_allclose(class_areas(labels, 3, PixelSize(2, 3, "m")), np.multiply(counts, 6))
    first, last = (pixels[labels == k].mean(axis=0, dtype=float) for k in (0, 2))
    np.testing.assert_allclose(class_means(labels, 3, pixels), [first, [np.nan] * 2, last])


def test_uncertainty_is_the_chance_of_a_wrong_label():
    probabilities = np.float32([[[0.7, 0.2, 0.1], [0, 1, 0], [1 / 3] * 3]])
    doubt = uncertainty(probabilities, np.uint8([[0, 1, 255]]))
    np.testing.assert_allclose(doubt, [[0.3, 0, 0]], atol=1e-6)
