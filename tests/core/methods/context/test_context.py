"""The learned context's parts against plain versions."""

from dataclasses import replace

import numpy as np
import pytest

from peanoseg.core import draw_classes, segment
from peanoseg.core.methods.context import learning
from peanoseg.core.methods.context.surroundings import (
    banks_for,
    filter_doubts,
    find_doubts,
)
from peanoseg.core.runtime.scene import Scene
from peanoseg.core.runtime.source import check_source


def test_the_blind_stage_does_not_see_a_pixel_itself():
    rng = np.random.default_rng(0)
    pixels = 1.5 * draw_classes("fish", 96, 96) + rng.standard_normal((96, 96))
    model = segment(pixels).model
    scene = Scene.read(check_source(pixels, 2), model.units, np.s_[0, :, :])

    def seen_by_the_stage(values):
        block = learning._chain_scores(model.classifier.chain, None, replace(scene, values=values))
        everywhere = find_doubts(block.prior, scene.valid, np.inf)
        return learning._blind_spot_features(block)(everywhere).T.reshape(96, 96, -1)

    before = seen_by_the_stage(scene.values)
    for row, column in rng.integers(96, size=(10, 2)):
        values = scene.values.copy()
        values[0, row, column] += 2
        change = np.abs(seen_by_the_stage(values) - before).max(axis=2)
        assert change[row, column] < 1e-4 < 0.02 < change.max()


@pytest.mark.parametrize(
    ("shape", "step"),
    [((30, 70), None), ((2, 9), None), ((41, 3), None), ((9, 8, 20), 1), ((1, 3, 4), 5)],
)
def test_surroundings_equal_direct_sums(shape, step):
    bank = banks_for(step).noisy
    rng = np.random.default_rng(1)
    scores, shares = rng.random((2, 4, *shape), np.float32)
    valid = rng.random(shape) < 0.9
    doubts = find_doubts(scores, valid, 0.2)
    ranks, ranked = np.argsort(-scores, axis=0), np.sort(scores, axis=0)
    close = valid & (ranked[-1] - ranked[-2] < 0.2)
    assert np.array_equal(doubts.pixels, np.flatnonzero(close))
    assert np.array_equal([doubts.firsts, doubts.seconds], ranks[:2, close])

    padded = np.pad(shares * valid, [(0, 0), *[(10, 10)] * len(shape)])
    places = (np.argwhere(close)[:, None] + bank.offsets + 10).T
    taps = padded[doubts.firsts, *places] - padded[doubts.seconds, *places]
    expected = np.add.reduceat(taps.T * bank.weights, bank.starts[:-1], axis=1)
    found = filter_doubts(doubts, shares, valid, bank, 0)
    assert found == pytest.approx(expected.T, abs=1e-5)
