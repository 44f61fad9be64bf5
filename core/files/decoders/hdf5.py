"""HDF5 through h5py. Each array of numbers with two to five axes is a data set."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..raster import Datasets, Decoder
from ..sizes import Scale, scale_from
from .axes import Axes, array_decoder, guess_axes, likeliest_first


@contextmanager
def open_planes(path: Path) -> Iterator[Datasets]:
    """Links to other files are not followed."""
    with h5py.File(path, "r", locking=False) as file:
        shapes = {}

        def note(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset) and item.dtype.kind in "biufc":
                shapes[name] = item.shape or ()

        file.visititems(note)
        yield {name: partial(_decoder, file[name]) for name in likeliest_first(shapes)}


def _decoder(array: Any) -> Decoder:
    """Fiji's plug-in and PlantSeg store a voxel's size, and ilastik names the axes."""
    steps = np.ravel(array.attrs.get("element_size_um", []))[::-1]
    if "axistags" in array.attrs:
        names = [axis["key"] for axis in json.loads(array.attrs["axistags"])["axes"]]
    else:
        names = [dimension.label for dimension in array.dims]
    if {"X", "Y"} <= set(axes := "".join(name[:1] or "Q" for name in names).upper()):
        named = Axes(axes, array.shape)
    elif len(steps) == 3 and array.ndim > 2:
        last = array.ndim > 3 and guess_axes(array.shape).endswith("C")
        named = Axes(("TZYXC" if last else "TCZYX")[-array.ndim :], array.shape)
    else:
        named = Axes(guess_axes(array.shape), array.shape)
    scale = scale_from("element_size_um", "µm", *steps[:3]) if len(steps) > 1 else Scale()
    return array_decoder(array.__getitem__, named, array.dtype, array.chunks, scale=scale)
