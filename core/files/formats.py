"""The table of image formats. A new format is one decoder and one line here."""

import re
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .raster import Decoder


class Format(NamedTuple):
    """A format, known by how its files begin.

    Attributes:
        suffixes: What its files are usually called, for dialogs and folders.
        signature: A regular expression for the first bytes.
        decoder: The module of `decoders` whose `open_planes(path)` reads it.
    """

    name: str
    suffixes: tuple[str, ...]
    signature: bytes
    decoder: str

    def open(self, path: Path) -> AbstractContextManager[Decoder]:
        """Read the header. Decoders are slow to import, so each waits until it is needed."""
        module = import_module(f".decoders.{self.decoder}", __package__)
        opened: AbstractContextManager[Decoder] = module.open_planes(path)
        return opened


FORMATS = (
    Format("PNG", (".png",), rb"\x89PNG", "png"),
    Format("JPEG", (".jpg", ".jpeg", ".jfif"), rb"\xff\xd8\xff", "pictures"),
    Format("TIFF", (".tif", ".tiff", ".btf", ".tf8"), rb"II[*+]\0|MM\0[*+]", "tiff"),
    Format("BMP", (".bmp",), rb"BM.{12}.\0\0\0", "pictures"),
    Format("WebP", (".webp",), rb"RIFF....WEBP", "pictures"),
    Format("GIF", (".gif",), rb"GIF8[79]a", "pictures"),
    Format("PGM/PPM", (".pgm", ".ppm", ".pbm", ".pnm"), rb"P[1-6]\s", "netpbm"),
    Format("NumPy", (".npy",), rb"\x93NUMPY", "npy"),
)

IMAGE_SUFFIXES = tuple(suffix for known in FORMATS for suffix in known.suffixes)


def identify(path: Path) -> Format:
    """The format of a file's content, whatever its name says."""
    with path.open("rb") as file:
        head = file.read(32)
    if not head:
        raise InputError("the file is empty")
    for known in FORMATS:
        if re.match(known.signature, head, re.DOTALL):
            return known
    names = ", ".join(known.name for known in FORMATS)
    raise InputError(f"it is not an image in a known format ({names})")
