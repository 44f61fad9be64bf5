"""Checking what the user hands in, once, at the entry; and reading it a window at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import NO_LABEL, Array, Bools, Floats, Labels
from ..errors import InputError
from ..grid import Grid, grid_of
from ..image import Image
from .blocks import Window, row_bands
from .lazy import Box, Lazy, both, box_of
from .limits import require_memory
from .work import in_parallel


class Part(NamedTuple):
    """A window of an image, as it is stored."""

    pixels: Array  # (..., C)
    valid: Bools
    scribbles: Labels | None


@dataclass(frozen=True, eq=False)
class Source:
    """The user's arrays, checked.

    Attributes:
        pixels: Any array that can be sliced, with the grid's axes and perhaps one of channels.
        mask: Shaped as `grid.box`: False where a pixel is left out. None leaves none out.
        scribbles: Likewise the painted classes; None if there are none.
        drift: (Z, 2, C) the offset that `read` takes off each plane, and the gain it divides by.
        vast: Whether it is too large to be looked at whole, even a plane at a time.
        padding: Tells the margins of a vast image from a box's pixels (D, H, W, C).
    """

    pixels: Any
    grid: Grid
    mask: Bools | Lazy | None = None
    scribbles: Labels | None = None
    drift: Floats | None = None
    vast: bool = False
    padding: Callable[[Box, Array], Bools] | None = None

    @property
    def dtype(self) -> Any:
        """That of what `read` gives."""
        return self.pixels.dtype if self.drift is None else np.result_type(self.pixels.dtype, "f4")

    @property
    def channels(self) -> int:
        """How many the image has."""
        return int(self.pixels.shape[-1]) if len(self.pixels.shape) > self.grid.ndim else 1

    def read(self, window: Window) -> Part:
        """A window of `grid.box`. Pixels that are not finite are not valid."""
        shape = [
            len(range(n)[at])
            for n, at in zip(self.grid.box, window, strict=True)
            if type(at) is slice
        ]
        pixels = np.asarray(self.pixels[window[-self.grid.ndim :]]).reshape(*shape, self.channels)
        valid = np.ones(shape, bool) if self.mask is None else self.mask[window].copy()
        for channel in np.moveaxis(pixels, -1, 0) if pixels.dtype.kind == "f" else ():
            valid &= np.isfinite(channel)
        if self.padding is not None:
            box = box_of(window, self.grid.box)
            valid &= ~self.padding(box, pixels.reshape(*map(len, box), self.channels)).reshape(
                shape
            )
        if self.drift is not None:
            offset, gain = np.moveaxis(self.drift[window[0]], -2, 0)[..., None, None, :]
            pixels = (pixels - offset) / gain
        if self.scribbles is None:
            return Part(pixels, valid, None)
        return Part(pixels, valid, np.where(valid, self.scribbles[window], np.uint8(NO_LABEL)))

    def relit(self, offset: Any, gain: Any) -> "Source":
        """With `offset` taken off what it reads, and the rest divided by `gain`; (Z, C) at most."""
        shape = self.grid.box[0], self.channels
        own, by = (
            (np.zeros(shape), np.ones(shape)) if self.drift is None else self.drift.swapaxes(0, 1)
        )
        return replace(self, drift=np.stack([own + by * offset, by * gain], 1, dtype=np.float32))

    def kept(self) -> "Source":
        """With pixels of its own, so that the caller may go on to change its array in memory."""
        if _is_on_disk(self.pixels) or _is_frozen(self.pixels):
            return self
        require_memory(self.grid.size, self.pixels.itemsize * self.channels)
        own = np.empty(self.pixels.shape, self.pixels.dtype)
        bands = row_bands(own.shape, 1 << 22)
        in_parallel(lambda rows: np.copyto(own[rows], self.pixels[rows]), bands)
        return replace(self, pixels=own)


def check_source(
    image: Image | ArrayLike,
    classes: int,
    mask: ArrayLike | None = None,
    scribbles: ArrayLike | None = None,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
) -> Source:
    """Validate what `segment`, `fit` or `apply` was given."""
    given: Any = image.pixels if isinstance(image, Image) else image
    pixels = given if _is_on_disk(given) else np.asarray(given)
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"image must hold real numbers, got values of type {pixels.dtype}")
    if isinstance(image, Image):
        axes = axes or "ZYX"[-image.valid.ndim :] + "C" * (pixels.ndim > image.valid.ndim)
    grid = grid_of(tuple(pixels.shape), axes, spacing)
    masks = [] if mask is None else [_mask("mask", mask, grid)]
    if isinstance(image, Image):
        grid = image.grid if spacing is None else grid
        masks.append(_mask("valid", image.valid, grid))
    if np.ma.isMaskedArray(image):
        masks.append(~np.ma.getmaskarray(image).reshape(*grid.box, -1).any(axis=-1))
    masks = [each for each in masks if isinstance(each, Lazy) or not _is_all(each)]
    strokes = check_marks("scribbles", scribbles, grid, classes)
    return Source(pixels, grid, reduce(both, masks[1:], _own(masks[0])) if masks else None, strokes)


def _mask(name: str, given: Any, grid: Grid) -> Any:
    if isinstance(given, Lazy) and given.shape == grid.shape:
        return given.boxed()
    return _shaped(name, given, grid).astype(bool, copy=False)


def _is_all(mask: Bools) -> bool:
    """A mask that repeats one value is not gone through."""
    return bool(mask[tuple(slice(None) if step else 0 for step in mask.strides)].all())


def _own(mask: Any) -> Any:
    return mask if isinstance(mask, Lazy) else mask.copy()


def _is_on_disk(array: object) -> bool:
    """Whether it is mapped from a file, or is chunked as those of Zarr, HDF5 and Dask are."""
    return isinstance(array, np.memmap) or getattr(array, "chunks", None) is not None


def _is_frozen(array: Array) -> bool:
    return not array.flags.writeable and array.base is None


def _shaped(name: str, given: ArrayLike, grid: Grid) -> Array:
    array = np.asarray(given)
    if array.shape != grid.shape:
        raise InputError(f"{name} must have the image's shape {grid.shape}, got {array.shape}")
    return array.reshape(grid.box)


def check_marks(name: str, given: ArrayLike | None, grid: Grid, classes: int) -> Labels | None:
    """Painted classes, shaped as `grid.box`; None if there are none."""
    if given is None:
        return None
    strokes = _shaped(name, given, grid)
    if strokes.dtype.kind not in "iu":
        raise InputError(f"{name} must hold whole numbers, got values of type {strokes.dtype}")
    painted = strokes[strokes != NO_LABEL]
    stray = painted[(painted < 0) | (painted >= classes)]
    if stray.size:
        raise InputError(
            f"{name} must hold classes 0 to {classes - 1}, or {NO_LABEL} where unpainted, "
            f"got {stray[0]}"
        )
    return strokes.astype(np.uint8, order="C") if painted.size else None
