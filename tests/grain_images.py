"""Six bright grains: two that touch, a holed one, one on the border, a speck and a plain one."""

import numpy as np
import tifffile
from scipy import ndimage

ROWS, COLUMNS = np.mgrid[:96, :128]
PAIR, OTHER, HOLED, CUT, SPECK, PLAIN = (25, 25), (25, 47), (68, 30), (50, 126), (80, 100), (30, 90)


def disc(centre, radius):
    return np.hypot(ROWS - centre[0], COLUMNS - centre[1]) < radius


GRAINS = disc(PAIR, 13) | disc(OTHER, 13) | disc(CUT, 10) | disc(SPECK, 3.5) | disc(PLAIN, 11)
GRAINS |= disc(HOLED, 16) & ~disc((HOLED[0], HOLED[1] + 7), 4)


def grain_pixels(seed=0, grains=GRAINS):
    noise = np.random.default_rng(seed).normal(0, 8, grains.shape)
    return (60 + 100 * ndimage.gaussian_filter(1.0 * grains, 0.7) + noise).astype(np.uint8)


def write_grains(path, seed=0, grains=GRAINS):
    path.parent.mkdir(exist_ok=True)
    options = {"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}}
    tifffile.imwrite(path, grain_pixels(seed, grains), **options)
    return path
