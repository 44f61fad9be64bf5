"""Checking what the user hands in, once, at the entry."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NO_LABEL, Array, Bools, Doubles, Labels
from .errors import InputError
from .image import Image
from .memory import require_memory

MAX_CHANNELS = 64

GAP = 48
"""Pixels without data between images that are fitted together, so that none reaches the next."""


@dataclass(frozen=True, eq=False)
class Source:
    """The user's arrays, checked and brought to one layout.

    Attributes:
        pixels: (H, W, C) in their own type; a signal is one row.
        valid: (H, W), True where a pixel counts.
        scribbles: (H, W), or None when no valid pixel is painted.
        shape: Of one image: (N,) for a signal, else (H, W). Results take this shape.
    """

    pixels: Array
    valid: Bools
    scribbles: Labels | None
    shape: tuple[int, ...]


def check_source(
    image: Image | ArrayLike,
    classes: int,
    mask: ArrayLike | None,
    scribbles: ArrayLike | None,
    auxiliary_values: int = 0,
) -> Source:
    """Validate what `segment` or `apply` was given, and that there is memory enough for it."""
    pixels = np.asarray(image.pixels if isinstance(image, Image) else image)
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"image must hold real numbers, got values of type {pixels.dtype}")
    if not 1 <= pixels.ndim <= 3 or pixels.size == 0:
        raise InputError(f"image must have 1 to 3 axes, none empty, got shape {pixels.shape}")
    shape = pixels.shape[:2]
    grid = shape if len(shape) == 2 else (1, *shape)
    pixels = pixels.reshape(*grid, -1)
    if pixels.shape[2] > MAX_CHANNELS:
        raise InputError(
            f"image must have its channels last, and at most {MAX_CHANNELS}, "
            f"got shape {pixels.shape}"
        )
    require_memory(grid[0] * grid[1], pixels.shape[2], classes + auxiliary_values)
    valid = np.ones(grid, bool)
    if isinstance(image, Image):
        valid &= image.valid.reshape(grid)
    if np.ma.isMaskedArray(image):
        valid &= ~np.ma.getmaskarray(image).reshape(pixels.shape).any(axis=2)
    if pixels.dtype.kind == "f":
        for channel in np.moveaxis(pixels, 2, 0):
            valid &= np.isfinite(channel)
    if mask is not None:
        valid &= _shaped("mask", mask, shape).reshape(grid) != 0
    if scribbles is None:
        return Source(pixels, valid, None, shape)
    strokes = _shaped("scribbles", scribbles, shape).reshape(grid)
    return Source(pixels, valid, _check_scribbles(strokes, valid, classes), shape)


def joined(sources: Sequence[Source], planes: int) -> Source:
    """Images one below another, or signals end to end, for a fit with `planes` of results."""
    channels = sorted({source.pixels.shape[2] for source in sources})
    if len(channels) != 1:
        raise InputError(f"images must be one or more with equal channels, got channels {channels}")
    frame = np.max([source.valid.shape for source in sources], axis=0)
    step = (frame + GAP) * ((0, 1) if frame[0] == 1 else (1, 0))
    grid = frame + (len(sources) - 1) * step
    require_memory(int(grid.prod()), channels[0], planes)
    pixels = np.zeros((*grid, *channels), np.result_type(*(each.pixels.dtype for each in sources)))
    valid, scribbles = np.zeros(grid, bool), np.full(grid, NO_LABEL, np.uint8)
    for index, source in enumerate(sources):
        place = tuple(map(slice, index * step, index * step + source.valid.shape))
        pixels[place], valid[place] = source.pixels, source.valid
        if source.scribbles is not None:
            scribbles[place] = source.scribbles
    painted = any(source.scribbles is not None for source in sources)
    return Source(pixels, valid, scribbles if painted else None, tuple(frame.tolist()))


def across_frame(places: Array, size: int) -> Doubles:
    """Rows or columns as -1 to 1 within their own image, whose side is `size`."""
    return np.asarray((2 * (places % (size + GAP)) + 1) / size - 1)


def _shaped(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = np.asarray(given)
    if array.shape != shape:
        raise InputError(f"{name} must have the image's shape {shape}, got {array.shape}")
    return array


def _check_scribbles(strokes: Array, valid: Bools, classes: int) -> Labels | None:
    if strokes.dtype.kind not in "iu":
        raise InputError(f"scribbles must hold whole numbers, got values of type {strokes.dtype}")
    painted = strokes[strokes != NO_LABEL]
    stray = painted[(painted < 0) | (painted >= classes)]
    if stray.size:
        raise InputError(
            f"scribbles must hold classes 0 to {classes - 1}, or {NO_LABEL} where unpainted, "
            f"got {stray[0]}"
        )
    kept = np.full(valid.shape, NO_LABEL, np.uint8)
    np.copyto(kept, strokes, casting="unsafe", where=valid)
    return kept if kept.min() != NO_LABEL else None
