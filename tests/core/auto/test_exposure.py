"""A saved model on an image in other units is right or refuses, and follows a fading one."""

import numpy as np
import pytest
from soft_images import photograph, regions

from peanoseg.core import InputError, load_model, save_model, segment
from peanoseg.core.internal import MODELS

TRUTH, NEXT = (regions(shares=(0.75, 0.25), seed=seed) for seed in range(2))
OTHER_UNITS = pytest.mark.parametrize(
    ("gain", "offset"), [(257, 0), (1 / 255, 0), (4, 0), (1, 1000), (1, -1024)]
)


def soft(truth, contrast=60, seed=0):
    return 70 + contrast * photograph(truth, 6 / contrast, seed)


def sharp(truth, contrast=60, seed=0):
    return np.random.default_rng(seed).normal(70.0 + contrast * truth, 8)


@pytest.fixture(scope="module", params=[soft, sharp])
def case(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("exposure") / "m.json"
    save_model(segment(request.param(TRUTH)).model, path)
    return load_model(path), request.param


def test_an_image_exposed_alike_gets_no_remark(case):
    model, take = case
    result = model.apply(take(NEXT, seed=1))
    assert result.remarks == ()
    assert np.mean(result.labels != NEXT) < 0.04


@OTHER_UNITS
def test_auto_follows_other_units_and_says_so(case, gain, offset):
    model, take = case
    result = model.apply(gain * take(NEXT, seed=1) + offset)
    assert np.mean(result.labels != NEXT) < 0.04
    assert "contrast matched" in result.description
    assert np.mean(result.probabilities.argmax(axis=-1) != result.labels) < 1e-3


def test_auto_follows_a_colour_image_from_8_to_16_bits():
    first, second = (
        np.dstack([soft(truth, contrast, contrast) + contrast for contrast in (30, 60, 90)])
        for truth in (TRUTH, NEXT)
    )
    assert np.mean(segment(first).model.apply(257 * second).labels != NEXT) < 0.04


@pytest.mark.parametrize("name", [name for name in MODELS if name != "auto"])
def test_a_named_model_follows_other_units_or_without_lighting_refuses_them(name, paint):
    strokes = paint(TRUTH) if MODELS[name].needs_strokes else None
    model, rigid = (
        segment(sharp(TRUTH), model=name, scribbles=strokes, lighting=each).model
        for each in (None, False)
    )
    usual = model.apply(sharp(NEXT)).labels
    for pixels in (257 * sharp(NEXT), sharp(NEXT) / 255, sharp(NEXT) + 1000):
        assert np.mean(model.apply(pixels).labels != usual) < 0.03
        with pytest.raises(InputError, match="not in the units that the model was fitted to"):
            rigid.apply(pixels)


@OTHER_UNITS
@pytest.mark.parametrize("share", [0.03, 0.4])
def test_auto_follows_other_units_with_fewer_or_more_objects(case, gain, offset, share):
    model, take = case
    truth = regions(shares=(1 - share, share), seed=2)
    labels = model.apply(gain * take(truth, seed=2) + offset).labels
    assert np.mean(labels != truth) < min(0.06, share / 2)


def test_units_that_are_far_off_and_cannot_be_matched_are_refused(case):
    model, take = case
    with pytest.raises(InputError, match="not in the units that the model was fitted to"):
        model.apply(257 * take(np.zeros_like(NEXT)))


@pytest.mark.parametrize("contrast", [48, 36, 24])
def test_a_fading_frame_keeps_its_objects(case, contrast):
    model, take = case
    labels = model.apply(take(NEXT, contrast, seed=1)).labels
    assert labels[NEXT == 1].mean() > 0.8
    assert labels[NEXT == 0].mean() < 0.06


@pytest.mark.parametrize("label", [0, 1])
def test_a_frame_of_one_class_is_not_stretched_into_two(case, label):
    model, take = case
    result = model.apply(take(np.full_like(NEXT, label), seed=1))
    assert np.mean(result.labels != label) < 0.005
    assert "contrast matched" not in result.description


def test_a_frame_without_data_gets_no_label(case):
    assert (case[0].apply(np.full((40, 40), np.nan)).labels == 255).all()


@OTHER_UNITS
def test_other_units_are_followed_though_the_other_class_is_now_the_larger(case, gain, offset):
    (model, take), truth = case, regions(shares=(0.3, 0.7), seed=2)
    assert np.mean(model.apply(gain * take(truth, seed=2) + offset).labels != truth) < 0.05


def test_a_model_of_one_class_takes_a_blank_image_and_refuses_one_that_shows_more():
    model = segment(sharp(TRUTH, 0)).model
    assert model.apply(sharp(TRUTH, 0, 1)).remarks == ("one class only",)
    with pytest.raises(InputError, match="fitted to an image of one class"):
        model.apply(sharp(TRUTH))


def test_an_image_that_lacks_the_brightest_class_has_not_faded():
    model = segment(soft(regions(shares=(0.4, 0.3, 0.3))), 3).model
    assert np.mean(model.apply(soft(NEXT)).labels != NEXT) < 0.05


def test_an_empty_frame_under_gentle_light_has_not_faded(case):
    model, take = case
    assert model.apply(take(0 * TRUTH) + np.linspace(-5, 15, TRUTH.shape[1])).labels.mean() < 0.01
