"""Auto's other results really differ, and each is an ordinary model."""

import re
from itertools import combinations

import numpy as np
import pytest
from soft_images import framed, photograph, regions, three_levels

from peanoseg.core import Cancelled, InputError, alternatives, load_model, save_model, segment

CLASSES, PIXELS = three_levels()


@pytest.fixture(scope="module")
def results():
    return alternatives(PIXELS)


def nearest(results, truth):
    return min(results, key=lambda result: np.mean(result.labels != truth))


def test_the_first_is_the_result_of_segment(results):
    result = segment(PIXELS)
    np.testing.assert_array_equal(results[0].labels, result.labels)
    assert results[0].description == result.description


def test_there_are_up_to_six_and_no_two_are_alike(results):
    assert 2 <= len(results) <= 6
    assert [each.model.settings.alternative for each in results] == list(range(len(results)))
    for one, other in combinations(results, 2):
        assert 0.02 < np.mean(one.labels != other.labels) < 0.98
    assert all(set(np.unique(each.labels)) == {0, 1} for each in results)


@pytest.mark.parametrize("least", [1, 2])
def test_the_middle_level_is_offered_with_the_bright_and_with_the_dark(results, least):
    truth = least <= CLASSES
    assert np.mean(nearest(results, truth).labels != truth) < 0.05


def test_the_words_say_truly_which_class_has_grown_or_shrunk(results):
    for result in results[1:]:
        change, label = re.search(r"(more|less) of class (\d)", result.description).groups()
        ours, first = (np.sum(each.labels == int(label)) for each in (result, results[0]))
        assert change == ("more" if ours > first else "less")


def test_asking_for_one_by_number_gives_that_one(results):
    for number in {1, len(results) - 1}:
        result = segment(PIXELS, alternative=number, threads=1)
        np.testing.assert_array_equal(result.labels, results[number].labels)
        assert result.model.settings == results[number].model.settings


def test_every_result_is_the_same_after_saving(results, tmp_path):
    for result in results:
        save_model(result.model, tmp_path / "m.json", overwrite=True)
        again = load_model(tmp_path / "m.json").apply(PIXELS)
        np.testing.assert_array_equal(again.labels, result.labels)
        assert again.description == result.description


@pytest.mark.parametrize("least", [1, 2])
def test_an_adopted_model_reads_another_image_the_same_way(results, least):
    classes, pixels = three_levels(seed=1)
    labels = nearest(results, least <= CLASSES).model.apply(pixels).labels
    assert np.mean(labels != (classes >= least)) < 0.06


def test_all_results_leave_out_the_mask_and_the_margins():
    pixels, frame = framed(PIXELS)
    mask = np.indices(frame.shape)[1] >= 20
    found = alternatives(pixels, mask=mask)
    assert len(found) > 1
    for result in found:
        np.testing.assert_array_equal(result.labels == 255, frame | ~mask)
        assert "left out" in result.description


def test_three_classes_of_four_levels_have_several_results():
    found = alternatives(photograph(regions(shares=[0.25] * 4, size=12), 0.1, blur=0.8), 3)
    assert len(found) > 1
    assert all(set(np.unique(each.labels)) == {0, 1, 2} for each in found)


def test_a_number_beyond_the_last_result_is_refused():
    pixels = photograph(regions(size=12), 0.02, blur=0.6)
    count = len(alternatives(pixels))
    assert count < 6  # so plain an image has few
    with pytest.raises(InputError, match=f"at most {count - 1} for this image"):
        segment(pixels, alternative=count)


@pytest.mark.parametrize("options", [{"model": "hmc"}, {"alternative": 1}])
def test_only_autos_first_result_has_alternatives(options):
    with pytest.raises(InputError, match="Auto's first answer"):
        alternatives(PIXELS, **options)


def test_progress_only_rises_and_the_search_can_be_cancelled():
    shares = []
    alternatives(PIXELS, progress=lambda progress: shares.append(progress.fraction))
    assert np.diff(shares).min() > -1e-9
    assert shares[-1] == pytest.approx(1)

    def cancel(progress):
        if progress.stage == "Comparing":
            raise Cancelled

    with pytest.raises(Cancelled):
        alternatives(PIXELS, progress=cancel)
