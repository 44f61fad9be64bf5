"""Auto with strokes: what it learns, and what it chooses."""

import numpy as np
import pytest
from scipy import ndimage
from soft_images import photograph

from peanoseg.core import add_noise, segment

LEARNED = "learned from the strokes"


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def test_clouds_go_to_the_field_even_from_one_stroke_each(blobs, paint):
    truth = blobs()
    image = add_noise(truth, "correlated", 0.5, reach=15)
    for seed in range(4):
        result = segment(image, scribbles=paint(truth, 1, seed))
        assert "sharp edges" in result.model.description
        assert np.mean(result.labels != truth) < 0.002


def test_classes_that_differ_only_in_texture(blobs, paint):
    truth = blobs((100, 100)).repeat(2, axis=0).repeat(2, axis=1)
    coarse = ndimage.gaussian_filter(noise(truth.shape, 1), 1.5)
    image = np.where(truth, noise(truth.shape), coarse / coarse.std())
    result = segment(image, scribbles=paint(truth, depth=3))
    assert LEARNED in result.model.description
    assert np.mean(result.labels != truth) < 0.06


@pytest.mark.parametrize("kind", ["white", "correlated"])
def test_strokes_overrule_the_classes_of_a_model(blobs, paint, kind):
    levels = blobs((200, 200), 3)
    truth = (levels == 1).astype(np.uint8)  # dark and bright make one class
    result = segment(add_noise(levels, kind, 0.15), scribbles=paint(truth, 12))
    assert np.mean(result.labels != truth) < 0.06


def test_classes_that_differ_only_in_hue(blobs, paint):
    truth = ndimage.gaussian_filter(blobs() * 1.0, 1)
    light = 20 * ndimage.gaussian_filter(noise(truth.shape), 3)
    image = np.dstack([light + truth, light - truth, light]) + 0.3 * noise((*truth.shape, 3))
    labels = segment(image, scribbles=paint(blobs())).labels
    assert np.mean(labels != blobs()) < 0.03


def test_blurred_edges_fall_midway_though_no_stroke_is_near_them(blobs, paint):
    levels = blobs((200, 200), 2)
    levels[:, 170:] = 2  # so that class 1 has the brightness of an edge between 0 and 2
    levels[:, :100] *= 2
    image = ndimage.gaussian_filter(levels * 1.0, 1.5) + 0.1 * noise(levels.shape)
    result = segment(image, 3, scribbles=paint(levels, depth=5))
    assert LEARNED in result.model.description
    assert np.mean(result.labels != levels) < 0.04


def test_one_dab_in_each_class_does_little_harm(blobs):
    truth = blobs((200, 200))
    grain = ndimage.gaussian_filter(noise(truth.shape), 1)
    image = ndimage.gaussian_filter(truth * 1.0, 1.5) + 0.4 * grain
    errors = []
    for seed in range(4):
        dabs, rng = np.full(truth.shape, 255), np.random.default_rng(seed)
        for k in (0, 1):
            dabs[*rng.choice(np.argwhere(ndimage.binary_erosion(truth == k, iterations=4)))] = k
        errors.append(np.mean(segment(image, scribbles=dabs).labels != truth))
    assert max(errors) < 1.5 * np.mean(segment(image).labels != truth)


def test_correct_strokes_do_no_harm_under_white_noise(blobs, paint):
    truth = blobs()
    image = add_noise(truth, "white", 0.5)
    errors = [np.mean(segment(image, scribbles=s).labels != truth) for s in (None, paint(truth))]
    assert errors[1] < 1.2 * errors[0]


def test_correct_strokes_do_little_harm_to_narrow_gaps_that_they_miss(paint):
    truth = np.zeros((192, 192), np.uint8)
    truth[24:-24, 24:-24] = np.arange(144) % 7 < 4
    image = photograph(truth, 0.05)
    strokes = paint(truth, 16)
    strokes[22:-22, 22:-22][strokes[22:-22, 22:-22] == 0] = 255
    result = segment(image, scribbles=strokes)
    assert LEARNED in result.model.description
    assert np.mean(result.labels != truth) < np.mean(segment(image).labels != truth) + 0.02
