import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tifffile

from peanoseg.core import Strokes, draw_classes, segment, write_scribbles


def save_stack(name, planes):
    tifffile.imwrite(name, np.asarray(planes), photometric="minisblack")


@pytest.fixture
def classes(truth):
    """Three planes, of which the first and the last hold one class each."""
    return np.array([np.zeros_like(truth), truth, np.ones_like(truth)])


@pytest.fixture
def stack(classes, noisy):
    planes = [noisy(seed, plane) for seed, plane in enumerate(classes)]
    save_stack("stack.tif", planes)
    return planes


def test_one_fit_serves_every_plane(peanoseg, stack, classes):
    save_stack("truth.tif", classes * 255)
    status, out, _ = peanoseg("segment stack.tif -o out --model hmc --truth truth.tif")
    wrong = tifffile.imread("out/stack.labels.tif") != classes
    assert status == 0
    assert wrong.mean(axis=(1, 2)).max() < 0.05
    assert f"error {wrong.mean():.2%}" in out


def test_one_plane_can_be_picked(peanoseg, stack, load):
    peanoseg("segment stack.tif -o out --model hmc --plane 1")
    expected = segment(stack[1], model="hmc").labels
    np.testing.assert_array_equal(load("out/stack.labels.png"), expected)


@pytest.mark.usefixtures("stack")
def test_each_plane_takes_its_own_mask(peanoseg, classes):
    masks = np.zeros(classes.shape, bool)
    masks[1, 5:], masks[2, :, 5:] = True, True
    save_stack("mask.tif", masks * np.uint8(255))
    assert peanoseg("segment stack.tif -o out --model hmc --mask mask.tif").status == 0
    np.testing.assert_array_equal(tifffile.imread("out/stack.labels.tif") != 255, masks)

    save_stack("short.tif", masks[1:] * np.uint8(255))
    assert "has 2 planes" in peanoseg("segment stack.tif -o other --mask short.tif").err


@pytest.mark.usefixtures("stack")
def test_strokes_on_one_plane_number_the_classes_of_all(peanoseg, classes, truth):
    marks = np.full_like(truth, 255)
    marks[::6] = 1 - truth[::6]
    write_scribbles("strokes.png", Strokes(marks))
    peanoseg("segment stack.tif -o out --model hmc --scribbles strokes.png --painted-plane 1")
    assert (tifffile.imread("out/stack.labels.tif") == classes).mean(axis=(1, 2)).max() < 0.05


def test_a_long_stack_is_never_in_memory_at_once(peanoseg, noisy):
    save_stack("short.tif", [noisy(), noisy(1)])
    peanoseg("segment short.tif -o out --model kmeans --save-model model.json")
    planes = [noisy(0, draw_classes("coast", 256))] * 100
    save_stack("long.tif", planes)
    tracemalloc.start()
    peanoseg("segment long.tif -o out --load-model model.json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(json.loads(Path("out/long.report.json").read_bytes())["planes"]) == 100
    # The probabilities of all planes would take 8 bytes a pixel.
    assert peak < 2 * 100 * 256**2


def test_a_z_axis_is_a_volume_unless_the_user_says_otherwise(peanoseg, noisy, truth):
    planes = np.array([noisy(seed) for seed in range(6)])
    tifffile.imwrite("z.tif", planes, imagej=True, metadata={"axes": "ZYX"})
    save_stack("pages.tif", planes)

    def labels(stem, options=""):
        assert peanoseg(f"segment {stem}.tif -o out --overwrite --model hmc {options}").status == 0
        return tifffile.imread(f"out/{stem}.labels.tif")

    np.testing.assert_array_equal(labels("z"), segment(planes, model="hmc", axes="ZYX").labels)
    np.testing.assert_array_equal(labels("pages", "--volume"), labels("z"))
    np.testing.assert_array_equal(labels("z", "--planes-apart"), labels("pages"))
    assert (labels("z") != labels("pages")).any()


def test_a_volume_takes_a_truth_a_mask_and_strokes(peanoseg, noisy, classes, truth, save):
    save_stack("a.tif", [noisy(seed, plane) for seed, plane in enumerate(classes)])
    save_stack("truth.tif", classes * 100 + 50)
    save("mask.png", np.uint8(np.indices(truth.shape)[1] > 4) * 255)
    marks = np.zeros_like(classes)  # as napari saves them
    marks[0, 9], marks[2, 9] = 2, 1
    save_stack("strokes.tif", marks)
    given = "--truth truth.tif --mask mask.png --scribbles strokes.tif"
    assert peanoseg(f"segment a.tif -o out --model hmc --volume {given}").status == 0
    report = json.loads(Path("out/a.report.json").read_bytes())
    assert report["truth"]["pairing"] == {"0": 1, "1": 0}
    assert report["truth"]["error_rate"] < 0.15
    assert [plane["no_data"] for plane in report["planes"]] == [5 * 48] * 3
    assert report["planes"][0]["fractions"][1] > 0.8


def test_one_plane_that_is_streamed_is_the_one_that_is_fitted(peanoseg, noisy):
    tifffile.imwrite("a.tif", np.array([noisy(0) // 8, noisy(1)]), photometric="minisblack")
    for folder, words in (("whole", []), ("parts", ["--zarr"])):
        line = f"segment a.tif -o {folder} --plane 1 --save-model {folder}.json"
        assert peanoseg(line, *words).status == 0
    assert Path("whole.json").read_bytes() == Path("parts.json").read_bytes()
