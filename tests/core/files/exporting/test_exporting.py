"""What exports hold, and that writing loses nothing."""

import itertools
import json
import os
import signal
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile

from peanoseg.core import (
    OUTPUTS,
    AlreadyExistsError,
    Cancelled,
    Image,
    InputError,
    Legend,
    export,
    export_stack,
    read_image,
    read_mask,
    read_planes,
    read_truth,
    segment,
)
from peanoseg.core.internal import (
    atomic_write,
    fingerprint,
    output_paths,
    read_report,
    read_truths,
    was_made_by,
)

TRUTH = np.tile(np.repeat(np.uint8([0, 1, 2]), 20), (40, 1))
PIXELS = np.random.default_rng(0).normal(TRUTH * 10.0, 1).astype(np.float32)
PIXELS[:2] = np.nan
IMAGE = Image(PIXELS, np.isfinite(PIXELS))
UTM = (1, 1, 0, 4, 1024, 0, 1, 1, 1026, 34737, 7, 0, 3072, 0, 1, 32633, 3076, 0, 1, 9001)
ON_THE_MAP = [
    (33550, "d", 3, (10, 20, 0)),
    (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)),
    (34735, "H", len(UTM), UTM),
    (34737, "s", 0, "UTM 33|"),
]


@pytest.fixture(scope="module")
def result():
    return segment(IMAGE, 3, model="hemc")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_every_output_holds_the_result(tmp_path, result, suffix):
    folder, tiff = tmp_path / "é和" / "new", suffix == "tif"
    paths = export(result, IMAGE, folder, "a.1", OUTPUTS, tiff=tiff).paths
    assert paths == output_paths(folder, "a.1", OUTPUTS, 3, tiff=tiff)
    assert set(paths) == set(folder.iterdir())
    file = {path.name.split(".")[2]: path for path in paths}
    np.testing.assert_array_equal(read_truth(file["labels"]), result.labels)
    np.testing.assert_array_equal(read_truth(file["auxiliary"]), result.auxiliary)
    np.testing.assert_array_equal(read_mask(file["mask-2"]), result.labels == 2)
    np.testing.assert_array_equal(read_image(file["probabilities"]).pixels, result.probabilities)
    assert read_image(file["overlay"]).pixels.shape == (40, 60, 3)
    doubt = 1 - result.probabilities.max(axis=2)
    for name, expected in (("uncertainty", doubt), ("weakening", result.weakening)):
        found = read_image(file[name]).pixels / (1 if tiff else 255)
        np.testing.assert_allclose(found[2:], expected[2:], atol=0.002)
        np.testing.assert_array_equal(found[:2], np.nan if tiff else 0)


@pytest.mark.parametrize("tiff", [False, True])
@pytest.mark.parametrize("colours", [("#ff0000", "#00ff00"), ("#ffffff", "#000000", "#000000")])
def test_labels_show_their_colours_and_keep_their_numbers(tmp_path, result, colours, tiff):
    legend = Legend(colours=colours)
    (path,) = export(result, IMAGE, tmp_path, "a", ["labels"], legend=legend, tiff=tiff).paths
    with PIL.Image.open(path) as picture:
        np.testing.assert_array_equal(picture, result.labels)
        assert bytes(picture.convert("RGB").getpixel((0, 9))).hex() == colours[0][1:]
    np.testing.assert_array_equal(read_truth(path), result.labels)


def test_one_class_beside_no_data_is_not_black_and_white(tmp_path, result):
    result = result.model.apply(
        replace(IMAGE, pixels=np.full_like(IMAGE.pixels, IMAGE.pixels[9, 0]))
    )
    assert set(np.unique(result.labels)) == {0, 255}
    labels, _ = export(result, IMAGE, tmp_path, "a").paths
    np.testing.assert_array_equal(read_truth(labels), result.labels)


def test_labels_turned_into_rgb_keep_their_numbers(tmp_path, result):
    with PIL.Image.open(export(result, IMAGE, tmp_path, "a").paths[0]) as picture:
        picture.convert("RGBA").save(tmp_path / "rgb.png")
    np.testing.assert_array_equal(read_truth(tmp_path / "rgb.png"), result.labels)


def test_outputs_that_a_model_lacks_are_left_out(tmp_path):
    plain = segment(IMAGE, 3, model="kmeans")
    exported = export(plain, IMAGE, tmp_path, "a", ["auxiliary", "weakening", "labels"])
    assert exported.paths == list(tmp_path.iterdir()) == [tmp_path / "a.labels.png"]


