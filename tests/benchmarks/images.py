"""Class images, and ways to spoil them that the library's `add_noise` lacks."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from peanoseg.core import add_noise, draw_classes
from peanoseg.core.internal import NO_LABEL


def blobs(height, width=None, classes=2, radius=8):
    """Random rounded regions of equal total area. They keep their size as the image grows."""
    noise = np.random.default_rng(1).standard_normal((height, width or height), np.float32)
    field = ndimage.gaussian_filter(noise, radius)
    edges = np.quantile(field.ravel()[::7], np.arange(1, classes) / classes)
    return np.searchsorted(edges, field).astype(np.uint8)


def grains(side, classes, count=80):
    """A mosaic of the cells around random points, in which any class can touch any other."""
    centres = np.random.default_rng(classes).random((count, 2)) * side
    cells = KDTree(centres).query(np.indices((side, side)).reshape(2, -1).T)[1]
    return (cells % classes).reshape(side, side).astype(np.uint8)


def noisy_drawing(side):
    """Two classes 2σ apart, as float32."""
    return add_noise(draw_classes("fish", side), level=0.5)


def real_like(truth):
    """As through a lens: blurred edges, texture in each class, and a little sensor noise."""
    textured = add_noise(truth, "correlated", 0.25, seed=1, reach=2)
    sensor = np.random.default_rng(2).standard_normal(truth.shape, np.float32)
    return ndimage.gaussian_filter(textured, 1.2) + np.float32(0.06) * sensor


def in_bands(truth, bands):
    """Channels that together tell the classes apart as well as one does at 2σ."""
    level = 0.5 * bands**0.5
    return np.stack([add_noise(truth, level=level, seed=band) for band in range(bands)], axis=-1)


def paint(truth, strokes=6):
    """Short straight strokes, three pixels wide, in each class and never over its edge."""
    random = np.random.default_rng(3)
    scribbles = np.full(truth.shape, NO_LABEL, np.uint8)
    for label in np.unique(truth[truth != NO_LABEL]):
        inside = truth == label
        for start in random.choice(np.flatnonzero(inside), strokes):
            row, column = np.unravel_index(start, truth.shape)
            down, across = random.permutation([1, 12])
            stroke = np.s_[
                max(row - down, 0) : row + down + 1, max(column - across, 0) : column + across + 1
            ]
            scribbles[stroke][inside[stroke]] = label
    return scribbles
