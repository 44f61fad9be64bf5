"""GeoTIFF through rasterio, in the input's place on the map. Classes' probabilities are bands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import rasterio
from rasterio.io import MemoryFile

from ....arrays import NO_LABEL
from ....image import Image, MapPlacement
from ...display import colour_table
from ...stored.documents import software
from ..encoding import AddPlane, Picture


@contextmanager
def open_writer(file: BinaryIO, most: int) -> Iterator[AddPlane]:
    """Each further plane is a page, which GDAL calls a subdataset."""
    with MemoryFile(ext=".tif") as memory:
        yield lambda picture, image: _add(memory.name, picture, image)
        file.write(memory.getbuffer())


def _add(name: str, picture: Picture, image: Image) -> None:
    with open_page(name, picture, image, append_subdataset="yes") as page:
        page.write(picture.bands)


@contextmanager
def open_page(name: str, picture: Picture, image: Image, **more: object) -> Iterator[Any]:
    """One as large as the image, for values like the picture's."""
    bands, floating = picture.bands, picture.values.dtype.kind == "f"
    nodata: float | None
    if floating:
        nodata, photometric = np.nan, "minisblack"
    elif picture.palette:
        nodata, photometric = NO_LABEL, "palette"
    else:
        nodata, photometric = None, "rgb" if len(bands) > 1 else "minisblack"
    with rasterio.open(
        name,
        "w",
        "GTiff",
        *image.shape[::-1],
        len(bands),
        dtype=bands.dtype,
        nodata=nodata,
        photometric=photometric,
        bigtiff="if_safer",
        **more,
        **({} if floating else {"compress": "deflate", "zlevel": 1}),
        **(image.placement.keywords if isinstance(image.placement, MapPlacement) else {}),
    ) as page:
        page.update_tags(TIFFTAG_SOFTWARE=software())
        if picture.palette:
            page.update_tags(TIFFTAG_DOCUMENTNAME=picture.notes.decode())
            page.write_colormap(1, dict(enumerate(colour_table(picture.palette).tolist())))
        yield page
