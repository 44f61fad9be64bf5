"""NIfTI 1 and 2, through nibabel. Columns, rows and slices are its axes i, j and k."""

import gzip
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from ....arrays import Array
from ....errors import InputError
from ....image import ScannerPlacement
from ..formats import GZIP
from ..raster import RGB_NAMES, Decoder
from ..sizes import scale_from, seconds
from .axes import Axes, array_decoder

logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)  # it prints what it has mended

_MOST_DEFLATION = 1032
_GEOMETRY = (
    "dim",
    *("pixdim", "xyzt_units", "toffset", "qform_code", "sform_code", "srow_x", "srow_y", "srow_z"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
)


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """Values come with their slope and intercept applied."""
    with path.open("rb") as stored:
        file: Any = gzip.GzipFile(fileobj=stored) if stored.peek(2).startswith(GZIP) else stored
        kind: Any = nibabel.Nifti2Image if file.read(8)[4:] == b"n+2\0" else nibabel.Nifti1Image
        file.seek(0)
        image = kind.from_stream(file)
        header, array = image.header, image.dataobj
        size = array.offset + math.prod(array.shape) * array.dtype.itemsize
        coloured = array.dtype.names is not None

        def read(index: tuple[Any, ...]) -> Array:
            found: Array = array[index[: array.ndim]]
            if file.tell() >= size:
                file.read(1)  # which has gzip check its sum
            if coloured:
                return structured_to_unstructured(found)[..., :3]
            return found.astype(np.float32) if array.dtype.itemsize < 4 < found.itemsize else found

        length, time = header.get_xyzt_units()
        steps = np.abs(header["pixdim"][1:5])
        # Viewers go by the affine, where the two disagree.
        placed = np.linalg.norm(header.get_best_affine()[:3, :3], axis=0)
        steps[:3] = np.where(np.isclose(placed, steps[:3], rtol=1e-3), steps[:3], placed)
        names = "XYZTCQQ"[: array.ndim] + "S" * coloured
        decoder = array_decoder(
            read,
            Axes(names, array.shape + (3,) * coloured, seconds(steps[3], time)),
            np.uint8 if coloured else array.dtype,
            names=RGB_NAMES * coloured,
            scale=scale_from("the NIfTI header", length.replace("unknown", "mm"), *steps[:3]),
            placement=ScannerPlacement(_geometry(header)),
        )
        if path.stat().st_size * (1 if file is stored else _MOST_DEFLATION) < size:
            raise InputError("the NIfTI file is cut short")
        yield decoder


def _geometry(header: Any) -> Any:
    """A new header, since the file's may describe the patient."""
    bare = type(header)()
    for field in _GEOMETRY:
        bare[field] = header[field]
    return bare
