import numpy as np
import pytest

from peanoseg.core import InputError, add_noise
from peanoseg.core.internal import NOISE_KINDS

HALVES = np.repeat(np.array([0, 1], np.uint8), 256)[:, None].repeat(500, axis=1)


def correlation(noise, down, right):
    height, width = noise.shape
    return np.corrcoef(noise[down:, right:].flat, noise[: height - down, : width - right].flat)[
        0, 1
    ]


def test_white_noise_has_the_level_and_no_correlation():
    noise = add_noise(HALVES, "white", 0.7) - HALVES - 1
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.7), abs=0.005)
    assert correlation(noise, 0, 1) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(("down", "right"), [(0, 1), (1, 0), (3, 4), (8, 0)])
def test_correlated_noise_falls_off_exponentially(down, right):
    noise = add_noise(HALVES, "correlated", 0.5, reach=3) - HALVES - 1
    assert noise.std() == pytest.approx(0.5, rel=0.03)
    expected = np.exp(-np.hypot(down, right) / 3)
    assert correlation(noise, down, right) == pytest.approx(expected, abs=0.025)


def test_correlated_noise_does_not_wrap_around():
    noise = add_noise(np.zeros((4000, 32), int), "correlated", reach=3)
    assert abs(np.corrcoef(noise[:, 0], noise[:, -1])[0, 1]) < 0.15


def test_speckle_grows_with_brightness():
    noisy = add_noise(HALVES, "speckle", 0.5)
    assert noisy.min() > 0
    for k in 0, 1:
        pixels = noisy[k == HALVES]
        assert (pixels.mean(), pixels.std()) == pytest.approx((k + 1, (k + 1) / 2), rel=0.01)


@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize("shape", [(9,), (1, 9), (3, 3)])
def test_every_kind_is_seeded_and_keeps_shape_and_no_data(kind, shape):
    classes = np.array([0, 1, 2, 255, 0, 1, 2, 0, 1], np.uint8).reshape(shape)
    noisy = add_noise(classes, kind, seed=4)
    assert noisy.dtype == np.float32
    np.testing.assert_array_equal(np.isnan(noisy), classes == 255)
    np.testing.assert_array_equal(noisy, add_noise(classes, kind, seed=4))
    assert noisy.flat[0] != add_noise(classes, kind, seed=5).flat[0]
    assert add_noise(classes, kind, 0).ravel()[:3].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((HALVES, "pink"), "kind must be one of"),
        ((HALVES, "white", -1), "level must be"),
        ((HALVES, "white", float("nan")), "level must be"),
        ((HALVES * 100,), "got 100"),
        ((HALVES / 2,), "whole numbers"),
    ],
)
def test_bad_arguments_are_named(arguments, reason):
    with pytest.raises(InputError, match=reason):
        add_noise(*arguments)
