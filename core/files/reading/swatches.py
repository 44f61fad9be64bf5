"""A file of flat colours, such as a truth, a mask or strokes, reduced to one key per pixel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import NO_LABEL, Array, Bools, Labels
from ...errors import InputError
from ...settings import MAX_CLASSES
from ..display import colour_table
from .blending import brighter_tone, is_blended
from .images import valid_pixels
from .opening import PathLike, open_file, reading
from .raster import Raster, is_grey


@dataclass(frozen=True, eq=False)
class Swatches:
    """Which pixels of a file have the same colour.

    Attributes:
        keys: (H, W) palette entries, grey values, or colours packed to sort from dark to bright.
        valid: (H, W), False where transparent or without data.
        raster: What the file holds.
    """

    keys: Array
    valid: Bools
    raster: Raster

    @classmethod
    def of(cls, raster: Raster, by_appearance: bool = False) -> "Swatches":
        """`by_appearance` skips the order of foreign palettes."""
        samples = raster.samples
        valid, grey = valid_pixels(raster), is_grey(samples)
        if raster.indices is not None:
            # A palette of one colour shows nothing: whoever saved it meant the entries.
            blank = grey and not np.ptp(samples) and np.ptp(raster.indices)
            if raster.notes or blank or not (grey or by_appearance):
                return cls(raster.indices, valid, raster)
        return cls(samples[..., 0] if grey else _packed(samples), valid, raster)

    @cached_property
    def levels(self) -> Array:
        """The keys of valid pixels, each once and in order."""
        # Only the first pixel of each run needs sorting.
        starts = self.valid.copy()
        starts[:, 1:] &= (self.keys[:, 1:] != self.keys[:, :-1]) | ~self.valid[:, :-1]
        return np.unique(self.keys[starts])

    @property
    def indexed(self) -> bool:
        """Whether the keys are palette entries."""
        return self.keys is self.raster.indices

    def colours(self) -> dict[float, str]:
        """The "#rrggbb" of each level; empty for a file that is not of 8 bits."""
        if self.raster.samples.dtype != np.uint8:
            return {}
        places = {key: np.argmax((self.keys == key) & self.valid) for key in self.levels}
        found = {
            key: self.raster.samples[divmod(at, self.keys.shape[1])] for key, at in places.items()
        }
        return {key: "#" + np.resize(colour, 3).tobytes().hex() for key, colour in found.items()}

    def is_flat(self) -> bool:
        """Whether most pixels equal their neighbour, as in a map of objects but not a photo."""
        return bool(np.mean(self.keys[:, 1:] == self.keys[:, :-1]) > 0.8)

    def numbered(self, numbers: dict[float, int]) -> Labels:
        """(H, W) the number given to each pixel's key, or 255."""
        labels = np.full(self.keys.shape, NO_LABEL, np.uint8)
        for level, number in numbers.items():
            np.copyto(labels, number, where=(self.keys == level) & self.valid)
        return labels

    def class_numbers(self, levels: Array) -> dict[float, int] | None:
        """The classes of `levels`, if they are class numbers or our own colours for them.

        255 and negative values then stand for no class. Black and white are not class numbers.
        """
        if not self.indexed and not is_grey(self.raster.samples):
            ours = _packed(colour_table()[:MAX_CLASSES, :3])
            known = {key: number for number, key in enumerate(ours) if key in levels}
            unlabelled = len(known) > 1 and levels[0] == 0  # black, as in our labels
            return known if len(known) + unlabelled == len(levels) else None
        classes = levels[(levels >= 0) & (levels != NO_LABEL)]
        if not np.isin(classes, range(MAX_CLASSES)).all():
            return None
        if len(classes) < min(2, len(levels)) and not self.raster.notes:
            return None
        return {level: int(level) for level in classes}

    def sharpened(self) -> "Swatches":
        """As two levels, if it is a two-tone drawing: blended, or on a transparent ground."""
        opaque, levels = self.raster.shown, self.levels
        if self.raster.notes:
            return self
        if len(levels) == 1 and self.raster.alpha is not None and not opaque.all():
            return self._two_tone(opaque, np.ones_like(opaque))
        if len(levels) <= 2 or self.class_numbers(levels) is not None:
            return self
        few = len(levels) <= MAX_CLASSES
        if few and not is_blended(self.keys, levels):
            return self
        if (bright := brighter_tone(self.raster.samples, self.valid)) is not None:
            return self._two_tone(bright, self.valid)
        if few:
            raise InputError("smoothing has blended its classes: save it with hard edges")
        return self

    def _two_tone(self, inside: Bools, valid: Bools) -> "Swatches":
        keys = inside * np.uint8(255)
        return replace(self, keys=keys, valid=valid, raster=Raster(keys[..., None]))


def read_swatches(
    path: PathLike, shape: Sequence[int] | None, plane: int, by_appearance: bool = False
) -> Swatches:
    """One plane of a file or, for the `shape` of a volume, its slices from `plane` on.

    A file with one plane serves every plane, and one with one volume every volume. Slices come one
    beneath another, so that they are numbered alike; `as_shaped` parts them again.
    """
    depth = shape[0] if shape is not None and len(shape) == 3 else 1
    with open_file(path) as file:
        if (total := file.layout.planes) > 1 and total % depth:
            raise InputError(
                f"cannot read {path}: it has {total} planes, but the volume has {depth}"
            )
        numbers = range(total) if total in (1, depth) else range(plane, plane + depth)
        rasters = [file.decode(number) for number in numbers]
    with reading(path):
        for raster in rasters:
            check_shape(raster, shape)
        return Swatches.of(_joined(rasters), by_appearance)


def check_shape(raster: Raster, shape: Sequence[int] | None) -> Raster:
    """The raster, if it has the height and width that `shape` ends in."""
    height, width = raster.samples.shape[:2]
    wanted = (height, width) if shape is None else (1, *shape)[-2:]
    if (height, width) != wanted:
        raise InputError(f"it is {width}×{height} pixels, but the image is {wanted[1]}×{wanted[0]}")
    return raster


def as_shaped(values: Array, shape: Sequence[int] | None) -> Array:
    """What was made of `read_swatches`, as a volume again if it was read for one."""
    if shape is None or len(shape) < 3:
        return values
    slices = values.reshape(-1, *shape[1:])
    return slices if len(slices) == shape[0] else slices.repeat(shape[0], axis=0)


def _joined(rasters: list[Raster]) -> Raster:
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(each, name) for each in rasters])
        for name, first in vars(rasters[0]).items()
        if isinstance(first, np.ndarray) and rasters[1:]
    }
    return replace(rasters[0], **arrays)


def _packed(colours: Array) -> Array:
    if colours.shape[-1] != 3:
        raise InputError(f"it must be grey or RGB, but has {colours.shape[-1]} channels")
    if colours.dtype != np.uint8:
        finite = np.nan_to_num(colours.astype(np.float32), posinf=0).clip(0)
        colours = np.rint(finite / (finite.max() or 1) * 255)
    red, green, blue = np.moveaxis(colours.astype(np.uint32), -1, 0)
    return np.asarray((red + green + blue) // 3 << 24 | red << 16 | green << 8 | blue)
