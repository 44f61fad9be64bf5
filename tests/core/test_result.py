"""Signals, pictures and volumes from any array that can be sliced; and maps made on demand."""

import pickle

import numpy as np
import pytest

from peanoseg.core import Grid, Image, InputError, PixelSize, draw_classes, segment
from peanoseg.core.internal import MODELS

TRUTH = np.array([np.roll(draw_classes("coast", 48, 64), 3 * at, axis=1) for at in range(6)])
VOLUME, SECOND = 3.0 * TRUTH + np.random.default_rng(0).standard_normal((2, *TRUTH.shape))


class Chunked:
    """Stands in for a Zarr array, and notes the size of each read."""

    def __init__(self, array):
        self._array, self.reads = array, []
        self.shape, self.dtype, self.chunks = array.shape, array.dtype, (64, 64)

    def __getitem__(self, window):
        self.reads.append(self._array[window].size)
        return self._array[window]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("axes", ["ZYX", "ZYXC"])
def test_every_model_takes_a_volume(model, axes):
    pixels = VOLUME if axes == "ZYX" else np.stack([VOLUME, SECOND], -1)
    scribbles = np.full(TRUTH.shape, 255)
    scribbles[4, ::12] = TRUTH[4, ::12]
    given = {"scribbles": scribbles} if MODELS[model].needs_strokes else {}
    result = segment(pixels, axes=axes, spacing=(5, 2.5, 2.5), model=model, **given)
    assert result.grid == Grid(TRUTH.shape, (5.0, 2.5, 2.5))
    assert np.mean(result.labels != TRUTH) < 0.08
    assert np.array_equal(result.probabilities.argmax(axis=-1), result.labels)


def test_a_signal_may_have_channels_and_an_image_brings_its_grid():
    signal = np.column_stack([VOLUME.ravel(), SECOND.ravel()])
    assert np.mean(segment(signal, axes="XC", model="hmc").labels != TRUTH.ravel()) < 0.05
    image = Image(VOLUME[0], TRUTH[0] < 9, pixel_size=PixelSize(2.0, 3.0, "µm"))
    assert segment(image, model="kmeans").grid == Grid((48, 64), (3.0, 2.0), "µm")


def test_a_model_of_many_bands_knows_its_own_bands():
    bands = np.moveaxis(VOLUME[:, :10, :10], 0, -1)
    with pytest.raises(InputError, match="axes"):
        segment(bands)
    assert segment(bands, axes="YXC").model.apply(bands).labels.shape == (10, 10)


@pytest.mark.parametrize("model", ["auto", "hemc", "field", "kmeans"])
def test_a_chunked_array_is_read_in_parts_and_gives_the_same_labels(model):
    pixels = np.tile(VOLUME[0], (30, 24)) + np.random.default_rng(1).normal(0, 1, (1440, 1536))
    found = segment(stored := Chunked(pixels), model=model).labels
    assert max(stored.reads) < pixels.size / 3
    assert np.array_equal(found, segment(pixels, model=model).labels)


def test_maps_are_made_on_demand_from_the_pixels_as_they_were():
    pixels = VOLUME[0].copy()
    names = ["probabilities", "auxiliary", "weakening"]
    lazy, eager = segment(pixels, model="hemc"), segment(pixels, model="hemc", maps=names)
    assert (lazy.pending(names), eager.pending(names)) == (names, [])
    pixels[:] = 0
    lazy = pickle.loads(pickle.dumps(lazy))
    for name in names:
        assert np.array_equal(getattr(lazy, name), getattr(eager, name))
