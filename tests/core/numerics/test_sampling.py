"""What the sampler reads is what the image holds there, and rare things are among it."""

import numpy as np
import pytest

from peanoseg.core.numerics.sampling import Sampler
from peanoseg.core.runtime.source import check_source


def sampler_of(*images, **given):
    return Sampler([check_source(each, 3, axes="ZYX", **given) for each in images], None, 2)


@pytest.mark.parametrize("shape", [(1, 1, 90_000), (1, 700, 900), (90, 40, 50), (1, 5, 7)])
def test_windows_and_strokes_lie_where_they_say(shape):
    rng = np.random.default_rng(0)
    image, mask = rng.standard_normal(shape), rng.random(shape) < 0.8
    scribbles = np.where(rng.random(shape) < 30 / image.size, rng.integers(3, size=shape), 255)
    sampler = sampler_of(image, mask=mask, scribbles=scribbles)
    values = (image - sampler.units.centre) / sampler.units.spread * mask
    scene, painted = sampler.windows(24, 20_000), sampler.painted()
    places = scene.corners[:, :1, None], *scene.places
    assert scene.values[0] == pytest.approx(values[places], abs=1e-5)
    assert np.array_equal(scene.valid, mask[places])
    assert scene.valid.sum() == pytest.approx(min(20_000, mask.sum()), rel=0.15)
    assert set(np.unique(scene.scribbles)) - {255} == {0, 1, 2}
    assert len(painted.marks) == np.count_nonzero(mask & (scribbles != 255))
    assert np.array_equal(painted.marks, scribbles[*painted.places])
    assert painted.values[0] == pytest.approx(values[*painted.places], abs=1e-5)


def test_a_rare_bright_spot_in_any_image_is_in_a_window():
    images = np.random.default_rng(1).standard_normal((3, 1, 600, 600))
    images[2, 0, 300:310, 410:420] += 20
    assert sampler_of(*images).windows(32, 10_000).values.max() > 15


def test_a_mask_smaller_than_the_overviews_steps_is_found():
    image = np.random.default_rng(2).standard_normal((1, 1200, 1200))
    mask = np.zeros(image.shape, bool)
    mask[0, 601:603, 601:603] = True
    assert sampler_of(image, mask=mask).windows(32, 10_000).valid.sum() == 4
