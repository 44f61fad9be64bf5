"""PNG, which holds one plane and no pixel size."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from ....arrays import Array
from ....runtime.blocks import row_bands
from ...display import colour_table
from ..encoding import AddPlane, Picture


@contextmanager
def open_writer(file: BinaryIO, most: int) -> Iterator[AddPlane]:
    """Nothing is transparent, since ImageJ would then open labels as RGB."""
    yield lambda picture, _: write_png(file, picture)


def write_png(file: BinaryIO, picture: Picture, transparent: int | None = None) -> None:
    """Floats become grey levels from 0 to 255. One entry of a palette may be `transparent`."""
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
    indexed.save(file, "PNG", compress_level=1, transparency=transparent, pnginfo=text)


def _as_bytes(values: Array) -> Array:
    if values.dtype.kind != "f":
        return np.ascontiguousarray(values)
    grey = np.empty(values.shape, np.uint8)
    for rows in row_bands(values.shape):
        grey[rows] = np.fmax(values[rows], 0) * 255 + 0.5
    return grey
