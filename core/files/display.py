"""Turn images and labels into 8-bit pictures, for panes and exports alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..arrays import NO_LABEL, Array, Bools, Labels
from ..image import Image
from ..numerics.sampling import spread_pixels
from ..runtime.blocks import row_bands
from .legend import CLASS_COLOURS

Bytes = NDArray[np.uint8]

# Paul Tol's muted colours: unlike the classes', so that the two maps are not confused.
AUXILIARY_COLOURS = (
    *("#332288", "#ddcc77", "#44aa99", "#cc6677", "#88ccee", "#882255", "#999933", "#aa4499"),
    *CLASS_COLOURS[:8],
)


def display_levels(image: Image) -> tuple[float, float]:
    """The values to show as black and white. Hot pixels and missing data do not decide them."""
    pixels, valid = _grid(image)
    sample = pixels[spread_pixels(valid, 65_536)].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return 0.0, 1.0
    low, high = np.quantile(sample, [0.002, 0.998], method="nearest")
    if low == high:
        low, high = sample.min(), sample.max()
    return float(low), float(high if high > low else low + max(1, abs(low)))


def display_pixels(image: Image, levels: tuple[float, float] | None = None) -> Bytes:
    """(H, W) grey, or (H, W, 3) from the first three channels; black where there is no data."""
    low, high = levels or display_levels(image)
    pixels, valid = _grid(image)
    shown = np.empty((*valid.shape, 1 if pixels.shape[2] == 1 else 3), np.uint8)
    # Two channels show as magenta and green, which colour-blind people can tell apart.
    channels = [0, 1, 0] if pixels.shape[2] == 2 else slice(3)
    precision = np.result_type(pixels.dtype, np.float32)
    for rows in row_bands(valid.shape):
        with np.errstate(over="ignore", invalid="ignore"):
            band = np.subtract(pixels[rows][..., channels], low, dtype=precision)
            band /= ((high - low) or 1) / 255
            band += 0.5
            shown[rows] = band.clip(0, 255, out=band)
        if not valid[rows].all():
            shown[rows][~valid[rows]] = 0
    return shown[..., 0] if shown.shape[2] == 1 else shown


def colour_table(colours: Sequence[str] = CLASS_COLOURS) -> Bytes:
    """(256, 4) RGBA for each label. Those beyond `colours`, such as 255, are transparent."""
    table = np.zeros((256, 4), np.uint8)
    for label, colour in enumerate(colours):
        table[label] = (*bytes.fromhex(colour[1:]), 255)
    return table


def colour_labels(labels: Labels, colours: Sequence[str] = CLASS_COLOURS) -> Bytes:
    """(H, W, 4) RGBA, transparent where there is no data."""
    table = colour_table(colours)
    coloured = np.empty((*labels.shape, 4), np.uint8)
    for rows in row_bands(labels.shape):
        table.take(labels[rows], axis=0, out=coloured[rows], mode="clip")
    return coloured


def overlay(
    picture: Bytes, labels: Labels, colours: Sequence[str] = CLASS_COLOURS, opacity: float = 0.4
) -> Bytes:
    """(H, W, 3) the labels' colours laid over a result of `display_pixels`."""
    table = colour_table(colours)
    weight = opacity * table[:, 3, None, None] / 255
    # Every blend of a label with a grey level, so that each pixel costs one look-up.
    blends = np.rint(weight * table[:, None, :3] + (1 - weight) * np.arange(256)[:, None])
    lookup = blends.astype(np.uint8).reshape(-1, 3)
    blended = np.empty((*labels.shape, 3), np.uint8)
    for rows in row_bands(labels.shape):
        entries = labels[rows].astype(np.uint16) << 8
        if picture.ndim == 2:
            lookup.take(entries | picture[rows], axis=0, out=blended[rows], mode="clip")
        else:
            for channel in range(3):
                blended[rows, :, channel] = lookup[:, channel][entries | picture[rows, :, channel]]
    return blended


def outlines(labels: Labels) -> Labels:
    """The labels of pixels that touch another class, and 255 elsewhere."""
    edge = np.zeros(labels.shape, bool)
    for marks, values in ((edge, labels), (edge.T, labels.T)):
        change = values[1:] != values[:-1]
        marks[1:] |= change
        marks[:-1] |= change
    return np.where(edge, labels, np.uint8(NO_LABEL))


def _grid(image: Image) -> tuple[Array, Bools]:
    valid = np.atleast_2d(image.valid)
    return image.pixels.reshape(*valid.shape, -1), valid
