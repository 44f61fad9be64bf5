"""HDF5 through h5py. Each array of numbers with two to five axes is a data set."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.polynomial import Polynomial

from ....errors import InputError
from ..raster import Datasets, Decoder, Raster
from ..sizes import Scale, scale_from
from .axes import Axes, array_decoder, guess_axes, likeliest_first

_AXES = {name: name[0].upper() for name in ("x", "y", "z", "t", "time", "c", "channel", "channels")}
_AXES |= {"slice": "Z", "depth": "Z", "band": "C"}
_NETCDF = {"_FillValue": np.nan, "add_offset": 0, "scale_factor": 1}


@contextmanager
def open_planes(path: Path) -> Iterator[Datasets]:
    """Links to other files count too, as a detector's master file has them."""
    with h5py.File(path, "r", locking=False) as file:
        names: list[str] = []
        file.visit_links(names.append)
        items = {name: file.get(name) for name in names}
        arrays = {
            n: a
            for n, a in items.items()
            if isinstance(a, h5py.Dataset) and a.dtype.kind in "biufc"
        }
        # An array with several links counts once, under its first name.
        first = {array.id: name for name, array in reversed(arrays.items())}
        shapes = {name: arrays[name].shape or () for name in arrays if name in first.values()}
        yield {name: partial(_decoder, arrays[name]) for name in likeliest_first(shapes)}


def _decoder(array: Any) -> Decoder:
    """Fiji's plug-in and PlantSeg store a voxel's size, and ilastik names the axes."""
    own = Path(array.file.filename)
    parts = [each.file_name for each in array.virtual_sources()] if array.is_virtual else []
    files = [own, *(own.parent / name for name in parts if name != ".")]
    if missing := [each.name for each in files if not each.is_file()]:
        raise InputError(f"some of its data are in {missing[0]}, which is missing")
    steps = np.ravel(array.attrs.get("element_size_um", []))[::-1]
    if "axistags" in array.attrs:
        names = [axis["key"] for axis in json.loads(array.attrs["axistags"])["axes"]]
    else:
        names = [dimension.label for dimension in array.dims]
    if {"X", "Y"} <= set(axes := "".join(_AXES.get(name.lower(), "Q") for name in names)):
        named = Axes(axes, array.shape)
    elif len(steps) == 3 and array.ndim > 2:
        last = array.ndim > 3 and guess_axes(array.shape).endswith("C")
        named = Axes(("TZYXC" if last else "TCZYX")[-array.ndim :], array.shape)
    else:
        named = Axes(guess_axes(array.shape), array.shape)
    scale = scale_from("element_size_um", "µm", *steps[:3]) if len(steps) > 1 else Scale()
    decoder = array_decoder(
        array.__getitem__, named, array.dtype, array.chunks, in_parts=True, scale=scale
    )
    fill, *terms = (np.ravel(array.attrs.get(name, usual))[0] for name, usual in _NETCDF.items())

    def decode(read: Callable[..., Raster], *where: object) -> Raster:
        raster = read(*where)
        calibration = (Polynomial(terms),) * raster.samples.shape[2] * (terms != [0, 1])
        present = raster.samples != fill if "_FillValue" in array.attrs else None
        return replace(raster, present=present, calibration=calibration)

    levels = [each._replace(read=partial(decode, each.read)) for each in decoder.levels()]
    return Decoder(decoder.layout, partial(decode, decoder.decode), lambda: files, lambda: levels)
