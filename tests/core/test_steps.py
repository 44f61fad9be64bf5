"""Touch-ups, clean-up steps and regions."""

import numpy as np
import pytest
from grain_images import CUT, GRAINS, HOLED, PLAIN, SPECK, disc, grain_pixels
from scipy import ndimage

from peanoseg.core import InputError, Region, Steps, find_objects, segment
from peanoseg.core.internal import NO_LABEL, refill

PIXELS = grain_pixels()
HOLE = (HOLED[0], HOLED[1] + 7)


@pytest.fixture(scope="module")
def result():
    return segment(PIXELS, model="hmc")


def test_each_step_changes_only_what_it_names(result):
    for steps, place, label in (
        (Steps(fill_holes=True), HOLE, 1),
        (Steps(smallest=60), SPECK, 0),
        (Steps(clear_border=True), CUT, NO_LABEL),
    ):
        edited = result.edited(steps)
        assert edited.labels[place] == label != result.labels[place]
        assert not (edited.labels != result.labels)[~disc(place, 12)].any()
        assert (edited.steps.of_class, edited.steps.guessed) == (1, True)
        assert edited.edited().labels is result.labels


@pytest.mark.parametrize("shape", [(70, 90), (20, 30, 40)])
@pytest.mark.parametrize("split", [True, False])
def test_no_object_is_left_that_the_steps_do_not_want(shape, split):
    field = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=shape), 1.5)
    pixels = (field > np.quantile(field, 0.85)) + field / 10
    first = segment(pixels, model="kmeans", axes="ZYX"[-len(shape) :])
    filled = first.edited(Steps(of_class=1, fill_holes=True)).labels
    np.testing.assert_array_equal(filled, ndimage.binary_fill_holes(first.labels))
    without_specks = first.edited(Steps(of_class=1, split=split, smallest=15))
    sizes = np.bincount((parts := ndimage.label(first.labels)[0]).ravel())
    np.testing.assert_array_equal(without_specks.labels, first.labels * (sizes >= 15)[parts])
    edited = first.edited(Steps(of_class=1, split=split, smallest=15, clear_border=True))
    before, after = find_objects(without_specks, pixels), find_objects(edited, pixels)
    wanted = ~before.table["on_border"]
    assert before.table["pixels"].min() >= 15
    assert 0 < len(after) < len(before)
    np.testing.assert_array_equal(after.table["pixels"], before.table["pixels"][wanted])


def test_a_dead_pixel_does_not_put_its_object_on_the_border():
    result = segment(np.where(disc(PLAIN, 1), np.nan, PIXELS), model="hmc")
    assert result.edited(Steps(clear_border=True)).labels[PLAIN[0] + 3, PLAIN[1]] == 1


def test_merged_classes_add_up_and_keep_their_numbers():
    three = segment(PIXELS + 70.0 * disc(PLAIN, 11), 3, model="hmc")
    merged = three.edited(Steps(merged=((2, 1),)))
    np.testing.assert_array_equal(merged.labels, np.minimum(three.labels, 1))
    np.testing.assert_allclose(
        merged.probabilities[..., 1], three.probabilities[..., 1:].sum(-1), 1e-6
    )
    assert not merged.probabilities[..., 2].any()


def test_touch_ups_are_certain_and_stay_inside_the_mask():
    masked = segment(PIXELS, model="hemc", mask=~disc(PLAIN, 4))
    edited = masked.edited(touch_ups=np.where(disc(PLAIN, 8), 0, NO_LABEL))
    ring = disc(PLAIN, 8) & ~disc(PLAIN, 4)
    assert (edited.probabilities[ring] == (1, 0)).all()
    np.testing.assert_array_equal(edited.labels, np.where(ring, 0, masked.labels))
    np.testing.assert_array_equal(edited.auxiliary, masked.auxiliary)
    assert edited.model is masked.model


def test_a_deleted_region_leaves_no_slivers_in_a_result_that_draws_it_larger(result):
    places, label = refill(result.labels, PLAIN, None)
    marks = np.full(GRAINS.shape, NO_LABEL, np.uint8)
    marks.put(places, label)
    drawn = ndimage.binary_dilation(GRAINS, iterations=2) | disc((PLAIN[0] + 13, PLAIN[1]), 3)
    larger = segment(1.0 * drawn, model="kmeans").edited(touch_ups=marks).labels
    assert not larger[disc(PLAIN, 17)].any()
    assert larger[~disc(PLAIN, 15) & GRAINS].all()


@pytest.mark.parametrize(
    "wrong",
    [{"smallest": -1}, {"of_class": 2}, {"merged": ((0, 2),)}, {"merged": (1,)}, {"smallest": 1.5}],
)
def test_wrong_steps_are_refused(result, wrong):
    with pytest.raises(InputError):
        result.edited(Steps(**wrong))


@pytest.mark.parametrize(
    ("text", "area"),
    [
        ("rectangle 90,60 10,20", 80 * 40),
        ("ellipse 10,20 90,60", np.pi * 40 * 20),
        ("polygon 10,20 90,20 10,60", 80 * 40 / 2),
        ("rectangle -10,-10 20,30", 20 * 30),
    ],
)
def test_a_region_has_its_area_in_every_plane(text, area):
    region = Region.parse(text)
    assert str(region) == text
    assert region.mask((3, 96, 128)).sum(axis=(1, 2)) == pytest.approx([area] * 3, rel=0.01)


@pytest.mark.parametrize(
    "text", ["", "circle 1,2 3,4", "ellipse 1,2", "polygon 1,2 3,4", "ellipse 1 2"]
)
def test_wrong_regions_are_refused(text):
    with pytest.raises(InputError, match="region"):
        Region.parse(text)
