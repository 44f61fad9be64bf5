"""Nikon's ND2, through nd2."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import nd2
import numpy as np

from ....arrays import Array
from ..raster import Datasets, Decoder
from ..sizes import scale_from, seconds
from .axes import Axes, array_decoder


@contextmanager
def open_planes(path: Path) -> Iterator[Datasets]:
    """Each position of the stage is a data set."""
    with nd2.ND2File(path) as file:
        positions = range(file.sizes.get("P", 1))
        yield {f"Position {at + 1}": partial(_decoder, file, at) for at in positions}


def _decoder(file: Any, position: int) -> Decoder:
    sizes = {name: size for name, size in file.sizes.items() if name != "P"}
    loops = {name: size for name, size in file.sizes.items() if name not in "CYXS"}
    inner = [size for name, size in sizes.items() if name in "CYXS"]

    def read(index: tuple[Any, ...]) -> Array:
        places = dict(zip(sizes, index, strict=True), P=position)
        number = np.ravel_multi_index([places[name] for name in loops], list(loops.values()))
        return np.reshape(file.read_frame(int(number)), inner)

    channels = [] if file.is_legacy else file.metadata.channels
    known = channels[0].volume.axesCalibrated if channels else (True,) * 3
    steps = np.multiply(file.voxel_size(), known)
    periods = [
        each.parameters.periodDiff.avg for each in file.experiment if each.type == "TimeLoop"
    ]
    return array_decoder(
        read,
        Axes("".join(sizes), list(sizes.values()), seconds(next(iter(periods), None), "ms")),
        file.dtype,
        names=() if "S" in sizes else tuple(each.channel.name for each in channels),
        scale=scale_from("the ND2 metadata", "µm", *steps),
    )