@pytest.mark.parametrize("tiff", [False, True])
@pytest.mark.parametrize("shape", [(12,), (1, 12), (12, 1), (4, 3), (3, 4)])
def test_thin_images_and_signals(tmp_path, shape, tiff):
    image = Image(np.arange(12.0).reshape(shape), np.ones(shape, bool))
    found = segment(image, model="kmeans")
    paths = export(found, image, tmp_path, "a", OUTPUTS, tiff=tiff).paths
    assert {(read_image(p).shape, read_image(p).planes) for p in paths[:-2]} == {
        ((1, *shape)[-2:], 1)
    }


@pytest.mark.parametrize(
    ("options", "area", "unit"),
    [
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "um"}}, 0.125, "µm²"),
        ({"imagej": True, "resolution": (8, 8), "metadata": {"unit": "nm"}}, 1 / 64, "nm²"),
        ({"extratags": ON_THE_MAP}, 200, "m²"),
    ],
)
def test_tiffs_and_areas_keep_the_calibration(tmp_path, result, options, area, unit):
    tifffile.imwrite(tmp_path / "in.tif", PIXELS, **options)
    image = read_image(tmp_path / "in.tif")
    paths, report = export(result, image, tmp_path, "a", OUTPUTS, tiff=True)
    assert report["classes"][0]["area"] == pytest.approx(38 * 20 * area)
    assert report["classes"][0]["area_unit"] == unit
    for path in paths[:-2]:
        assert read_image(path).pixel_size == pytest.approx(image.pixel_size)
        assert read_image(path).placement == image.placement


def test_the_report(tmp_path, result):
    truth = 2 - TRUTH
    truth[10, :19] = 1
    exported = export(result, IMAGE, tmp_path, "a", truth=truth, legend=Legend(("pore",)))
    report = json.loads(exported.paths[1].read_bytes(), parse_constant=pytest.fail)
    assert report == exported.report == read_report(exported.paths[1])
    assert (report["format"], report["version"]) == ("peanoseg report", 2)
    assert report["settings"]["model"] == "hemc"
    assert [(c["name"], c["pixels"]) for c in report["classes"][:2]] == [
        ("pore", 760),
        ("Class 1", 760),
    ]
    assert report["classes"][1]["mean"] == pytest.approx([PIXELS[2:, 20:40].mean()])
    assert report["planes"][0]["no_data"] == 120
    assert report["truth"]["error_rate"] == pytest.approx(19 / 2280)
    assert report["truth"]["pairing"] == {"0": 2, "1": 1, "2": 0}


def test_a_later_run_recognises_only_the_same_work(tmp_path, result):
    source = tmp_path / "in.npy"
    np.save(source, PIXELS)
    recipe = {"input": fingerprint(source), "channels": (0,)}
    labels, report = export(result, IMAGE, tmp_path, "a", recipe=recipe).paths
    assert was_made_by(report, recipe)
    np.save(source, PIXELS + 1)
    assert not was_made_by(report, recipe | {"input": fingerprint(source)})
    assert not was_made_by(labels, recipe)
    export(segment(IMAGE, model="kmeans"), IMAGE, tmp_path, "a", ["labels"], overwrite=True)
    assert not was_made_by(report, recipe)
    labels.unlink()
    assert not was_made_by(report, recipe)


def test_a_stack_has_a_page_for_each_plane(tmp_path, result):
    images = [Image(np.roll(PIXELS, 7 * n, 1), IMAGE.valid, 3, n) for n in range(3)]
    results = [result.model.apply(image) for image in images]
    planes = ((found, image, found.labels) for found, image in zip(results, images, strict=True))
    paths, report = export_stack(planes, tmp_path, "a", ["labels", "probabilities", "report"])
    labels = [found.labels for found in results]
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.labels.tif"), labels)
    np.testing.assert_array_equal(list(read_truths(paths[0])), labels)
    for found, page in zip(results, read_planes(paths[1]), strict=True):
        np.testing.assert_array_equal(page.pixels, found.probabilities)
    assert report["classes"][0]["pixels"] == 3 * 760
    assert np.trace(report["truth"]["confusion"]) == 9 * 760


