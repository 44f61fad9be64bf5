"""Objects and their measures, against geometry and against scikit-image."""

import csv
import json

import numpy as np
import pytest
import tifffile
from grain_images import GRAINS, OTHER, PAIR, disc, grain_pixels, write_grains
from scipy import ndimage
from skimage.measure import regionprops_table

from peanoseg.core import InputError, Steps, export, export_stack, find_objects, read_image, segment


def counted(inside, **options):
    pixels = inside + np.random.default_rng(0).normal(0, 0.02, inside.shape)
    axes = "ZYX"[-inside.ndim :]
    return find_objects(segment(pixels, model="kmeans", axes=axes, **options), pixels, 1)


def round_body(radii, spacing):
    """Off the grid's centres, as real ones are."""
    sides = [int(2.4 * radius / step) + 4 for radius, step in zip(radii, spacing, strict=True)]
    places = (np.indices(sides).T - np.divide(sides, 2) + 0.3) * spacing
    return np.linalg.norm(places / radii, axis=-1).T < 1


@pytest.mark.parametrize("spacing", [(1, 1), (0.5, 1.25), (1, 1, 1), (2.5, 1, 1), (1.5, 0.7, 1)])
@pytest.mark.parametrize("radius", [12, 21])
def test_discs_and_balls_have_their_sizes_within_two_percent(spacing, radius):
    table = counted(round_body([radius] * len(spacing), spacing), spacing=spacing).table
    flat = {"area": np.pi * radius**2, "perimeter": 2 * np.pi * radius}
    solid = {"volume": 4 / 3 * np.pi * radius**3, "surface": 4 * np.pi * radius**2}
    expected = dict.fromkeys(("diameter", "major_axis", "minor_axis"), 2 * radius)
    for name, value in (expected | (flat if len(spacing) == 2 else solid)).items():
        assert table[name] == pytest.approx([value], rel=0.02), name
    assert table["roundness"] > 0.96


@pytest.mark.parametrize("radii", [(8, 24), (6, 12, 20)])
def test_a_long_body_is_one_object_with_its_own_axes(radii):
    table = counted(round_body(radii, [1] * len(radii))).table
    assert table["minor_axis"] == pytest.approx([2 * radii[0]], rel=0.02)
    assert table["major_axis"] == pytest.approx([2 * radii[-1]], rel=0.02)
    assert table["roundness"] < 0.85


@pytest.mark.parametrize("seed", range(3))
def test_the_table_agrees_with_regionprops(seed):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(90, 120)), 3)
    pixels = np.dstack([field > 0.05, 3 * (field > 0.05)]) + field[..., None]
    found = find_objects(segment(pixels, model="kmeans"), pixels, 1)
    names = ("area", "centroid", "intensity_mean", "inertia_tensor_eigvals", "perimeter_crofton")
    theirs = regionprops_table(found.labels, pixels, names)
    for name, value in {
        "area": theirs["area"],
        "x": theirs["centroid-1"] + 0.5,
        "y": theirs["centroid-0"] + 0.5,
        "mean_1": theirs["intensity_mean-1"],
        "total_0": theirs["intensity_mean-0"] * theirs["area"],
        "major_axis": 4 * np.sqrt(theirs["inertia_tensor_eigvals-0"] + 1 / 12),
    }.items():
        np.testing.assert_allclose(found.table[name], value, 1e-6, err_msg=name)
    np.testing.assert_allclose(found.table["perimeter"], theirs["perimeter_crofton"], 0.01)
    rim = np.pad(np.zeros((88, 118), bool), 1, constant_values=True)
    assert {*found.table["object"][found.table["on_border"]]} == {*found.labels[rim]} - {0}


@pytest.mark.parametrize("sign", [1, -1])
def test_touching_objects_are_split_unless_that_is_turned_off(sign):
    result = segment(pixels := sign * grain_pixels().astype(float))
    split, whole = find_objects(result, pixels), find_objects(result, pixels, split=False)
    assert (len(split), len(whole), split.of_class, split.guessed) == (6, 5, sign > 0, True)
    assert split.labels[PAIR] != split.labels[OTHER]
    assert split.labels.dtype == np.int32
    np.testing.assert_array_equal(split.labels > 0, result.labels == split.of_class)


def test_specks_are_not_counted_unless_all_are_asked_for():
    result = segment(pixels := 1.0 * (GRAINS | disc((90, 70), 1.1)), model="kmeans")
    usual, every = (
        find_objects(result, pixels),
        find_objects(result.edited(Steps(smallest=1)), pixels),
    )
    assert (len(usual), usual.specks, len(every), every.specks) == (6, 1, 7, 0)
    assert (usual.labels[90, 70], usual.labels.max(), result.labels[90, 70]) == (0, 6, 1)


def test_touching_balls_are_split_across_thick_slices():
    z, y, x = np.ogrid[:24, :40, :40]
    balls = [np.sqrt((2.5 * (z - at)) ** 2 + (y - 20) ** 2 + (x - 20) ** 2) < 13 for at in (7, 16)]
    assert counted(balls[0] | balls[1], spacing=(2.5, 1, 1)).table["z"] == pytest.approx(
        [18.5, 41.5], abs=1
    )


def test_an_image_of_one_class_has_no_objects(tmp_path):
    result = segment(pixels := grain_pixels(grains=GRAINS & False))
    assert [len(find_objects(result, pixels, label)) for label in (None, 0, 1)] == [0, 0, 0]
    assert export(result, pixels, tmp_path, "a", ["table"]).report["objects"]["count"] == 0


def test_wrong_arguments_are_refused():
    result = segment(pixels := grain_pixels(), model="kmeans")
    with pytest.raises(InputError, match="of_class"):
        find_objects(result, pixels, 2)
    with pytest.raises(InputError, match="another image"):
        find_objects(result, pixels[1:])


def test_exports_are_in_real_units(tmp_path):
    image = read_image(write_grains(tmp_path / "a.tif"))
    export(segment(image), image, tmp_path, "a", ["objects", "table", "report"])
    numbers = tifffile.imread(tmp_path / "a.objects.tif")
    rows = list(csv.DictReader((tmp_path / "a.table.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["area (µm²)"]) for row in rows] == list(np.bincount(numbers.ravel())[1:] / 4)
    assert sum(int(row["on_border"]) for row in rows) == 1
    objects = json.loads((tmp_path / "a.report.json").read_bytes())["objects"]
    assert (objects["count"], objects["of_class"], objects["guessed"]) == (6, 1, True)


def test_the_first_guess_holds_for_a_whole_stack(tmp_path):
    crowded = ~(disc(PAIR, 9) | disc((70, 90), 9))  # in which the dark class would be guessed
    planes = [grain_pixels(grains=each) for each in (GRAINS & False, GRAINS, crowded)]
    model = segment(planes[1], model="kmeans").model
    results = [(model.apply(plane), plane, None) for plane in planes]
    assert results[2][0].object_class == 0
    objects = export_stack(results, tmp_path, "a", ["table"]).report["objects"]
    assert (objects["of_class"], objects["guessed"], objects["counts"][:2]) == (1, True, [0, 6])
