"""MRC maps, tomograms and image stacks, through mrcfile."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import mrcfile
import numpy as np

from ....arrays import Array
from ....errors import InputError
from ....runtime.limits import require_memory
from ..formats import GZIP
from ..raster import Decoder
from ..sizes import Scale, scale_from
from .axes import Axes, array_decoder

warnings.filterwarnings("ignore", module="mrcfile")  # what matters is found again here

_IMOD = b"IMOD"  # at byte 152, and then a flag that says whether bytes are signed


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """Columns, rows and sections are taken as stored, each with the spacing of its own axis."""
    with mrcfile.open(path, permissive=True, header_only=True) as file:
        header = file.header
    shape = int(header.nz), int(header.ny), int(header.nx)
    dtype = mrcfile.utils.data_dtype_from_header(header)
    stamp = header.tobytes()[152:157]
    unsigned = dtype == np.int8 and (not stamp[4] & 1 if stamp[:4] == _IMOD else header.dmax > 127)

    with path.open("rb") as stored:
        packed = stored.read(2) == GZIP

    @lru_cache(int(packed))  # a map that was kept would count as the process's memory
    def sections() -> Array:
        if packed:
            require_memory(math.prod(shape), 2 * dtype.itemsize)
        data = (mrcfile.open if packed else mrcfile.mmap)(path, permissive=True).data
        if data is None:
            raise InputError("the MRC file is cut short")
        return np.asarray(data.reshape(shape).view(np.uint8) if unsigned else data.reshape(shape))

    # A space group over 400 marks a series of volumes. Tomograms too may have 0, as images do.
    slices = int(header.mz) if header.ispg > 400 and header.mz > 0 else shape[0]
    stack = header.ispg == 0 and header.mz != header.nz
    axes = Axes("TQYX" if stack else "TZYX", (shape[0] // slices, slices, *shape[1:]))
    scale = _scale(header)
    yield array_decoder(
        lambda index: sections().reshape(axes.shape)[index],
        axes,
        dtype,
        in_parts=not packed,
        scale=scale._replace(slice_spacing=None) if stack else scale,
    )


def _scale(header: Any) -> Scale:
    counts = header.mx, header.my, header.mz
    steps = [
        n and float(f"{side / n:.7g}") for side, n in zip(header.cella.item(), counts, strict=True)
    ]
    order = [int(axis) - 1 for axis in (header.mapc, header.mapr, header.maps)]
    if steps[0] == steps[1] == 1:  # what programs write when they do not know
        return Scale()
    return scale_from(
        "the MRC header", "Å", *(np.take(steps, order) if sorted(order) == [0, 1, 2] else steps)
    )