def test_a_cancelled_stack_leaves_the_old_files(tmp_path, result):
    def planes():
        yield result, IMAGE, None
        raise Cancelled

    export(result, IMAGE, tmp_path, "a", legend=Legend(("old",)), tiff=True)
    before = contents(tmp_path)
    with pytest.raises(Cancelled):
        export_stack(planes(), tmp_path, "a", OUTPUTS, overwrite=True)
    assert contents(tmp_path) == before


def test_nothing_is_replaced_without_consent(tmp_path, result):
    (tmp_path / "a.report.json").write_text("mine")
    with pytest.raises(AlreadyExistsError, match=r"a\.report\.json already exists"):
        export(result, IMAGE, tmp_path, "a")
    assert contents(tmp_path) == {"a.report.json": b"mine"}
    export(result, IMAGE, tmp_path, "a", overwrite=True)
    assert read_report(tmp_path / "a.report.json")["files"] == ["a.labels.png", "a.report.json"]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(AlreadyExistsError), atomic_write(tmp_path / "a"):
        (tmp_path / "a").write_text("theirs")
    assert contents(tmp_path) == {"a": b"theirs"}


def test_an_input_is_never_replaced(tmp_path, result):
    (tmp_path / "a.labels.png").write_text("input")
    alias = tmp_path / ".." / tmp_path.name / "a.labels.png"
    for image, inputs in ((replace(IMAGE, path=alias), ()), (IMAGE, [None, alias])):
        with pytest.raises(InputError, match="is an input"):
            export(result, image, tmp_path, "a", overwrite=True, inputs=inputs)
    assert contents(tmp_path) == {"a.labels.png": b"input"}


@pytest.mark.parametrize("room", [10, 3000, 20_000])
def test_running_out_of_room_leaves_the_old_files(tmp_path, result, room):
    resource = pytest.importorskip("resource")
    export(result, IMAGE, tmp_path, "a", OUTPUTS, legend=Legend(("old",)))
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot write .*(too large|disk may be full)"):
            export(result, IMAGE, tmp_path, "a", OUTPUTS, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("folder", "stem", "outputs", "message"),
    [
        ("file", "a", ["labels"], "is a file, not a folder"),
        ("file/below", "a", ["labels"], "not a directory"),
        (".", "folder", ["labels"], "it is a folder"),
        (".", "../a", ["labels"], "without a folder"),
        (".", "a" * 250, ["labels"], "too long"),
        (".", "a", ["label"], "output must be one of labels, masks"),
    ],
)
def test_unusable_targets(tmp_path, result, folder, stem, outputs, message):
    (tmp_path / "file").touch()
    (tmp_path / "folder.labels.png").mkdir()
    with pytest.raises(InputError, match=message):
        export(result, IMAGE, tmp_path / folder, stem, outputs, overwrite=True)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("checksums", [True, False])
def test_overwriting_removes_only_our_unchanged_files(tmp_path, result, checksums):
    *_, report = export(
        result, IMAGE, tmp_path, "a", ["masks", "overlay", "uncertainty", "report"]
    ).paths
    edited = tmp_path / "a.overlay.png"
    edited.write_bytes(edited.read_bytes()[::-1])
    if not checksums:  # as an earlier release wrote it
        report.write_text(report.read_text().replace('"sha256"', '"other"'))
        os.utime(edited, (time.time() + 9,) * 2)
    fewer, spared = segment(IMAGE, model="kmeans"), tmp_path / "a.uncertainty.png"
    new = export(fewer, IMAGE, tmp_path, "a", ["masks", "report"], True, inputs=[spared]).paths
    assert set(tmp_path.iterdir()) == {*new, edited, spared}


@pytest.mark.parametrize("failing", range(9))
def test_a_rename_that_fails_leaves_the_old_files(tmp_path, result, monkeypatch, failing):
    export(result, IMAGE, tmp_path, "a", ["masks", "report"])
    before, calls, rename = contents(tmp_path), itertools.count(), Path.replace

    def refuse_one(source, target):
        if next(calls) == failing:
            raise PermissionError(13, "Access is denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", refuse_one)
    outputs = ["labels", "overlay", "masks", "report"]
    with pytest.raises(InputError, match="access is denied"):
        export(segment(IMAGE, model="kmeans"), IMAGE, tmp_path, "a", outputs, overwrite=True)
    assert contents(tmp_path) == before


def test_an_array_is_exported_like_an_image(tmp_path, result):
    assert export(result, PIXELS, tmp_path, "a").report["classes"][0]["pixels"] == 760
    with pytest.raises(InputError, match="of another image"):
        export(result, PIXELS.T, tmp_path, "b")
