"""The files in which map software keeps an image's place, mask and scale beside it."""

from dataclasses import replace
from pathlib import Path

from ..raster import Decoder, Raster

_DRIVERS = {b"\x89": "PNG", b"\xff": "JPEG", b"B": "BMP", b"G": "GIF", b"R": "WEBP"}


def sidecars(path: Path) -> tuple[Path, ...]:
    """Those that exist. A world file of a.tif may be a.tfw, a.tifw or a.wld."""
    suffix = path.suffix[1:].lower()
    worlds = (f".{suffix[:1]}{suffix[-1:]}w", f".{suffix}w", ".wld", ".tab")
    endings = [(path.stem, each) for each in worlds]
    endings += [(path.name, ".aux.xml"), (path.name, ".msk")]
    names = (start + spelt for start, end in endings for spelt in (end, end.upper()))
    return tuple(each for each in map(path.with_name, names) if each.is_file())


def with_sidecars(decoder: Decoder, path: Path) -> Decoder:
    """A picture with such files is read as GDAL reads it."""
    if decoder.layout.planes > 1 or not (files := sidecars(path)):
        return decoder
    from .gdal import read_map

    def decode(plane: int) -> Raster:
        own = decoder.decode(plane)
        with path.open("rb") as file:
            mapped = read_map(str(path.absolute()), _DRIVERS[file.read(1)])
        # A viewer leaves statistics beside any picture, which must change nothing.
        if mapped.placement is None and not mapped.calibration and mapped.shown.all():
            return own
        return replace(mapped, notes=own.notes)

    return decoder._replace(decode=decode, files=lambda: files)
