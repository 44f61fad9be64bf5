"""A dab mends a result and keeps its classes. Strokes that plainly mean others replace them."""

import numpy as np
import pytest
from soft_images import photograph, regions, three_levels

from peanoseg.core import load_model, save_model, segment

ROWS, COLUMNS = np.indices((128, 160))
BRIGHT = [(20, 20), (24, 84), (62, 50), (66, 136), (106, 22), (104, 100)]
DIM = [(22, 128), (64, 94), (104, 60)]


def discs(centres, radius=11):
    return np.any([np.hypot(ROWS - row, COLUMNS - column) < radius for row, column in centres], 0)


def dab(centre, label, radius=4):
    return np.where(discs([centre], radius), label, 255).astype(np.uint8)


def take(seed=0):
    """Bright discs, and a few dim ones that could go with either class."""
    return photograph(discs(BRIGHT) + 0.45 * discs(DIM), 0.1, seed)


PIXELS, GROUND = take(), ~discs(BRIGHT + DIM, 15)


@pytest.fixture(scope="module")
def first():
    return segment(PIXELS)


@pytest.fixture(scope="module")
def wanted(first):
    """The class that Auto does not give the dim discs."""
    return 1 - round(first.labels[discs(DIM, 8)].mean())


@pytest.fixture(scope="module")
def mended(wanted):
    return segment(PIXELS, scribbles=dab(DIM[0], wanted))


def test_one_dab_keeps_the_classes(mended):
    assert "corrected by the strokes" in mended.description
    assert mended.labels[GROUND].mean() < 0.01
    assert mended.labels[discs(BRIGHT, 9)].mean() > 0.97


def test_the_model_learns_the_dabbed_place_and_keeps_it_when_saved(first, mended, wanted, tmp_path):
    save_model(mended.model, tmp_path / "m.json")
    labels, place = load_model(tmp_path / "m.json").apply(PIXELS).labels, discs(DIM[:1], 4)
    np.testing.assert_array_equal(labels, mended.model.apply(PIXELS).labels)
    assert np.mean(first.labels[place] == wanted) < 0.5
    assert np.mean(labels[place] == wanted) > 0.8


def test_the_corrected_model_keeps_the_classes_in_the_next_image(mended):
    labels = mended.model.apply(take(1)).labels
    assert labels[GROUND].mean() < 0.01
    assert labels[discs(BRIGHT, 9)].mean() > 0.97


def test_a_dab_that_agrees_with_the_result_changes_nothing(first):
    result = segment(PIXELS, scribbles=dab(BRIGHT[0], 1))
    np.testing.assert_array_equal(result.labels, first.labels)


@pytest.mark.parametrize(("centre", "label"), [((44, 20), 1), (BRIGHT[2], 0)])
@pytest.mark.parametrize("sharp", [False, True], ids=["soft", "sharp"])
def test_one_stray_dab_in_the_middle_of_a_class_does_not_swap_the_classes(centre, label, sharp):
    truth, strokes = discs(BRIGHT), dab(centre, label)
    pixels = np.random.default_rng(0).normal(truth, 0.4) if sharp else photograph(truth)
    labels = segment(pixels, scribbles=strokes).labels
    assert (labels[strokes != 255] == label).all()
    assert labels[truth].mean() > 0.6
    assert labels[~truth].mean() < 0.1


def test_strokes_that_call_each_class_by_the_others_number_swap_them(paint):
    swapped = 1 - regions()
    labels = segment(photograph(regions()), scribbles=paint(swapped, 3, depth=4)).labels
    assert np.mean(labels != swapped) < 0.08


def test_strokes_that_plainly_define_other_classes_replace_them(paint):
    classes, pixels = three_levels()
    middle = (classes == 1).astype(np.uint8)
    result = segment(pixels, scribbles=paint(middle, depth=2))
    assert "corrected" not in result.description
    assert np.mean(result.labels != middle) < 0.12


def test_one_dab_mends_the_like_of_its_place(mended, wanted):
    assert np.mean(mended.labels[discs(DIM[1:], 10)] == wanted) > 0.9
