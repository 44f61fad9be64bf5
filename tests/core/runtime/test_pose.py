"""An image in a pose reads and writes as NumPy's flips do, and its content decides the pose."""

from itertools import product

import numpy as np
import pytest

from peanoseg.core.runtime.pose import Pose, Turned, natural_pose, turned
from peanoseg.core.runtime.source import check_source

POSES = [Pose(*each) for each in product((False, True), repeat=3)]
ALL = slice(None)
each_pose = pytest.mark.parametrize("pose", POSES, ids=lambda pose: "{:d}{:d}{:d}".format(*pose))


def flipped(array, pose, axis=0):
    array = np.flip(array, [axis + at for at in (0, 1) if pose[at]])
    return array.swapaxes(axis, axis + 1) if pose.transposed else array


def source_of(pixels, mask=None, scribbles=None, axes=None):
    return check_source(pixels, 2, mask, scribbles, axes, None)


def posed(pixels, **options):
    source = source_of(pixels, **options)
    return turned(source, natural_pose(source)).read((0, ALL, ALL))


@each_pose
@pytest.mark.parametrize(
    "window",
    [
        (ALL, ALL, ALL),
        (1, slice(2, 5), slice(1, 6)),
        (0, slice(None, None, 3), slice(1, None, 2)),
        (slice(1, 2), slice(-1, None), slice(4, 99)),
        (0, slice(3, 3), ALL),
    ],
    ids=["whole", "part", "steps", "past the end", "empty"],
)
def test_a_window_holds_what_it_would_in_a_flipped_copy(pose, window):
    array = np.arange(2 * 7 * 10).reshape(2, 7, 10)
    view, expected = Turned(array, pose, 1), flipped(array, pose, 1)
    assert (view.shape, view.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(view[window], expected[window], strict=True)


@each_pose
@pytest.mark.parametrize("lead", [(), (3,)], ids=["labels", "probabilities"])
def test_writing_a_window_fills_the_same_pixels_as_in_a_flipped_view(pose, lead):
    found, expected = np.zeros((2, *lead, 2, 7, 10))
    values, axis = 1 + np.random.default_rng(0).random((*lead, 3, 5)), 1 + len(lead)
    Turned(found, pose, axis)[..., 1, 2:5, 1:6] = values
    flipped(expected, pose, axis)[..., 1, 2:5, 1:6] = values
    np.testing.assert_array_equal(found, expected)


@each_pose
@pytest.mark.parametrize("shape", [(30, 30), (101, 150), (60, 53, 3)], ids=str)
def test_every_mirror_image_comes_to_the_same_pose_with_its_mask_and_strokes(pose, shape):
    rng = np.random.default_rng(0)
    pixels, mask = rng.random(shape), rng.random(shape[:2]) < 0.8
    strokes = rng.choice(np.uint8([0, 1, 255]), shape[:2])
    expected = posed(pixels, mask=mask, scribbles=strokes)
    found = posed(flipped(pixels, pose), mask=flipped(mask, pose), scribbles=flipped(strokes, pose))
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("seed", range(4))
def test_the_pose_ignores_sign_offset_and_scale(seed):
    pixels = np.random.default_rng(seed).gamma(2, size=(70, 90))
    poses = {natural_pose(source_of(each)) for each in (pixels, -pixels, 1e3 * pixels + 77)}
    assert len(poses) == 1


def test_the_most_contrast_is_brought_to_the_top_left():
    pixels = np.zeros((40, 60))
    pixels[-10:, -10:] = 1
    assert posed(pixels).pixels[:10, :10].all()


def test_a_signal_keeps_its_direction():
    signal = np.arange(200.0) ** 3
    assert not any(natural_pose(source_of(signal)))
    assert not any(natural_pose(source_of(signal[::-1])))
    np.testing.assert_array_equal(posed(signal[:, None]).pixels[..., 0], signal[None])
