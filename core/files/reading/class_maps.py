"""Truths and masks, in the many ways that people save them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Array, Bools, Labels
from ...errors import InputError
from ...settings import MAX_CLASSES
from .opening import PathLike, open_file, reading
from .swatches import Swatches, as_shaped, check_shape, read_swatches


def read_truth(path: PathLike, shape: Sequence[int] | None = None, plane: int = 0) -> Labels:
    """True classes, 255 where unknown.

    Class numbers are kept; other grey levels and colours are numbered from dark to bright.

    Args:
        path: Any image file. One with a single plane serves every `plane`.
        shape: The (H, W) or (Z, H, W) that it must have.
        plane: Which page of a stack, or the first of a volume.
    """
    swatches = read_swatches(path, shape, plane)
    with reading(path):
        swatches = swatches.sharpened()
        return as_shaped(swatches.numbered(_numbering(swatches, swatches.levels)), shape)


def read_truths(path: PathLike, shape: Sequence[int] | None = None) -> Iterator[Labels]:
    """Every plane of a truth, numbered alike even where a plane lacks a class."""
    with open_file(path) as file:

        def swatches_of(plane: int) -> Swatches:
            raster = file.decode(plane)
            with reading(path):
                return Swatches.of(check_shape(raster, shape)).sharpened()

        levels = np.unique(
            np.concatenate([swatches_of(p).levels for p in range(file.layout.planes)])
        )
        for plane in range(file.layout.planes):
            swatches = swatches_of(plane)
            with reading(path):
                truth = swatches.numbered(_numbering(swatches, levels))
            yield truth


def read_mask(path: PathLike, shape: Sequence[int] | None = None, plane: int = 0) -> Bools:
    """True where the file is neither black nor transparent. Arguments as `read_truth`.

    In a file without black, the darkest of its values takes black's place.
    """
    swatches = read_swatches(path, shape, plane, by_appearance=True)
    with reading(path):
        swatches = swatches.sharpened()
    levels = swatches.levels
    if len(levels) > MAX_CLASSES and not swatches.is_flat():
        raise InputError(
            f"cannot read {path}: a mask must be black outside and white inside, "
            f"but this is a picture of {len(levels)} shades"
        )
    outside = max(0, levels[0]) if len(levels) > 1 else 0
    return as_shaped(swatches.valid & (swatches.keys > outside), shape)


def _numbering(swatches: Swatches, levels: Array) -> dict[float, int]:
    """The class of each of `levels` that has one."""
    if (numbers := swatches.class_numbers(levels)) is not None:
        return numbers
    check_class_count(len(levels))
    return {level: rank for rank, level in enumerate(levels)}


def check_class_count(count: int) -> None:
    """Explain a file that has too many values to be a map of classes."""
    if count > MAX_CLASSES:
        raise InputError(
            f"it has {count} different values, but at most {MAX_CLASSES} classes are allowed; "
            "JPEG and smoothing blend classes, so save it as PNG with hard edges"
        )
