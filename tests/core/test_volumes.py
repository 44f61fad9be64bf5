"""Volumes are segmented as volumes."""

import numpy as np
import pytest
from scipy import ndimage

from peanoseg.core import alternatives, fit, load_model, save_model, segment

SHAPE = (40, 56, 64)
CUBIC = {"axes": "ZYX"}


def field(seed, width, shape=SHAPE):
    found = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), width)
    return found / found.std()


TRUTH = (field(0, 3) > 0.4).astype(np.uint8)
WHITE = 1.3 * TRUTH + field(1, 0)
SCANNED = ndimage.gaussian_filter(2.0 * TRUTH, 1) + field(2, 0.6)
each_route = pytest.mark.parametrize("pixels", [WHITE, SCANNED], ids=["chain", "network"])


def error(result, truth=TRUTH):
    return np.mean(result.labels != truth)


def error_apart(pixels, truth=TRUTH, **options):
    model = fit(pixels, **options)
    return np.mean(
        [error(model.apply(plane), own) for plane, own in zip(pixels, truth, strict=True)]
    )


@each_route
def test_auto_gains_from_the_neighbours_in_depth(pixels):
    result = segment(pixels, **CUBIC)
    assert error(result) < 0.85 * error_apart(pixels)
    assert not result.remarks


@each_route
@pytest.mark.parametrize("step", [2, 8])
def test_thick_sections_do_no_worse_than_their_own_planes(pixels, step):
    result = segment(pixels[::step], axes="ZYX", spacing=(step, 1, 1))
    assert error(result, TRUTH[::step]) < 1.08 * error_apart(pixels[::step], TRUTH[::step])


@pytest.mark.parametrize("model", ["hmc", "shmc", "hemc", "shemc", "pmc"])
def test_every_chain_runs_on_the_scan_of_the_box(model):
    one, several = (segment(2 * TRUTH + field(1, 0), model=model, scans=n, **CUBIC) for n in (1, 6))
    assert error(several) < 0.8 * error(one) < 0.06
    assert one.model.classifier.cut(one.grid).axes == 3
    assert model in ("hmc", "pmc") or several.auxiliary.shape == SHAPE


@pytest.mark.parametrize(("model", "spacing"), [("field", None), ("hmc", (9, 1, 1))])
def test_a_model_that_works_plane_by_plane_says_so(model, spacing):
    assert "plane by plane" in segment(WHITE[:4], model=model, spacing=spacing, **CUBIC).remarks


@pytest.mark.parametrize("axis", range(3))
def test_mirroring_changes_nothing(axis):
    mirrored = segment(np.flip(SCANNED, axis), **CUBIC)
    assert error(segment(SCANNED, **CUBIC), np.flip(mirrored.labels, axis)) < 1e-4


@each_route
def test_blocks_leave_no_seams(pixels):
    model = segment(pixels, **CUBIC).model
    long, truth = (
        np.pad(each[:24, :32], [(0, 0), (0, 0), (0, 640)], "symmetric") for each in (pixels, TRUTH)
    )
    wrong = (model.apply(long, **CUBIC).labels != truth).mean(axis=(0, 1))
    own = (model.apply(pixels[:24, :32], **CUBIC).labels != TRUTH[:24, :32]).mean(axis=(0, 1))
    assert np.abs(wrong - np.pad(own, (0, 640), "symmetric")).max() < 0.05


@each_route
def test_a_model_is_saved_and_reads_pictures_too(pixels, tmp_path):
    result = segment(pixels, **CUBIC)
    save_model(result.model, tmp_path / "a.json")
    model = load_model(tmp_path / "a.json")
    np.testing.assert_array_equal(model.apply(pixels, threads=1, **CUBIC).labels, result.labels)
    assert error(model.apply(pixels[20]), TRUTH[20]) < 0.15


@each_route
@pytest.mark.parametrize(
    "window", [np.s_[:2], np.s_[:, :2], np.s_[:, :, :1], np.s_[:5, :5, :5], np.s_[:13]]
)
def test_thin_volumes(pixels, window):
    assert segment(pixels[window], **CUBIC).probabilities.shape == (*pixels[window].shape, 2)


@each_route
def test_what_a_mask_hides_has_no_say(pixels):
    mask = field(5, 8) > -0.5
    mask[:6] = False
    result, other = (segment(np.where(mask, pixels, fill), mask=mask, **CUBIC) for fill in (0, 99))
    np.testing.assert_array_equal(result.labels, other.labels)
    assert np.mean(result.labels[mask] != TRUTH[mask]) < 0.09


@each_route
def test_fading_with_depth_is_followed(pixels):
    faded = (pixels + 3) * np.geomspace(1, 0.3, len(pixels))[:, None, None] + 100
    result = segment(faded, **CUBIC)
    assert error(result) < 1.25 * error(segment(pixels, **CUBIC))
    assert error(result.model.apply(pixels * 0.55 + 101.65, **CUBIC)) < 0.08
    followed, ignored = (
        segment(faded, lighting=each, model="hmc", **CUBIC) for each in (None, False)
    )
    assert error(followed) < 0.6 * error(ignored)


