"""Small images with soft edges and grainy noise, which Auto gives to its network."""

import numpy as np
from scipy.ndimage import gaussian_filter


def regions(shape=(96, 120), shares=(0.65, 0.35), seed=0, size=6):
    """Irregular regions, of which each class has its share."""
    field = gaussian_filter(np.random.default_rng(seed).standard_normal(shape), size)
    return np.digitize(field, np.quantile(field, np.cumsum(shares)[:-1])).astype(np.uint8)


def photograph(levels, noise=0.15, seed=0, blur=1.2):
    """The levels out of focus, under slightly correlated noise of this deviation."""
    grain = gaussian_filter(np.random.default_rng([seed, 1]).standard_normal(levels.shape), 0.8)
    return gaussian_filter(levels.astype(float), blur) + noise * grain / grain.std()


def eight_bit(values):
    """Level 0 becomes 70, and level 1 becomes 130."""
    return np.rint(70 + 60 * values).clip(0, 255).astype(np.uint8)


def three_levels(seed=0):
    """Classes, and their 8-bit image. It has two fair answers for two classes."""
    classes = regions(shares=(0.4, 0.3, 0.3), seed=seed, size=9)
    return classes, eight_bit(photograph(classes, 0.1, seed, blur=0.8))


def framed(pixels, width=8, fill=0):
    """The pixels in a frame, and where that is."""
    frame = np.pad(np.zeros(pixels.shape[:2], bool), width, constant_values=True)
    widths = [(width, width)] * 2 + [(0, 0)] * (pixels.ndim - 2)
    return np.pad(pixels, widths, constant_values=fill), frame
