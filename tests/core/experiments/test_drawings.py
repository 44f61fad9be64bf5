import numpy as np
import pytest

from peanoseg.core import DRAWINGS, draw_classes, read_image, read_truth, read_volume
from peanoseg.resources import SAMPLES
from peanoseg.resources.redraw import draw_rock, draw_sample


@pytest.mark.parametrize("name", DRAWINGS)
def test_every_class_has_a_fair_share(name):
    shares = np.bincount(draw_classes(name).ravel()) / 256**2
    assert len(shares) == DRAWINGS[name].classes
    assert shares.min() > 0.1


@pytest.mark.parametrize("name", DRAWINGS)
def test_the_picture_is_the_same_at_any_size(name):
    small, large = draw_classes(name, 201, 301), draw_classes(name, 603, 903)
    assert (large[1::3, 1::3] == small).mean() > 0.999
    assert draw_classes(name, 1).shape == (1, 1)


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_open_and_are_what_the_code_draws(name):
    sample = SAMPLES[name]
    pixels = read_image(sample.image).pixels
    if sample.truth is None:
        assert "CC0" in sample.credit
        return
    if name == "rock":
        drawn, classes = draw_rock()
        assert np.abs(read_volume(sample.image).pixels.astype(int) - drawn).mean() < 0.1
        assert (read_truth(sample.truth, drawn.shape) == (classes > 0)).mean() > 0.999
        return
    assert np.abs(pixels.astype(int) - draw_sample(name)[0]).mean() < 0.1
    truth = read_truth(sample.truth, pixels.shape)
    assert (truth == draw_classes(name)).mean() > 0.999
    assert truth.max() + 1 == sample.classes
