"""Truths, masks and strokes, as people save them."""

import numpy as np
import PIL.Image
import pytest
import tifffile
from PIL.PngImagePlugin import PngInfo

from peanoseg.core import (
    InputError,
    Legend,
    Strokes,
    error_rate,
    read_mask,
    read_scribbles,
    read_truth,
    write_scribbles,
)
from peanoseg.core.internal import IGNORED, read_truths

ROWS, COLUMNS = np.mgrid[:60, :80]
DISC = (np.hypot(ROWS - 28, COLUMNS - 35) < 19).astype(np.uint8)
THREE = DISC + 2 * (COLUMNS > 65).astype(np.uint8)
MARKS = np.full(DISC.shape, 255, np.uint8)
MARKS[5:8, 5:40], MARKS[30:32, 20:60] = 0, 1


@pytest.fixture
def save(tmp_path):
    def save_as(pixels, name="a.png", palette=None, **options):
        if name.endswith(".tif"):
            tifffile.imwrite(tmp_path / name, pixels, **options)
            return tmp_path / name
        picture = PIL.Image.fromarray(pixels)
        if palette is not None:
            picture.putpalette(np.uint8(palette).tobytes())
        picture.save(tmp_path / name, **options)
        return tmp_path / name

    return save_as


TWO_TONE = {
    "0 and 1": (DISC, "a.png"),
    "0 and 255": (DISC * 255, "a.png"),
    "one bit": (DISC > 0, "a.png"),
    "16 bits": (DISC * np.uint16(65535), "a.png"),
    "grey levels": (DISC * 100 + 50, "a.bmp"),
    "gif": (DISC * 255, "a.gif"),
    "floats": (np.float32(DISC), "a.tif"),
    "signs": (np.int8(DISC) * 2 - 1, "a.tif"),
    "grey as RGB": (np.dstack([DISC] * 3), "a.png"),
    "red on black": (np.dstack([DISC * 255, DISC * 0, DISC * 0]), "a.png"),
    "black on transparent": (np.dstack([DISC * 0] * 3 + [DISC * 255]), "a.png"),
    "palette": (DISC, "a.png", [[0, 0, 0], [128, 0, 0]]),
    "palette with white first": (1 - DISC, "a.png", [[255] * 3, [0] * 3]),
    "blank palette": (DISC, "a.png", np.zeros((2, 3))),
    "jpeg": (DISC * 255, "a.jpg"),
    "colour jpeg": (np.dstack([DISC * 255, DISC * 200, DISC * 0]), "a.jpg"),
}


@pytest.mark.parametrize("form", TWO_TONE)
def test_two_classes_in_any_form(save, form):
    path = save(*TWO_TONE[form])
    np.testing.assert_array_equal(read_truth(path, DISC.shape), DISC)
    np.testing.assert_array_equal(read_mask(path, DISC.shape), DISC)


@pytest.mark.parametrize("quality", [30, 90, 100])
def test_jpeg_of_any_quality(save, quality):
    assert np.mean(read_truth(save(DISC * 255, "a.jpg", quality=quality)) != DISC) < 0.001


@pytest.mark.parametrize("factor", [2, 3, 8])
def test_smooth_edges_are_cut_half_way(save, factor):
    rows, columns = (np.mgrid[: 60 * factor, : 80 * factor] + 0.5) / factor - 0.5
    fine = np.uint8(255) * (np.hypot(rows - 28, columns - 35) < 19)
    smooth = np.asarray(PIL.Image.fromarray(fine).reduce(factor))
    np.testing.assert_array_equal(read_truth(save(smooth)), smooth > 127)
    np.testing.assert_array_equal(read_mask(save(smooth)), smooth > 127)


@pytest.mark.parametrize("method", ["BILINEAR", "BICUBIC", "LANCZOS"])
def test_a_mask_with_fine_detail_that_was_enlarged(save, method):
    detailed = np.uint8(255) * (DISC | (COLUMNS > 70) & (ROWS % 2 == 0))
    enlarged = PIL.Image.fromarray(detailed).resize((160, 120), PIL.Image.Resampling[method])
    np.testing.assert_array_equal(read_truth(save(np.array(enlarged))), np.array(enlarged) > 127)


def test_class_numbers_are_kept_and_255_is_unknown(save):
    truth = np.where(ROWS < 5, np.uint8(255), THREE + 1)
    np.testing.assert_array_equal(read_truth(save(truth)), truth)
    np.testing.assert_array_equal(read_truth(save(truth.view(np.int8), "a.tif")), truth)
    palette = np.random.default_rng(0).integers(0, 256, (256, 3))
    np.testing.assert_array_equal(read_truth(save(truth, palette=palette)), truth)


@pytest.mark.parametrize("shades", [[0, 128, 255], [[0, 0, 255], [0, 255, 0], [255, 0, 0]]])
def test_levels_and_colours_are_numbered_from_dark_to_bright(save, shades):
    np.testing.assert_array_equal(read_truth(save(np.uint8(shades)[THREE])), THREE)


