"""What is drawn round a specimen is left out, and a clipped background is not."""

import re

import numpy as np
import pytest
from soft_images import eight_bit, framed, photograph, regions

from peanoseg.core import class_counts, fit, segment
from peanoseg.core.internal import MODELS

TRUTH = regions((96, 96))
PIXELS = eight_bit(photograph(TRUTH))
FRAMED, FRAME = framed(PIXELS)
OUTSIDE = np.hypot(*(np.indices(TRUTH.shape) - 47.5)) > 47


def quickly(pixels, **options):
    return segment(pixels, model="kmeans", **options)


def with_bar(pixels, ground, ink):
    """Under the pixels, a bar with a scale and some letters."""
    bar = np.full((18, pixels.shape[1]), ground, pixels.dtype)
    bar[4:6, 60:90] = ink
    bar[8:15, 5:45][np.random.default_rng(0).random((7, 40)) < 0.3] = ink
    return np.vstack([pixels, bar])


@pytest.mark.parametrize("width", [1, 8, 30])
@pytest.mark.parametrize("fill", [0, 255, 100])
def test_a_frame_is_left_out_and_changes_no_label(width, fill):
    pixels, frame = framed(PIXELS, width, fill)
    result = quickly(pixels)
    np.testing.assert_array_equal(result.margins, frame)
    np.testing.assert_array_equal(result.labels == 255, frame)
    assert np.mean(result.labels[~frame] != quickly(PIXELS).labels.ravel()) < 0.005


@pytest.mark.parametrize("widths", [((9, 0), (0, 0)), ((0, 0), (14, 14)), ((0, 20), (0, 5))])
def test_padding_on_some_sides_is_left_out(widths):
    expected = np.pad(np.zeros(TRUTH.shape, bool), widths, constant_values=True)
    np.testing.assert_array_equal(quickly(np.pad(PIXELS, widths)).margins, expected)


def test_a_frame_round_a_colour_image_is_left_out():
    colour = np.dstack([eight_bit(photograph(TRUTH, seed=seed)) for seed in range(3)])
    np.testing.assert_array_equal(quickly(framed(colour, fill=255)[0]).margins, FRAME)


def test_a_scanners_nearly_flat_margins_above_and_below_are_left_out():
    pixels, expected = FRAMED[:, 8:-8], FRAME[:, 8:-8]
    margin = np.random.default_rng(0).normal(250, 0.4, pixels.shape)
    np.testing.assert_array_equal(quickly(np.where(expected, margin, pixels)).margins, expected)


@pytest.mark.parametrize("fill", [-2000, 0])
def test_the_padding_round_a_ct_circle_is_left_out(fill):
    result = segment(np.where(OUTSIDE, fill, 10 * PIXELS.astype(np.int16)))
    np.testing.assert_array_equal(result.margins, OUTSIDE)
    assert np.mean(result.labels[~OUTSIDE] != TRUTH[~OUTSIDE]) < 0.06


@pytest.mark.parametrize(("ground", "ink"), [(0, 255), (255, 0)])
@pytest.mark.parametrize("turn", [np.asarray, np.flipud], ids=["below", "above"])
def test_a_data_bar_is_left_out_with_its_lettering(ground, ink, turn):
    pixels = with_bar(PIXELS, ground, ink)
    expected = np.indices(pixels.shape)[0] >= len(PIXELS)
    np.testing.assert_array_equal(quickly(turn(pixels)).margins, turn(expected))


@pytest.mark.parametrize(("share", "clear"), [(0.1, 6), (0.35, 6), (0.35, 0), (0.7, 0)])
@pytest.mark.parametrize("white", [False, True], ids=["black", "white"])
def test_a_clipped_background_is_data(share, clear, white):
    truth = np.pad(regions((84, 84), (1 - share, share), size=4), clear)
    pixels = (200 * photograph(truth, 0.05) - 40).clip(0, 255).astype(np.uint8)
    result = quickly(255 - pixels if white else pixels)
    assert result.margins is None
    assert np.mean(result.labels != truth ^ white) < 0.1


def test_one_object_on_a_clipped_background_keeps_its_background():
    disc = np.hypot(*(np.indices(TRUTH.shape) - 47.5)) < 30
    result = quickly((200 * photograph(disc, 0.05) - 40).clip(0))
    assert result.margins is None
    assert np.mean(result.labels != disc) < 0.03


