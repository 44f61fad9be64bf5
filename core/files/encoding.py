"""Write pictures as PNG, or as pages of a TIFF. Compression is light, to keep exports quick."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ..arrays import NO_LABEL, Array
from ..image import Image
from ..runtime.blocks import row_bands
from .calibration import METRES
from .display import colour_table
from .stored.documents import DocumentKind, software

LABELS = DocumentKind("labels", 1)

_GDAL_NODATA = 42113
_CLASSIC_TIFF_BYTES = 3_900_000_000


class Picture(NamedTuple):
    """One plane to write.

    Attributes:
        values: Bytes, (H, W) or (H, W, 3); or floats from 0 to 1, (H, W) or (K, H, W).
        palette: The colours of the values, if they are labels. 255 is then no data.
        notes: JSON to store beside labels, by which they are later known as this program's.
    """

    values: Array
    palette: tuple[str, ...] = ()
    notes: bytes = b""


def write_png(file: BinaryIO, picture: Picture) -> None:
    """Floats become grey levels from 0 to 255."""
    import imagecodecs
    import PIL.Image
    from PIL.PngImagePlugin import PngInfo

    values = _as_bytes(picture.values)
    if not picture.palette:
        png = imagecodecs.PNG
        # Looking for runs alone is twice as fast on grey, and packs it as well.
        strategy = png.STRATEGY.RLE if values.ndim == 2 else None
        file.write(
            imagecodecs.png_encode(values, level=1, strategy=strategy, filter=png.FILTER.SUB)
        )
        return
    indexed = PIL.Image.fromarray(values)
    indexed.putpalette(colour_table(picture.palette)[:, :3].tobytes())
    text = PngInfo()
    text.add_itxt("peanoseg", picture.notes.decode())
    indexed.save(file, "PNG", compress_level=1, transparency=NO_LABEL, pnginfo=text)


@contextmanager
def picture_writer(
    file: BinaryIO, target: Path, size: int
) -> Iterator[Callable[[Picture, Image], None]]:
    """A function that writes a PNG, or adds a TIFF page that is sized and placed as an image.

    `target` is the name that `file` will have, and `size` the most bytes to expect.
    """
    if target.suffix == ".png":
        yield lambda picture, _: write_png(file, picture)
        return
    from tifffile import TiffWriter

    def add(picture: Picture, image: Image) -> None:
        writer.write(picture.values, metadata=None, software=software(), **_tags(picture, image))

    with TiffWriter(file, bigtiff=size > _CLASSIC_TIFF_BYTES, ome=False) as writer:
        yield add


def _tags(picture: Picture, image: Image) -> dict[str, Any]:
    values = picture.values
    extra: list[tuple[int, int, int, Any]] = list(image.placement)
    tags: dict[str, Any] = {"photometric": "minisblack", "extratags": extra}
    if values.dtype.kind == "f":  # noisy floats would barely shrink
        extra.append((_GDAL_NODATA, 2, 0, "nan"))
        tags["planarconfig"] = "separate" if values.ndim == 3 else None
    else:
        tags |= {"compression": "zlib", "compressionargs": {"level": 1}}
        if values.ndim == 3:
            tags["photometric"] = "rgb"
    if picture.palette:
        extra.append((_GDAL_NODATA, 2, 0, str(NO_LABEL)))
        colours = colour_table(picture.palette)[:, :3].T.astype(np.uint16) * 257
        tags |= {"photometric": "palette", "colormap": colours, "description": picture.notes}
    size = image.pixel_size
    if size is not None and size.unit in METRES and not image.placement:
        centimetre = 0.01 / METRES[size.unit]
        tags["resolution"] = (centimetre / size.width, centimetre / size.height)
        tags["resolutionunit"] = "centimeter"
    return tags


def _as_bytes(values: Array) -> Array:
    if values.dtype.kind != "f":
        return np.ascontiguousarray(values)
    grey = np.empty(values.shape, np.uint8)
    for rows in row_bands(values.shape):
        grey[rows] = np.fmax(values[rows], 0) * 255 + 0.5
    return grey