def test_small_or_thin_classes_are_not_taken_for_smoothing(save):
    spots = np.zeros_like(DISC)
    spots[10, 10:60:10] = spots[11, 10:60:10] = range(1, 6)
    scattered = np.random.default_rng(0).integers(0, 6, DISC.shape, np.uint8)
    for truth in (spots, scattered):
        np.testing.assert_array_equal(read_truth(save(truth * 51)), truth)


def test_blended_classes_and_photographs_are_refused_with_the_cause(save):
    with pytest.raises(InputError, match=r"a\.jpg: it has \d+ different values.*JPEG"):
        read_truth(save(THREE * 127, "a.jpg"))
    halved = np.array(PIL.Image.fromarray(np.uint8([0, 100, 255])[DISC + (COLUMNS > 40)]).reduce(2))
    with pytest.raises(InputError, match="smoothing has blended its classes"):
        read_truth(save(halved))
    photograph = save(np.random.default_rng(0).integers(0, 120, DISC.shape, np.uint8) + DISC * 99)
    for read in (read_truth, read_mask, read_scribbles):
        with pytest.raises(InputError, match=r"a\.png: .*\d+ (different values|shades)"):
            read(photograph)


def test_numbered_objects_make_a_mask(save):
    objects = np.uint16(ROWS // 10 * 8 + COLUMNS // 10) * 9
    np.testing.assert_array_equal(read_mask(save(objects)), objects > 0)


@pytest.mark.parametrize("value", [0, 1, 255])
def test_a_mask_of_one_value(save, value):
    assert (read_mask(save(np.full((4, 4), value, np.uint8))) == bool(value)).all()


@pytest.mark.parametrize("read", [read_truth, read_mask, read_scribbles])
def test_another_size_is_refused_with_both(save, read):
    with pytest.raises(InputError, match=r"a\.png: it is 80×60 pixels, but the image is 60×80"):
        read(save(DISC), (80, 60))


def test_planes_of_a_truth_are_numbered_alike(save):
    truths = np.stack([THREE, DISC * 2, np.full_like(DISC, 2)])
    path = save(np.uint8([0, 128, 255])[truths], "a.tif", photometric="minisblack")
    np.testing.assert_array_equal(list(read_truths(path, DISC.shape)), truths)
    assert error_rate(DISC, read_truth(path, plane=1)) == 0
    np.testing.assert_array_equal(read_mask(save(DISC), plane=7), DISC)


@pytest.fixture
def strokes():
    marks = np.where(MARKS == 255, MARKS, MARKS + 2)
    marks[50:, :9] = IGNORED
    colours = ("#000000", "#111111", "#FF0000", "#00ff00")
    return Strokes(marks, Legend(("pore", '=é和 "x"\n', "<b>", ""), colours))


def test_strokes_come_back_whole(tmp_path, strokes):
    write_scribbles(tmp_path / "s.png", strokes)
    found = read_scribbles(tmp_path / "s.png", DISC.shape)
    np.testing.assert_array_equal(found.marks, strokes.marks)
    np.testing.assert_array_equal(found.mask, strokes.marks != IGNORED)
    assert set(found.scribbles.flat) == {2, 3, 255}
    assert (found.legend, found.classes) == (strokes.legend, 4)


@pytest.mark.parametrize("marks", [MARKS, MARKS | 255, MARKS & 0, MARKS | 254, THREE])
def test_strokes_of_one_colour_or_without_a_ground(tmp_path, marks):
    write_scribbles(tmp_path / "s.png", Strokes(marks, Legend(colours=("#808080",) * 3)))
    np.testing.assert_array_equal(read_scribbles(tmp_path / "s.png").marks, marks)


@pytest.mark.parametrize("renumber", [False, True])
def test_strokes_survive_an_editor(tmp_path, strokes, renumber):
    write_scribbles(tmp_path / "s.png", strokes)
    with PIL.Image.open(tmp_path / "s.png") as picture:
        text = PngInfo()
        text.add_itxt("peanoseg", picture.info["peanoseg"])
        edited = picture.remap_palette([255, 3, 254, 2]) if renumber else picture.convert("RGBA")
    options = {"transparency": 0} if renumber else {}
    edited.save(tmp_path / "edited.png", pnginfo=text, **options)
    np.testing.assert_array_equal(read_scribbles(tmp_path / "edited.png").marks, strokes.marks)


@pytest.mark.parametrize(
    "shades",
    [
        [0, 1, 255],
        [1, 2, 0],
        [100, 255, 0],
        [[0, 0, 255], [255, 255, 0], [255, 255, 255]],
        [[0, 0, 255], [255, 255, 0], [0, 0, 0]],
        [[0, 0, 0, 255], [255, 255, 255, 255], [0, 0, 0, 0]],
    ],
)
def test_strokes_from_other_programs(save, shades):
    np.testing.assert_array_equal(
        read_scribbles(save(np.uint8(shades)[MARKS.clip(0, 2)])).marks, MARKS
    )


@pytest.mark.parametrize("label", [0, 1, 3])
def test_a_lone_painted_class_keeps_its_number(save, label):
    marks = np.where(MARKS == 255, MARKS, np.uint8(label))
    np.testing.assert_array_equal(read_scribbles(save(marks)).marks, marks)
