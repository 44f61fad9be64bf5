"""The size, the mean and the doubt of a segmentation's classes."""

from typing import NamedTuple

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


class ClassSums(NamedTuple):
    """(Z, K) the pixels of each class in each plane, and (K, C) the total of their values."""

    counts: Array
    totals: Doubles

    @property
    def means(self) -> Doubles:
        """(K, C), NaN for an empty class."""
        counts = self.counts.sum(axis=0)[:, None]
        return np.asarray(self.totals / np.where(counts, counts, np.nan))


def class_sums(labels: Labels, classes: int, image: Image | ArrayLike) -> ClassSums:
    """Of calibrated values. They add up over the parts of an image."""
    pixels = np.asarray(image.pixels if isinstance(image, Image) else image)
    pixels = pixels.reshape(*labels.shape, -1)
    sums = np.zeros((pixels.shape[-1], classes))
    for rows in row_bands(labels.shape):
        band = labels[rows].ravel().astype(np.intp)
        values = image.calibrated(pixels[rows]) if isinstance(image, Image) else pixels[rows]
        for channel, total in enumerate(sums):
            total += np.bincount(band, values[..., channel].ravel(), classes)[:classes]
    planes = labels if labels.ndim == 3 else [labels]
    return ClassSums(np.array([class_counts(plane, classes) for plane in planes]), sums.T)


def class_means(labels: Labels, classes: int, image: Image | ArrayLike) -> Doubles:
    """(K, C) the mean calibrated value of each class in each channel; NaN for an empty class."""
    return class_sums(labels, classes, image).means


def uncertainty(probabilities: Floats, labels: Labels | None = None) -> Floats:
    """The chance that each label is wrong, from 0 to 1 − 1/K; 0 where `labels` has no data."""
    doubt = np.empty(probabilities.shape[:-1], np.float32)
    for rows in row_bands(doubt.shape):
        highest = np.maximum.reduce(np.moveaxis(probabilities[rows], -1, 0))
        np.clip(1 - highest, 0, 1, out=doubt[rows])
        if labels is not None:
            doubt[rows] *= labels[rows] != NO_LABEL
    return doubt
