"""The size, the mean and the doubt of a segmentation's classes."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import NO_LABEL, Array, Doubles, Floats, Labels
from ..image import Image, PixelSize
from ..runtime.blocks import row_bands


def class_counts(labels: Labels, classes: int) -> Array:
    """(K,) the number of pixels in each class."""
    counts = np.zeros(classes, np.int64)
    for rows in row_bands(labels.shape):
        counts += [np.count_nonzero(labels[rows] == label) for label in range(classes)]
    return counts


def class_areas(labels: Labels, classes: int, pixel_size: PixelSize | None) -> Doubles:
    """(K,) the area of each class, in the pixel size's unit squared, or else in pixels."""
    return class_counts(labels, classes) * (1.0 if pixel_size is None else pixel_size.area)


def class_means(labels: Labels, classes: int, image: Image | ArrayLike) -> Doubles:
    """(K, C) the mean calibrated value of each class in each channel; NaN for an empty class."""
    pixels = np.asarray(image.pixels if isinstance(image, Image) else image)
    pixels = pixels.reshape(*labels.shape, -1)
    sums = np.zeros((pixels.shape[-1], classes))
    for rows in row_bands(labels.shape):
        band = labels[rows].ravel().astype(np.intp)
        values = image.calibrated(pixels[rows]) if isinstance(image, Image) else pixels[rows]
        for channel, total in enumerate(sums):
            total += np.bincount(band, values[..., channel].ravel(), classes)[:classes]
    counts = class_counts(labels, classes)
    return np.asarray(sums / np.where(counts, counts, np.nan)).T


def uncertainty(probabilities: Floats, labels: Labels | None = None) -> Floats:
    """The chance that each label is wrong, from 0 to 1 − 1/K; 0 where `labels` has no data."""
    doubt = np.empty(probabilities.shape[:-1], np.float32)
    for rows in row_bands(doubt.shape):
        highest = np.maximum.reduce(np.moveaxis(probabilities[rows], -1, 0))
        np.clip(1 - highest, 0, 1, out=doubt[rows])
        if labels is not None:
            doubt[rows] *= labels[rows] != NO_LABEL
    return doubt
