"""Images that are read, decoded and written in pieces give what they give in memory."""

import csv
import os
import shutil
from dataclasses import replace
from pathlib import Path

import dask.array as da
import h5py
import mrcfile
import numpy as np
import pytest
import rasterio
import tifffile
import zarr
from scipy import ndimage

from peanoseg import core
from peanoseg.core import (
    OUTPUTS,
    Cancelled,
    InputError,
    Region,
    Steps,
    export,
    find_objects,
    fit,
    open_image,
    read_image,
    read_volume,
    stream,
)
from peanoseg.core.files.streaming import joining, pieces
from peanoseg.core.methods import graphs
from peanoseg.core.methods.decoding import Decoding


def drawn(shape, blur=0.0, seed=0):
    random = np.random.default_rng(seed)
    truth = ndimage.gaussian_filter(random.standard_normal(shape, np.float32), 3)
    values = ndimage.gaussian_filter(2 * (truth > truth.std()) + random.normal(0, 0.8, shape), blur)
    return (100 + 20 * values).astype(np.uint8)


PICTURE, VOLUME = drawn((700, 1100)), drawn((90, 100, 170))
SIZED = {
    "ome": True,
    "metadata": {"axes": "ZYX", "PhysicalSizeX": 2, "PhysicalSizeY": 2, "PhysicalSizeZ": 3},
}
MAP = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6), "nodata": 100}


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1 << 18)
    monkeypatch.setattr(graphs, "_TASK_PIXELS", 1 << 17)
    monkeypatch.setattr(joining, "TILES", {2: (300, 40), 3: (64, 16)})


def tiff(pixels, name="a.tif", **options):
    tifffile.imwrite(name, pixels, **options)
    return name


def in_memory(image):
    return (read_volume if len(image.shape) == 3 else read_image)(image.path)


def geotiff():
    with rasterio.open(
        "a.tif", "w", "GTiff", 1100, 700, 1, dtype="uint8", tiled=True, **MAP
    ) as file:
        file.write(PICTURE, 1)
    return "a.tif"


def hdf5():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("v", data=VOLUME, chunks=(16, 32, 32)).attrs["_FillValue"] = 100
    return "a.h5"


