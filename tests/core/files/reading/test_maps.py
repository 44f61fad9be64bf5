"""Georeferenced files, written and read back by GDAL."""

import numpy as np
import PIL.Image
import pytest
import rasterio
from rasterio.control import GroundControlPoint

from peanoseg.core import OUTPUTS, export, export_stack, read_image, read_truth, segment

TRUTH = np.tile(np.repeat(np.uint8([0, 1]), 32), (48, 1))
PIXELS = np.random.default_rng(0).normal(1000 + 900.0 * TRUTH, 20).astype(np.float32)
GRID = rasterio.Affine(10, 0, 5e5, 0, -20, 4e6)
PLACE = {"crs": "EPSG:32633", "transform": GRID}

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def created(path, dtype="float32", count=1, driver="GTiff", **options):
    return rasterio.open(path, "w", driver, 64, 48, count, dtype=dtype, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"nodata": np.nan, "compress": "lerc"},
        {"nodata": -9999, "sparse_ok": True, "tiled": True, "blockxsize": 16, "blockysize": 16},
        {"nodata": float(np.finfo(np.float32).min), "compress": "deflate"},
    ],
)
def test_no_data_is_never_a_class(tmp_path, options):
    pixels = PIXELS.copy()
    pixels[:16] = options["nodata"]
    with created(tmp_path / "a.tif", **PLACE, **options) as file:
        file.write(pixels, 1)
    image = read_image(tmp_path / "a.tif")
    assert not image.valid[:16].any()
    assert image.valid[16:].all()


@pytest.mark.parametrize("internal", [False, True])
def test_a_mask_inside_or_beside_the_file(tmp_path, internal):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal), created(tmp_path / "a.tif") as file:
        file.write(PIXELS, 1)
        file.write_mask(TRUTH > 0)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").valid, TRUTH > 0)


@pytest.mark.parametrize(
    ("crs", "unit"),
    [("EPSG:32633", "m"), ("EPSG:2263", "ft"), ("EPSG:2263+6360", "ft"), ("EPSG:4326", "°")],
)
def test_the_unit_is_the_maps(tmp_path, crs, unit):
    with created(tmp_path / "a.tif", crs=crs, transform=GRID) as file:
        file.write(PIXELS, 1)
    assert read_image(tmp_path / "a.tif").pixel_size == (10, 20, unit)


def test_means_are_scaled_band_by_band(tmp_path):
    with created(tmp_path / "a.tif", "uint16", 2, **PLACE) as file:
        file.write(np.uint16([PIXELS, PIXELS // 2]))
        file.scales, file.offsets, file.units = (1e-3, 2), (0, -100), ("K", "K")
    for channels, means in (None, [1, 900]), ([1], [900]):
        image = read_image(tmp_path / "a.tif", channels=channels)
        report = export(segment(image, model="kmeans"), image, tmp_path, "a", []).report
        assert report["classes"][0]["mean"] == pytest.approx(means, rel=0.01)
        assert report["input"]["value_unit"] == "K"


@pytest.mark.parametrize(
    ("name", "world"), [("a.tif", "a.tfw"), ("a.png", "a.pgw"), ("a.jpg", "a.wld")]
)
def test_a_world_file_places_the_export(tmp_path, name, world):
    PIL.Image.fromarray(np.uint8(PIXELS / 10)).save(tmp_path / name)
    (tmp_path / world).write_text("10\n0\n0\n-20\n500005\n3999990\n")
    image = read_image(tmp_path / name)
    assert image.pixel_size is None  # a world file names no unit
    (path,) = export(
        segment(image, model="kmeans"), image, tmp_path, "a", "labels", tiff=True
    ).paths
    with rasterio.open(path) as file:
        assert file.transform == GRID


POINTS = [GroundControlPoint(r, c, 10 + c / 99, 50 - r / 99) for r, c in [(0, 0), (0, 9), (9, 0)]]


@pytest.mark.parametrize("place", [PLACE, {"crs": "EPSG:4326", "gcps": POINTS}, {}])
def test_gdal_reads_every_export(tmp_path, place):
    pixels = np.where(np.arange(48)[:, None] < 3, np.nan, PIXELS)
    with created(tmp_path / "in.tif", **place) as file:
        file.write(pixels, 1)
    image = read_image(tmp_path / "in.tif")
    result = segment(image, model="hemc")
    paths = export(result, image, tmp_path, "a", OUTPUTS, tiff=True).paths
    with rasterio.open(image.path) as source:
        for path in paths[:-2]:
            with rasterio.open(path) as file:
                assert (file.shape, file.crs, file.transform) == (
                    source.shape,
                    source.crs,
                    source.transform,
                )
                assert [p.x for p in file.gcps[0]] == [p.x for p in source.gcps[0]]
    with rasterio.open(paths[0]) as file:
        np.testing.assert_array_equal(file.read(1), result.labels)
        np.testing.assert_array_equal(file.read_masks(1) > 0, image.valid)
        assert file.colormap(1)[1][:3] == (0xE6, 0x9F, 0)
    np.testing.assert_array_equal(read_truth(paths[0]), result.labels)
    np.testing.assert_array_equal(
        read_image(tmp_path / "a.probabilities.tif").pixels, result.probabilities
    )


def test_gdal_reads_the_default_png_as_labels(tmp_path):
    result = segment(PIXELS, model="kmeans")
    with rasterio.open(export(result, PIXELS, tmp_path, "a").paths[0]) as file:
        np.testing.assert_array_equal(file.read(), [TRUTH])


def test_a_stack_of_maps_keeps_each_page(tmp_path):
    with created(tmp_path / "in.tif", **PLACE) as file:
        file.write(PIXELS, 1)
    image = read_image(tmp_path / "in.tif")
    results = [segment(sign * PIXELS, model="kmeans") for sign in (1, -1)]
    (path,) = export_stack([(each, image, None) for each in results], tmp_path, "a", "labels").paths
    np.testing.assert_array_equal(read_truth(path, plane=1), 1 - TRUTH)
    assert read_image(path, 1).placement == image.placement


def test_jpeg_2000_keeps_its_depth_bands_and_place(tmp_path):
    bands = np.uint16([PIXELS + 7 * n for n in range(5)])
    options = {"quality": 100, "reversible": True, **PLACE}
    with created(tmp_path / "a.jp2", "uint16", 5, "JP2OpenJPEG", **options) as file:
        file.write(bands)
    image = read_image(tmp_path / "a.jp2")
    np.testing.assert_array_equal(image.pixels, np.moveaxis(bands, 0, 2))
    assert image.pixel_size == (10, 20, "m")
