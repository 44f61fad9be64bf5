"""Draw the samples that have a truth again: `python -m peanoseg.resources.redraw`."""

import imageio.v3 as iio
import numpy as np
import tifffile
from scipy.ndimage import gaussian_filter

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


def draw_rock() -> tuple[Array, Array]:
    """Likewise, of a volume whose slices are twice as far apart as its pixels."""
    rng = np.random.default_rng(0)
    field = gaussian_filter(rng.standard_normal((40, 96, 96)), (1.6, 3.2, 3.2))
    truth = field / field.std() > np.linspace(-0.3, -1.4, len(field))[:, None, None]
    pixels = 100 + 50 * truth + 32 * rng.standard_normal(truth.shape)
    return np.rint(pixels / 4).clip(0, 63).astype(np.uint8) * 4, truth * np.uint8(255)


if __name__ == "__main__":
    for name in _NOISES:
        for path, values in zip(SAMPLES[name][2:4], draw_sample(name), strict=True):
            iio.imwrite(str(path), values, optimize=True)
    for path, values in zip(SAMPLES["rock"][2:4], rock := draw_rock(), strict=True):
        calibration = {"axes": "ZYX", "spacing": 5, "unit": "um"}
        options = {"resolution": (0.4, 0.4), "compression": "zlib", "metadata": calibration}
        tifffile.imwrite(str(path), values, imagej=True, **options)  # type: ignore[arg-type]
    iio.imwrite(SAMPLES["rock"].icon, rock[0][20], optimize=True)