COLOUR = np.dstack([PICTURE, PICTURE // 2, PICTURE[::-1], PICTURE > 90]).astype(np.uint8)
FILES = {
    "tiles": lambda: tiff(PICTURE, tile=(128, 256), compression="zlib", predictor=True),
    "strips": lambda: tiff(PICTURE.astype(">u2"), rowsperstrip=37, compression="lzw"),
    "plain": lambda: tiff(PICTURE.astype(">f4"), byteorder=">"),
    "alpha": lambda: tiff(COLOUR, tile=(256, 256), compression="zlib"),
    "jpeg": lambda: tiff(COLOUR[..., :3], tile=(256, 256), compression="jpeg"),
    "planar": lambda: tiff(
        COLOUR.T[:3], photometric="rgb", planarconfig="separate", compression="zlib"
    ),
    "negative": lambda: tiff(PICTURE, photometric="miniswhite", tile=(64, 64)),
    "ome": lambda: tiff(VOLUME, tile=(64, 64), compression="zlib", **SIZED),
    "imagej": lambda: tiff(
        VOLUME.reshape(45, 2, 100, 170), imagej=True, truncate=True, metadata={"axes": "ZCYX"}
    ),
    "geotiff": geotiff,
    "hdf5": hdf5,
    "npy": lambda: np.save("a.npy", np.asfortranarray(VOLUME)) or "a.npy",
    "mrc": lambda: mrcfile.write("a.mrc", VOLUME.astype("f4"), voxel_size=2) or "a.mrc",
    "zarr": lambda: [zarr.create_array("a.zarr", data=VOLUME, chunks=(32, 32, 64)), "a.zarr"][1],
}


@pytest.mark.parametrize("kind", FILES)
def test_any_window_is_that_of_the_whole_file(kind):
    path, random = FILES[kind](), np.random.default_rng(0)
    lazy = open_image(path, volume=True)
    whole = in_memory(lazy)
    assert (lazy.pixels.shape, lazy.pixels.dtype) == (whole.pixels.shape, whole.pixels.dtype)
    assert (lazy.spacing, lazy.unit, lazy.channel_names) == (
        whole.spacing,
        whole.unit,
        whole.channel_names,
    )
    for step in (1, 1, 3, 40):
        window = tuple(
            slice(random.integers(n // 2), random.integers(n // 2, n) + 9, step)
            for n in whole.shape
        )
        np.testing.assert_array_equal(lazy.pixels[window], whole.pixels[window])
        np.testing.assert_array_equal(lazy.valid[window], whole.valid[window])


@pytest.mark.parametrize("vast", [False, True])
@pytest.mark.parametrize(
    ("model", "pixels"),
    [
        ("auto", PICTURE),
        ("auto", drawn((300, 2300), 1)),
        ("hemc", PICTURE),
        ("field", PICTURE),
        ("auto", VOLUME),
        ("shmc", VOLUME),
    ],
)
def test_streamed_lazy_and_whole_runs_give_the_same_labels(model, pixels, vast, monkeypatch):
    monkeypatch.setattr(core.fitted, "VAST", 0 if vast else core.fitted.VAST)
    pixels = np.pad(pixels, [(0, 0), (31, 8), (0, 45)][-pixels.ndim :], constant_values=3)
    path = tiff(pixels, tile=(128, 128), **SIZED if pixels.ndim == 3 else {})
    fitted = fit([image := open_image(path)], model=model)
    whole = fitted.apply(pixels, axes="ZYX"[-pixels.ndim :], spacing=image.spacing)
    np.testing.assert_array_equal(whole.margins, pixels == 3)
    report = stream(fitted, image, ".", "a").report
    np.testing.assert_array_equal(tifffile.imread("a.labels.tif").squeeze(), whole.labels)
    counts = np.bincount(whole.labels.ravel())[:2].tolist()
    assert [each["pixels"] for each in report["classes"]] == counts
    assert tuple(report["remarks"]) == whole.remarks
    lazy = fitted.lazy(
        da.from_array(pixels, 200), axes="ZYX"[-pixels.ndim :], spacing=image.spacing
    )
    np.testing.assert_array_equal(lazy.compute(), whole.labels)


def test_a_lazy_map_reads_only_what_is_asked_for(monkeypatch):
    model, boxes, maps = fit([PICTURE], model="kmeans"), [], Decoding.maps
    monkeypatch.setattr(Decoding, "maps", lambda self, box: boxes.append(box) or maps(self, box))
    lazy = model.lazy(zarr.array(PICTURE, chunks=(100, 100)), "probabilities")
    assert (type(lazy), lazy.shape, boxes) == (da.Array, (*PICTURE.shape, 2), [])
    corner = lazy[:9, :9].compute()
    assert len(boxes) == 1 < lazy.npartitions
    np.testing.assert_array_equal(corner, model.apply(PICTURE).probabilities[:9, :9])


@pytest.mark.parametrize("as_zarr", [False, True])
@pytest.mark.parametrize("kind", ["tiles", "ome", "geotiff"])
def test_every_output_is_what_export_writes_with_its_calibration(kind, as_zarr):
    image, region = open_image(FILES[kind]()), Region.parse("ellipse 0,0 900,600")
    read = read_volume if kind == "ome" else read_image
    model, whole, steps = fit([image], 3, model="hemc"), read(image.path), Steps(((1, 0),))
    outputs = [name for name, output in OUTPUTS.items() if not output.counts and name != "overlay"]
    result = model.apply(whole, mask=region.mask(whole.shape)).edited(steps)
    theirs = export(result, whole, "whole", "a", outputs, tiff=True)
    options = {"zarr": as_zarr, "steps": steps, "region": region}
    for overwrite in (False, True):
        ours = stream(model, image, "parts", "a", [*outputs, "overlay"], overwrite, **options)
    assert sorted(ours.paths) == sorted(ours.paths[0].parent.iterdir())
    pictures = [each for each in ours.paths[:-1] if "overlay" not in each.name]
    for one, other in zip(pictures, theirs.paths[:-1], strict=True):
        found, expected = read(one), read(other)
        assert (found.spacing, found.unit) == (expected.spacing, expected.unit)
        assert as_zarr or found.placement == expected.placement
        # Zarr has no palette, so it gives the indices where a TIFF gives their colours.
        indexed = as_zarr and one.name.split(".")[1] in ("labels", "auxiliary")
        stored = tifffile.imread(other) if indexed else expected.pixels
        np.testing.assert_array_equal(found.pixels, stored, one.name)
    assert ours.report["planes"] == theirs.report["planes"]
    assert ours.report["classes"][0]["mean"] == pytest.approx(theirs.report["classes"][0]["mean"])


def test_outputs_are_tiled_pyramids():
    stream(fit([PICTURE], model="kmeans"), open_image(FILES["tiles"]()), ".", "a")
    with tifffile.TiffFile("a.labels.tif") as file:
        whole, smaller = (level.asarray() for level in file.series[0].levels)
        assert file.pages[0].is_tiled
    np.testing.assert_array_equal(smaller, whole[::4, ::4])
    stream(fit([PICTURE], model="kmeans"), open_image(geotiff()), ".", "b")
    with rasterio.open("b.labels.tif") as file:
        assert (file.overviews(1), file.block_shapes, file.nodata) == ([4], [(512, 512)], 255)


def two_sizes():
    """Small objects above and large ones below, so that no tile is typical of the whole."""
    return tiff(np.vstack([PICTURE[:350], ndimage.zoom(PICTURE[:175, :550], 2, order=0)]))


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("make", [two_sizes, FILES["ome"]], ids=["picture", "volume"])
def test_objects_are_those_found_in_memory(make, split):
    image = open_image(make())
    model, whole = fit([image], model="hmc", scans=4), in_memory(image)
    expected = find_objects(model.apply(whole), whole, split=split)
    stream(model, image, ".", "a", ["objects", "table"], steps=Steps(split=split))
    header, *rows = csv.reader(Path("a.table.csv").read_text("utf-8-sig").splitlines())
    numbers, table = tifffile.imread("a.objects.tif").squeeze(), np.array(rows, float)
    assert (header, len(table)) == (expected.headings, len(expected))
    order = np.zeros(len(expected) + 1, int)
    order[expected.labels] = numbers
    np.testing.assert_array_equal(order[expected.labels], numbers)
    np.testing.assert_allclose(
        table[order[1:] - 1, 1:], np.column_stack([*expected.table.values()])[:, 1:], 1e-5
    )


def test_a_class_without_pixels_has_no_objects():
    model, image = fit([PICTURE], 3, model="kmeans"), open_image(tiff(np.minimum(PICTURE, 110)))
    model = replace(model, exposure=None)  # or the darker image would be matched to the first
    report = stream(model, image, ".", "a", ["table"], steps=Steps(of_class=2)).report
    assert (report["classes"][2]["pixels"], report["objects"]["count"]) == (0, 0)


def test_a_stopped_run_leaves_no_output_and_carries_on(tmp_path, monkeypatch):
    image, made, maps = open_image(FILES["tiles"]()), [], Decoding.maps
    model = fit([image], model="kmeans")

    def counted(self, box):
        if len(made) == 3 and stopping:
            raise Cancelled
        made.append(box)
        return maps(self, box)

    monkeypatch.setattr(Decoding, "maps", counted)
    stopping = True
    with pytest.raises(Cancelled):
        stream(model, image, "out", "a", threads=1)
    assert [each.name[:12] for each in (tmp_path / "out").iterdir()] == ["a.unfinished"]
    stopping = False
    stream(model, open_image(image.path), "out", "a")
    assert len(made) == len(set(made)) == 6
    assert sorted(each.name for each in (tmp_path / "out").iterdir()) == [
        "a.labels.tif",
        "a.report.json",
    ]
    np.testing.assert_array_equal(tifffile.imread("out/a.labels.tif"), model.apply(PICTURE).labels)


def test_what_cannot_be_read_in_parts_says_so(tmp_path):
    export(core.segment(PICTURE, model="kmeans"), PICTURE, ".", "a")
    with pytest.raises(InputError, match="only TIFF"):
        open_image("a.labels.png")
    path = tmp_path / FILES["tiles"]()
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(InputError, match="cut short"):
        open_image(path).pixels[:]


@pytest.mark.parametrize("then", ["export", "stream", "fewer stores"])
def test_overwriting_removes_only_our_unchanged_stores(tmp_path, then):
    pixels, folder = PICTURE[:40, :50], tmp_path / "out"
    model, image = fit([pixels], model="kmeans"), open_image(tiff(pixels))
    outputs = ["labels", "masks", "uncertainty", "report"]
    labels, edited, read, _, report = stream(model, image, folder, "a", outputs, zarr=True).paths
    unlisted = shutil.copytree(labels, folder / "a.overlay.ome.zarr")
    (notes := edited / "0" / "notes.txt").write_text("mine")
    os.utime(notes, (report.stat().st_mtime + 9,) * 2)
    options = {"overwrite": True, "inputs": [read / "0"]}
    if then == "export":
        new = export(model.apply(pixels), pixels, folder, "a", **options)
    else:
        new = stream(model, image, folder, "a", zarr=then == "fewer stores", **options)
    assert set(folder.iterdir()) == {*new.paths, edited, read, unlisted}


def test_a_store_that_holds_the_input_is_never_replaced():
    model, image = fit([PICTURE], model="kmeans"), open_image(tiff(PICTURE[:40, :50]))
    labels, _ = stream(model, image, ".", "a", zarr=True).paths
    with pytest.raises(InputError, match="is an input"):
        stream(model, open_image(labels / "0"), ".", "a", overwrite=True, zarr=True)
