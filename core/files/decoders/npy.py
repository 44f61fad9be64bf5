"""NumPy's .npy, mapped into memory so that one plane is read at a time. Never a pickle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...grid import ends_in_channels
from ..raster import Decoder, Raster, check_size


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """The array as (N,), (H, W), (H, W, C), (planes, H, W) or (planes, H, W, C)."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.dtype.kind not in "biufc":
        raise InputError(f"the array must hold numbers, got values of type {array.dtype}")
    if not 1 <= array.ndim <= 4 or array.size == 0:
        raise InputError(f"the array must have 1 to 4 axes, none empty, got shape {array.shape}")
    stack = _as_stack(array)
    check_size(*stack.shape[1:])
    yield Decoder(len(stack), lambda plane: Raster(np.array(stack[plane], order="C")))


def _as_stack(array: Array) -> Array:
    """(planes, H, W, C). The format names no axes: a short last one is taken for channels."""
    if array.ndim <= 2:
        return np.atleast_2d(array)[None, ..., None]
    has_channels = ends_in_channels(array.shape)
    if array.ndim == 3:
        return array[None] if has_channels else array[..., None]
    return array if has_channels else np.moveaxis(array, 1, -1)