@pytest.mark.parametrize(
    "pixels",
    [PIXELS, np.pad(255 * TRUTH, 8), np.pad(PIXELS[0], 20)],
    ids=["a plain image", "a drawing", "a signal"],
)
def test_other_images_have_no_margins(pixels):
    result = quickly(pixels)
    assert (result.margins, result.remarks) == (None, ())
    assert result.description == result.model.description
    assert result.labels.max() == 1


@pytest.mark.parametrize("name", MODELS)
def test_every_model_leaves_the_frame_out(name, paint):
    strokes = np.pad(paint(TRUTH, depth=2), 8, constant_values=255)
    result = segment(FRAMED, model=name, scribbles=strokes if MODELS[name].needs_strokes else None)
    np.testing.assert_array_equal(result.labels == 255, FRAME)
    assert np.mean(result.labels[~FRAME] != TRUTH.ravel()) < 0.15


def test_the_result_says_how_much_was_left_out_and_does_not_count_it():
    result = quickly(FRAMED)
    (remark,) = result.remarks
    percent = re.search(r"left out \(([\d.]+)% of the image", remark)[1]
    assert float(percent) == pytest.approx(100 * FRAME.mean(), abs=0.5)
    assert remark in result.description
    assert class_counts(result.labels, 2).sum() == PIXELS.size


def test_keep_margins_counts_the_frame_in_this_image_and_the_next():
    result = quickly(FRAMED, keep_margins=True)
    for each in (result, result.model.apply(FRAMED)):
        assert (each.margins, each.remarks) == (None, ())
        assert (each.labels[FRAME] == 0).all()


def test_a_model_finds_the_margins_of_each_image_afresh():
    model = fit([FRAMED, PIXELS], model="kmeans")
    plain, (wider, frame) = model.apply(PIXELS), framed(PIXELS, 12, 255)
    assert plain.margins is None
    assert np.mean(plain.labels != TRUTH) < 0.08
    np.testing.assert_array_equal(model.apply(wider).margins, frame)


def test_a_mask_and_a_frame_are_both_left_out():
    mask = np.indices(FRAME.shape)[1] >= 30
    result = quickly(FRAMED, mask=mask)
    np.testing.assert_array_equal(result.labels == 255, FRAME | ~mask)
    np.testing.assert_array_equal(result.margins, FRAME & mask)


def test_a_frame_that_is_painted_on_is_data():
    strokes = np.full(FRAME.shape, 255, np.uint8)
    strokes[2, 10:40] = 0
    result = segment(FRAMED, model="hmc", scribbles=strokes)
    assert result.margins is None
    assert (result.labels[FRAME] == 0).all()


def test_each_plane_of_a_volume_has_its_own_margins():
    volume = np.array([FRAMED, np.pad(PIXELS, 8, "reflect"), FRAMED])
    margins = quickly(volume, axes="ZYX").margins
    np.testing.assert_array_equal(margins, [FRAME, np.zeros_like(FRAME), FRAME])


def test_a_scanners_quiet_margin_on_every_side_is_left_out():
    pixels = np.where(FRAME, np.random.default_rng(0).normal(250, 0.4, FRAME.shape), FRAMED)
    np.testing.assert_array_equal(quickly(pixels).margins, FRAME)


def test_a_brush_that_slips_onto_the_frame_does_not_bring_it_back():
    strokes = np.full(FRAME.shape, 255, np.uint8)
    strokes[6:30, 50] = 0
    np.testing.assert_array_equal(quickly(FRAMED, scribbles=strokes).margins, FRAME)


def test_a_clipped_background_with_a_straight_soft_edge_is_data():
    step = photograph(np.indices(TRUTH.shape)[1] > 30, 0.03, blur=2)
    assert quickly(np.rint(190 * step - 40).clip(0, 255)).margins is None


def test_a_frame_inside_a_border_without_data_is_left_out():
    pixels = np.pad(FRAMED.astype(float), 5, constant_values=np.nan)
    np.testing.assert_array_equal(quickly(pixels).margins, np.pad(FRAME, 5))
