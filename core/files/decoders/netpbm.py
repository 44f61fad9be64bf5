"""PBM, PGM and PPM, through netpbmfile, which keeps 16-bit colour."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from netpbmfile import NetpbmFile

from ..raster import Decoder, Raster, check_size, split_alpha

_BITMAPS = ("P1", "P4")
_WRITTEN_AS_TEXT = ("P1", "P2", "P3")


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """A binary file may hold several pictures, each after a header of its own."""
    with path.open("rb") as handle:
        first, size = NetpbmFile(handle), path.stat().st_size
        check_size(first.height, first.width, first.depth)
        row = -(-first.width // 8) if first.magicnumber in _BITMAPS else first.width * first.depth
        stride = first.dataoffset + first.height * row * first.dtype.itemsize
        if first.magicnumber in _WRITTEN_AS_TEXT:
            stride = size

        def decode(plane: int) -> Raster:
            handle.seek(plane * stride)
            samples = NetpbmFile(BytesIO(handle.read(stride))).asarray()
            samples = samples.reshape(first.height, first.width, first.depth)
            # In a bitmap, 1 is ink.
            return split_alpha(samples == 0 if first.magicnumber in _BITMAPS else samples)

        yield Decoder(max(1, size // stride), decode)
