"""Auto's numerical parts against plain versions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import zoom

from peanoseg.core import draw_classes, segment
from peanoseg.core.context import learning
from peanoseg.core.context.referee import train
from peanoseg.core.context.surroundings import NOISY_BANK, REACH, filter_contests, find_contests
from peanoseg.core.resampling import enlarge, shrink
from peanoseg.core.scene import standardise
from peanoseg.core.smoothing.denoising import Denoiser
from peanoseg.core.source import check_source
from peanoseg.core.work import Work


def test_the_blind_stage_does_not_see_a_pixel_itself():
    rng = np.random.default_rng(0)
    pixels = 1.5 * draw_classes("fish", 96, 96) + rng.standard_normal((96, 96))
    model = segment(pixels).model
    scene = standardise(check_source(pixels, 2, None, None), model.units, Work())

    def seen_by_the_stage(values):
        reading = learning._read(model.classifier.chain, replace(scene, values=values))
        everywhere = find_contests(reading.prior, scene.valid, np.inf)
        return learning._blind_features(reading, everywhere).reshape(96, 96, -1)

    before = seen_by_the_stage(scene.values)
    for row, column in rng.integers(96, size=(10, 2)):
        values = scene.values.copy()
        values[0, row, column] += 2
        change = np.abs(seen_by_the_stage(values) - before).max(axis=2)
        assert change[row, column] < 1e-4 < 0.02 < change.max()


@pytest.mark.parametrize("shape", [(30, 70), (2, 9), (41, 3)])
def test_surroundings_equal_direct_sums(shape):
    rng = np.random.default_rng(1)
    scores, shares = rng.random((2, 4, *shape), np.float32)
    valid = rng.random(shape) < 0.9
    contests = find_contests(scores, valid, 0.2)
    ranks, ranked = np.argsort(-scores, axis=0), np.sort(scores, axis=0)
    close = valid & (ranked[-1] - ranked[-2] < 0.2)
    assert np.array_equal(contests.pixels, np.flatnonzero(close))
    assert np.array_equal([contests.leaders, contests.rivals], ranks[:2, close])

    padded = np.pad(shares * valid, ((0, 0), (REACH, REACH), (REACH, REACH)))
    rows, columns = (np.argwhere(close)[:, None] + NOISY_BANK.offsets + REACH).T
    taps = padded[contests.leaders, rows, columns] - padded[contests.rivals, rows, columns]
    expected = np.add.reduceat(taps.T * NOISY_BANK.weights, NOISY_BANK.starts[:-1], axis=1)
    found = filter_contests(contests, shares, valid, NOISY_BANK, 0)
    assert found == pytest.approx(expected, abs=1e-5)


def test_the_referee_learns_a_prior_from_noisy_evidence_alone():
    rng = np.random.default_rng(2)
    features = np.column_stack([rng.standard_normal((40_000, 2)), np.ones(40_000)]).astype("f4")
    log_odds = 2 * np.abs(features[:, 0]) - features[:, 1] - 1.5
    truth = rng.random(40_000) < 1 / (1 + 2.0**-log_odds)
    evidence = (2 * (2 * truth + rng.standard_normal(40_000)) - 2) / np.log(2)
    referee = train(features, np.zeros(40_000, "f4"), evidence.astype("f4"), rng)
    assert np.abs(referee.corrections(features) - log_odds).mean() < 0.2


def plain_total_variation(image, weight):
    """Projected gradient on the dual problem, run for long."""
    down, across, result = np.zeros_like(image), np.zeros_like(image), image
    for _ in range(3000):
        down[:-1] += np.diff(result, axis=0) / 8
        across[:, :-1] += np.diff(result, axis=1) / 8
        shrinkage = weight / np.maximum(np.hypot(down, across), weight)
        down, across = down * shrinkage, across * shrinkage
        result = image + np.diff(down, axis=0, prepend=0) + np.diff(across, axis=1, prepend=0)
    return result


def test_denoising_equals_a_plain_solver_and_ignores_masked_pixels():
    image = 2 * draw_classes("coast", 40, 50) + np.random.default_rng(3).standard_normal((40, 50))
    padded, valid = np.full((1, 40, 60), 99, np.float32), np.tile(np.arange(60) < 50, (40, 1))
    padded[0, :, :50] = image
    found = Denoiser(0.0, np.array([0.5])).apply(padded, valid, Work())[0, :, :50]
    assert np.abs(found - plain_total_variation(image, 0.5)).mean() < 0.01


def test_shrinking_averages_blocks_and_enlarging_interpolates():
    planes = np.random.default_rng(4).random((2, 12, 20), np.float32)
    small, _ = shrink(planes, np.ones((12, 20), bool), 4)
    assert small == pytest.approx(planes.reshape(2, 3, 4, 5, 4).mean(axis=(2, 4)), abs=1e-6)
    expected = zoom(small, (1, 4, 4), order=1, grid_mode=True, mode="nearest")
    assert enlarge(small, 4, (12, 20)) == pytest.approx(expected, abs=1e-6)