@pytest.mark.parametrize(
    "truth",
    [
        field(0, 3) > np.linspace(-1.5, 2.5, SHAPE[0])[:, None, None],
        np.linalg.norm(np.indices(SHAPE).T - (14, 28, 32), axis=3).T < 11,
        np.indices(SHAPE)[0] > 17,
    ],
    ids=["thinning", "ball", "layers"],
)
def test_a_change_in_the_specimen_is_not_drift(truth):
    result = segment(ndimage.gaussian_filter(3.0 * truth, 1) + field(2, 0.6), **CUBIC)
    assert not result.remarks
    assert result.labels.mean(axis=(1, 2)) == pytest.approx(truth.mean(axis=(1, 2)), abs=0.3)
    assert error(result, truth) < 0.045


def test_strokes_across_the_planes_teach_a_texture():
    truth = (field(3, 7) > 0).astype(np.uint8)
    pixels = np.where(truth, field(4, 1.2), field(5, 0.5))
    inside = ndimage.minimum_filter(truth, 5) == ndimage.maximum_filter(truth, 5)
    strokes = np.full(SHAPE, 255, np.uint8)
    strokes[:, 28, ::12], strokes[20, ::12] = truth[:, 28, ::12], truth[20, ::12]
    assert error(segment(pixels, scribbles=np.where(inside, strokes, 255), **CUBIC), truth) < 0.15


def test_a_dab_on_one_slice_mends_its_object_in_the_others():
    balls = [
        r > np.linalg.norm(np.indices(SHAPE).T - (20, 28, x), axis=3).T
        for x, r in ((14, 9), (48, 8))
    ]
    pixels = ndimage.gaussian_filter(balls[0] + 0.25 * balls[1], 1) + 0.04 * field(2, 0.6)
    bright, dim = balls
    first = segment(pixels, **CUBIC)
    strokes = np.full(SHAPE, 255, np.uint8)
    strokes[20, 27:30, 46:51] = wanted = int(first.labels[dim].mean() < 0.5)
    result = segment(pixels, scribbles=strokes, **CUBIC)
    assert np.mean(result.labels[ndimage.binary_erosion(dim)] == wanted) > 0.95
    assert error(result, bright | dim & bool(wanted)) < 0.02


def test_alternatives_and_counting_in_colour():
    pixels = np.stack([SCANNED, field(7, 0.6) - SCANNED / 2], axis=-1)
    first, *others = alternatives(pixels, "auto", axes="ZYXC")
    assert first.probabilities.shape == (*SHAPE, 2)
    assert all(0 < error(each, first.labels) < 1 for each in others)


def test_padding_is_left_out_of_every_slice():
    inside = np.linalg.norm(np.indices(SHAPE).T / (20, 28, 32) - 1, axis=3).T < 1
    result = segment(np.where(inside, WHITE + 20, 0), model="hmc", **CUBIC)
    np.testing.assert_array_equal(result.margins, ~inside)
    blank = segment(np.insert(WHITE + 20, [0, 0, 0, 9, 40], 0, axis=0), model="hmc", **CUBIC)
    assert blank.margins.all(axis=(1, 2)).nonzero()[0].tolist() == [0, 1, 2, 12, 44]


def test_strokes_on_several_images_train_one_model():
    strokes = [
        None,
        *(
            np.where((TRUTH[z] == k) & (field(8, 0)[z] > 1), 1 - k, 255)
            for z, k in ((9, 0), (30, 1))
        ),
    ]
    for name in ("hmc", "auto", "plugin"):
        model = fit((2 * TRUTH + field(1, 0))[[0, 9, 30]], scribbles=strokes, model=name)
        assert error(model.apply((2 * TRUTH + field(1, 0))[20]), 1 - TRUTH[20]) < 0.2


@each_route
def test_thick_slices_are_noticed_where_no_spacing_is_known(pixels):
    guessed, told = (segment(pixels[::8], spacing=each, **CUBIC) for each in (None, (8, 1, 1)))
    assert "slices seem far apart" in guessed.remarks
    assert guessed.grid.spacing is None
    assert error(guessed, TRUTH[::8]) < 1.1 * error(told, TRUTH[::8])


def test_a_mask_over_the_corners_leaves_the_rest_of_the_padding_out():
    inside = np.broadcast_to(np.hypot(*np.indices(SHAPE[1:]) / [[[28]], [[32]]] - 1) < 1, SHAPE)
    mask = np.ones(SHAPE, bool)
    mask[:, :2] = mask[:, -2:] = False
    result = segment(np.where(inside, WHITE + 20, 0), model="hmc", mask=mask, **CUBIC)
    np.testing.assert_array_equal(result.labels != 255, inside & mask)


@pytest.mark.parametrize("name", ["hmc", "auto"])
def test_one_fit_suits_frames_that_fade(name):
    frames = (3 * TRUTH + field(1, 0) + 6)[8:24] * np.geomspace(1, 0.4, 16)[:, None, None]
    model = fit(frames, model=name)
    assert max(error(model.apply(frame), TRUTH[8 + at]) for at, frame in enumerate(frames)) < 0.08
