"""Display levels, colours and overlays."""

import numpy as np
import PIL.Image
import pytest

from peanoseg.core import Image, InputError, Legend
from peanoseg.core.internal import (
    CLASS_COLOURS,
    colour_labels,
    display_levels,
    display_pixels,
    outlines,
    overlay,
)


def image_of(pixels):
    return Image(pixels, np.isfinite(np.atleast_3d(pixels)).all(axis=2))


def test_hot_and_missing_pixels_do_not_decide_the_levels():
    pixels = np.random.default_rng(0).uniform(100, 200, (64, 64)).astype(np.float32)
    pixels[0, :3] = 3e38, np.nan, -np.inf
    assert display_levels(image_of(pixels)) == pytest.approx((100, 200), abs=1)
    assert display_pixels(image_of(pixels))[0, :3].tolist() == [255, 0, 0]


@pytest.mark.parametrize("value", [0, 1e30, np.nan])
def test_a_constant_image_has_a_range(value):
    low, high = display_levels(image_of(np.full((3, 3), value)))
    assert low < high


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1, 2e9), (200, -30000)])
def test_the_picture_does_not_depend_on_units(scale, offset):
    ramp = np.arange(256).reshape(16, 16)
    shown = display_pixels(image_of(ramp * scale + offset), (offset, 255 * scale + offset))
    np.testing.assert_array_equal(shown, ramp)


@pytest.mark.parametrize("channels", [2, 3, 7])
def test_any_channels_show_as_rgb(channels):
    assert display_pixels(image_of(np.ones((4, 5, channels)))).shape == (4, 5, 3)


def test_each_class_has_its_own_colour_and_no_data_has_none():
    coloured = colour_labels(np.uint8([[*range(16), 255]]))[0]
    assert [f"#{rgba[:3].tobytes().hex()}" for rgba in coloured[:16]] == list(CLASS_COLOURS)
    assert len(set(CLASS_COLOURS)) == 16
    assert coloured[:, 3].tolist() == [255] * 16 + [0]


@pytest.mark.parametrize(
    "vision",  # Machado, Oliveira and Fernandes's matrices: protanopia, deuteranopia, tritanopia
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
)
def test_colour_blind_people_can_tell_the_classes_apart(vision):
    linear = (colour_labels(np.uint8([range(16)]))[..., :3] / 255) ** 2.2
    seen = np.uint8(255 * (linear @ np.transpose(vision)).clip(0, 1) ** (1 / 2.2))
    lab = PIL.Image.fromarray(seen).convert("LAB")
    points = np.array([lab.getpixel((k, 0)) for k in range(16)]) * [100 / 255, 1, 1]
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert distances[np.triu_indices(16, 1)].min() > 12


@pytest.mark.parametrize("shape", [(9, 7), (9, 7, 3)])
def test_the_overlay_is_a_blend(shape):
    random = np.random.default_rng(0)
    picture = random.integers(0, 256, shape, np.uint8)
    labels = random.choice(np.uint8([0, 1, 255]), (9, 7))
    weight = 0.3 * (labels != 255)[..., None]
    blend = weight * colour_labels(labels)[..., :3] + (1 - weight) * np.atleast_3d(picture)
    np.testing.assert_allclose(overlay(picture, labels, opacity=0.3), blend, atol=0.51)


def test_outlines_lie_on_both_sides_of_a_border():
    labels = np.uint8([[0, 0, 1, 1]] * 2)
    assert outlines(labels).tolist() == outlines(labels.T).T.tolist() == [[255, 0, 1, 255]] * 2


def test_a_legend_is_filled_and_checked():
    filled = Legend(("ink",), ("#000000",)).filled(2)
    assert filled == Legend(("ink", "Class 1"), ("#000000", CLASS_COLOURS[1]))
    with pytest.raises(InputError, match="got 'red'"):
        Legend(colours=("red",))
