"""PBM, PGM and PPM, through netpbmfile, which keeps 16-bit colour."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from netpbmfile import NetpbmFile

from ..raster import Planes, Raster, check_size, split_alpha


@contextmanager
def open_planes(path: Path) -> Iterator[Planes]:
    """Each picture of the file is a plane."""
    with path.open("rb") as handle, NetpbmFile(handle) as file:
        check_size(file.height, file.width, file.depth)

        def decode(frame: int) -> Raster:
            samples = file.asarray().reshape(-1, file.height, file.width, file.depth)[frame]
            # In a bitmap, 1 is ink.
            return split_alpha(samples == 0 if file.magicnumber in ("P1", "P4") else samples)

        yield Planes(max(1, file.frames), decode)
