"""An image of one class comes back as one, and `classes="auto"` counts the others."""

import numpy as np
import pytest
from soft_images import photograph, regions

from peanoseg.core import InputError, fit, load_model, save_model, segment

SHAPE = (128, 128)
WHITE = np.random.default_rng(0).standard_normal((*SHAPE, 3))
ROWS, COLUMNS = np.mgrid[-1:1:128j, -1:1:128j]
BLANKS = {
    "white noise": WHITE[..., 0],
    "grain": photograph(np.zeros(SHAPE)),
    "colour noise": WHITE,
    "counts": np.random.default_rng(0).poisson(20, SHAPE),
    **{f"{n} counts": np.random.default_rng(0).poisson(n, (256, 256)) for n in (0.05, 0.3, 3, 5)},
    "skewed noise": np.random.default_rng(0).lognormal(size=(256, 256)),
    "hot pixels": WHITE[..., 0] + 30 * (WHITE[..., 1] > 2.4),
    "uneven light": WHITE[..., 0] + COLUMNS - ROWS**2,
    "signal": WHITE.ravel()[:3000],
}


def tiled(classes):
    tiles = np.random.default_rng(0).permutation(16).reshape(4, 4) % classes
    return np.kron(tiles, np.ones((28, 28), np.uint8)).astype(np.uint8)


@pytest.mark.parametrize("name", BLANKS)
def test_an_image_of_one_class_comes_back_as_one_and_says_so(name):
    result = segment(BLANKS[name])
    assert not result.labels.any()
    assert result.remarks == ("one class only",)
    assert result.description.startswith("one class only")


@pytest.mark.parametrize("classes", [3, "auto"])
def test_noise_is_one_class_however_many_are_asked_for(classes, tmp_path):
    result = segment(BLANKS["white noise"], classes)
    assert not result.labels.any()
    assert result.probabilities.shape == (*SHAPE, result.model.settings.classes)
    save_model(result.model, tmp_path / "m.json")
    assert load_model(tmp_path / "m.json").apply(WHITE[..., 1]).remarks == ("one class only",)


def test_classes_fainter_than_the_noise_are_not_taken_for_one():
    truth = regions(SHAPE, size=12)
    result = segment(0.7 * truth + WHITE[..., 0])
    assert result.remarks == ()
    assert np.mean(result.labels != truth) < 0.15


def test_two_distinct_levels_are_two_classes_even_in_no_order():
    truth = WHITE[..., 1] > 0
    assert np.mean(segment(6 * truth + WHITE[..., 0]).labels != truth) < 0.01


def test_a_single_small_object_is_not_taken_for_noise():
    truth = np.hypot(ROWS - 0.3, COLUMNS) < 0.1
    labels = segment(photograph(truth)).labels
    assert np.sum(labels != truth) < 0.4 * truth.sum()


@pytest.mark.parametrize("classes", [2, 3, 4, 6])
@pytest.mark.parametrize("soft", [True, False], ids=["soft", "sharp"])
def test_auto_counts_the_classes(classes, soft):
    truth = tiled(classes)
    pixels = photograph(truth, 0.12, blur=0.6) if soft else truth + WHITE[:112, :112, 0] / 4
    result = segment(pixels, "auto")
    assert (result.model.settings.classes, result.model.settings.auto_classes) == (classes, True)
    assert np.mean(result.labels != truth) < 0.08


def test_a_named_model_and_a_fit_to_several_images_can_count_too():
    truth = tiled(3)
    images = [truth + WHITE[:112, :112, at] / 4 for at in range(2)]
    model = fit(images, "auto", model="hmc")
    assert model.settings.classes == 3
    assert np.mean(model.apply(images[1]).labels != truth) < 0.02


def test_the_count_is_no_lower_than_the_painted_classes(paint):
    truth = tiled(3)
    pixels = truth.clip(0, 1) + WHITE[:112, :112, 0] / 4
    assert segment(pixels, "auto", model="hmc", scribbles=paint(truth)).model.settings.classes == 3


def test_no_other_word_is_a_number_of_classes():
    with pytest.raises(InputError, match="classes must be"):
        segment(WHITE[..., 0], "many")
