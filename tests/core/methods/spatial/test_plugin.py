"""The plug-in model against the public rule, pixel by pixel, and its estimates."""

import numpy as np
import pytest

from peanoseg.core import FieldParameters, InputError, SpatialRule, add_noise, segment


def test_pixels_are_classified_by_the_rule_from_their_nearest_strokes(blobs):
    truth, rng = blobs((48, 48)), np.random.default_rng(0)
    image = add_noise(truth, "correlated", 0.5, reach=6)
    strokes = np.where(rng.random(truth.shape) < 0.04, truth, 255)
    result = segment(image, model="plugin", scribbles=strokes, lighting=False)
    levels, units = result.model.classifier.levels, result.model.units
    parameters = FieldParameters(
        levels.means[:, 0] * units.spread + units.centre,
        (units.spread / levels.whitening).item() ** 2,
    )
    sites, checked = np.argwhere(strokes != 255), 0
    for target in np.argwhere(strokes == 255)[::7]:
        apart = np.hypot(*(sites - target).T)
        order = apart.argsort()
        nearest = sites[order[:8]]
        labels = strokes[*nearest.T]
        if apart[order[7]] < apart[order[8]] and labels.min() < labels.max():
            rule = SpatialRule(nearest, labels, target, levels.reach, priors=(0.5, 0.5))
            expected = rule.posterior(image[*target], image[*nearest.T], parameters)
            assert result.probabilities[*target] == pytest.approx(expected, abs=1e-3)
            checked += 1
    assert checked > 50


@pytest.mark.parametrize("estimator", ["ml", "bayes"])
def test_kriging_beats_a_threshold(blobs, estimator):
    truth = blobs((128, 128))
    image = add_noise(truth, "correlated", 0.5, reach=10)
    strokes = np.where(np.random.default_rng(0).random(truth.shape) < 0.02, truth, 255)
    result = segment(image, model="plugin", scribbles=strokes, estimator=estimator)
    assert 5 < result.model.classifier.levels.reach < 20
    assert np.mean(result.labels != truth) < 0.5 * np.mean((image > 1.5) != truth)


def test_a_drift_is_corrected_only_where_strokes_determine_it(blobs, paint):
    truth = blobs()
    image, strokes = add_noise(truth, "white", 0.2) + np.linspace(-1, 1, 160), paint(truth)
    result = segment(image, model="plugin", scribbles=strokes)
    assert result.model.description.endswith("lighting corrected")
    assert np.mean(result.labels != truth) < 0.02
    strokes[:] = 255
    strokes[:40, :2] = truth[:40, :2]
    assert "lighting" not in segment(image, model="plugin", scribbles=strokes).model.description


def test_it_says_what_to_paint(blobs):
    with pytest.raises(InputError, match="paint"):
        segment(blobs(), model="plugin")
