"""JPEG 2000 through GDAL, which reads any bands at any bit depth, and their place on the map."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ....image import Layout
from ..raster import Decoder
from .gdal import read_map
from .sidecars import sidecars


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """One picture."""
    name = str(path.absolute())
    yield Decoder(Layout(), lambda _: read_map(name, "JP2OpenJPEG"), partial(sidecars, path))
