"""TIFF as an ImageJ hyperstack, with its slices, frames, spacing and interval."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

import numpy as np

from ....arrays import NO_LABEL
from ....image import Image
from ...display import colour_table
from ...stored.documents import software
from ..encoding import AddPlane, Picture, layout_of, without_pixels

_DOCUMENT_NAME, _GDAL_NODATA = 269, 42113
_CLASSIC_TIFF_BYTES = 3_900_000_000
_SPELLINGS = {"µm": "micron", "Å": r"\u00C5", "in": "inch"}


@contextmanager
def open_writer(file: BinaryIO, most: int) -> Iterator[AddPlane]:
    """For at `most` so many planes. The description is written last, when the planes are known."""
    from tifffile import TiffWriter, tiffcomment

    planes: list[Image] = []
    writer: Any = None
    sample = np.empty(0)

    def add(picture: Picture, image: Image) -> None:
        nonlocal writer, sample
        sample, tags = picture.values, page_tags(picture, image)
        if not planes:
            big = sample.nbytes * most > _CLASSIC_TIFF_BYTES
            writer = stack.enter_context(TiffWriter(file, bigtiff=big, ome=False))
            tags["description"] = "to be written"
        for page in sample if _channels(sample) > 1 else [sample]:
            writer.write(page, metadata=None, software=software(), **tags)
        planes.append(without_pixels(image))

    with ExitStack() as stack:
        yield add
    file.seek(0)
    tiffcomment(file, _description(planes, sample))


def _channels(values: Any) -> int:
    return len(values) if values.dtype.kind == "f" and values.ndim == 3 else 1


def page_tags(picture: Picture, image: Image) -> dict[str, Any]:
    """The keywords with which tifffile writes one page."""
    values = picture.values
    tags: dict[str, Any] = {"photometric": "minisblack", "resolutionunit": "none"}
    if values.dtype.kind == "f":
        # Noisy floats would barely shrink, and ImageJ reads plain pages only if they adjoin.
        tags |= {"contiguous": True, "extratags": [(_GDAL_NODATA, 2, 0, "nan", False)]}
    else:
        tags |= {"compression": "zlib", "compressionargs": {"level": 1}}
        if values.ndim == 3:
            tags["photometric"] = "rgb"
    if picture.palette:
        colours = colour_table(picture.palette)[:, :3].T.astype(np.uint16) * 257
        extra = [(_GDAL_NODATA, 2, 0, str(NO_LABEL)), (_DOCUMENT_NAME, 2, 0, picture.notes)]
        tags |= {"photometric": "palette", "colormap": colours, "extratags": extra}
    if size := image.pixel_size:
        tags["resolution"] = (1 / size.width, 1 / size.height)
    return tags


def _description(planes: list[Image], sample: Any) -> str:
    first, channels, filled = planes[0], _channels(sample), layout_of(planes)
    if any(each.shape != first.shape for each in planes):
        return "pages of several sizes"
    frames, slices = filled or (1, len(planes))
    along_z = filled and first.layout.along_z
    unit = first.unit or ("pixel" if first.slice_spacing else "")
    fields = {
        "ImageJ": "1.11a",
        "images": len(planes) * channels,
        "channels": channels > 1 and channels,
        # Unnamed pages stay unnamed, where ImageJ lets them.
        "slices": slices > 1 and (along_z or frames * channels > 1) and slices,
        "frames": frames > 1 and frames,
        "hyperstack": sum(each > 1 for each in (channels, slices, frames)) > 1 and "true",
        "mode": channels > 1 and "grayscale",
        "unit": _SPELLINGS.get(unit, unit),
        "spacing": filled and first.slice_spacing,
        "finterval": frames > 1 and first.layout.interval,
        **({"min": "0.0", "max": "1.0"} if sample.dtype.kind == "f" else {}),
    }
    return "".join(f"{name}={value}\n" for name, value in fields.items() if value)
