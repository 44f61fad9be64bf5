"""NIfTI in the geometry of a NIfTI input, so that viewers lay the two over each other."""

import gzip
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

import numpy as np
from nibabel.affines import from_matvec

from ....errors import InputError
from ....image import Image, ScannerPlacement
from ..encoding import AddPlane, Picture, layout_of, without_pixels

_IN_MEMORY = 1 << 26


@contextmanager
def open_writer(file: BinaryIO, most: int) -> Iterator[AddPlane]:
    """The header comes first but is known last, so the planes wait in a temporary file."""
    planes: list[Image] = []
    last = Picture(np.empty(0))

    def add(picture: Picture, image: Image) -> None:
        nonlocal last
        last = picture
        voxels.write(picture.values.tobytes())
        planes.append(without_pixels(image))

    with SpooledTemporaryFile(_IN_MEMORY) as voxels:
        yield add
        voxels.seek(0)
        with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
            _header(planes, last).write_to(packed)
            shutil.copyfileobj(voxels, packed)


def _header(planes: list[Image], sample: Picture) -> Any:
    first = planes[0]
    if not isinstance(first.placement, ScannerPlacement) or not (filled := layout_of(planes)):
        raise InputError("NIfTI is written only for neighbouring planes of a NIfTI input")
    (frames, slices), header = filled, first.placement.header.copy()
    steps = header["pixdim"].copy()
    axes = 4 if frames > 1 else min(3, header["dim"][0])
    header.set_data_shape((*first.shape[::-1], slices, frames)[:axes])
    header.set_data_dtype(sample.values.dtype)
    header["pixdim"], header["vox_offset"] = steps, header.single_vox_offset
    header.set_intent("label" if sample.palette else "none")
    if offset := first.plane % first.layout.slices:
        shift = from_matvec(np.eye(3), np.array([0, 0, offset]))
        header.set_sform(header.get_best_affine() @ shift, int(header["sform_code"]) or "aligned")
        header.set_qform(header.get_qform() @ shift, int(header["qform_code"]))
    return header
