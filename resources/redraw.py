"""Draw the samples that have a truth again: `python -m peanoseg.resources.redraw`."""

import imageio.v3 as iio
import numpy as np

from peanoseg.core import add_noise, draw_classes
from peanoseg.core.internal import Array

from . import SAMPLES

_SIDE = 256
_NOISES = {
    "fish": ("white", 0.7),
    "coast": ("speckle", 0.5),
    "shell": ("correlated", 0.5),
    "maze": ("white", 0.4),
    "sunset": ("white", 0.6),
}


def draw_sample(name: str) -> tuple[Array, Array]:
    """The 8-bit pixels of a sample, and its classes as greys from black to white."""
    truth = draw_classes(name, _SIDE)
    kind, level = _NOISES[name]
    pixels = add_noise(truth, kind, level)
    if name == "maze":
        y, x = np.mgrid[:_SIDE, :_SIDE] / _SIDE
        pixels += 2.5 * np.exp(-((x - 0.3) ** 2 + (y - 0.35) ** 2) / 0.45)
    # Speckle scales with brightness, so its zero must stay at zero.
    black = 0 if kind == "speckle" else pixels.min()
    greys = np.rint(255 * (pixels - black) / (pixels.max() - black))
    return greys.astype(np.uint8), truth * (255 // truth.max())


if __name__ == "__main__":
    for name, sample in SAMPLES.items():
        if sample.truth is not None:
            pixels, classes = draw_sample(name)
            iio.imwrite(sample.image, pixels, optimize=True)
            iio.imwrite(sample.truth, classes, optimize=True)
