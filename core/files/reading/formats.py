"""The table of image formats. A new format is one decoder and one line here."""

import re
import zlib
from contextlib import AbstractContextManager, suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from .raster import Datasets, Decoder

GZIP = b"\x1f\x8b"


class Format(NamedTuple):
    """A format, known by how its files begin.

    Attributes:
        suffixes: What its files are usually called, for dialogs and folders.
        signature: A regular expression for the first bytes.
        decoder: The module of `decoders` whose `open_planes(path)` reads it.
        unsigned: Whether older files lack the signature, and so are known by their suffix.
    """

    name: str
    suffixes: tuple[str, ...]
    signature: bytes
    decoder: str
    unsigned: bool = False

    def open(self, path: Path) -> AbstractContextManager[Decoder | Datasets]:
        """Read the header. Decoders are slow to import, so each waits until it is needed."""
        module = import_module(f".decoders.{self.decoder}", __package__)
        opened: AbstractContextManager[Decoder | Datasets] = module.open_planes(path)
        return opened

    def names(self, path: Path) -> bool:
        """Whether `path` has one of its suffixes."""
        return path.name.lower().endswith(self.suffixes)


_JP2 = rb"\0\0\0\x0cjP  "
_MRC = (".mrc", ".mrcs", ".map", ".rec", ".st", ".mrc.gz", ".map.gz")

DICOM = Format("DICOM", (".dcm", ".dicom", ".ima"), rb".{128}DICM", "dicom", unsigned=True)
ZARR = Format("Zarr", (".zarr",), rb"(?!)", "ome_zarr")
SLICES = Format("stack of slices", (), rb"(?!)", "slices")

FORMATS = (
    DICOM,  # which may begin as a TIFF too
    Format("PNG", (".png",), rb"\x89PNG", "png"),
    Format("JPEG", (".jpg", ".jpeg", ".jfif"), rb"\xff\xd8\xff", "pictures"),
    Format(
        "TIFF",
        (".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk", ".svs"),
        rb"II[*+]\0|MM\0[*+]",
        "tiff",
    ),
    Format("BMP", (".bmp",), rb"BM.{12}.\0\0\0", "pictures"),
    Format("WebP", (".webp",), rb"RIFF....WEBP", "pictures"),
    Format("GIF", (".gif",), rb"GIF8[79]a", "pictures"),
    Format("PGM/PPM", (".pgm", ".ppm", ".pbm", ".pnm"), rb"P[1-6][\s#]", "netpbm"),
    Format("NumPy", (".npy",), rb"\x93NUMPY", "npy"),
    Format("JPEG 2000", (".jp2", ".j2k", ".jpf", ".jpx"), _JP2 + rb"|\xffO\xffQ", "jpeg2000"),
    Format("NIfTI", (".nii", ".nii.gz"), rb".{344}n\+1\0|.{4}n\+2\0", "nifti"),
    Format("MRC", _MRC, rb".{208}MAP[ \0]", "mrc", unsigned=True),
    Format("NRRD", (".nrrd", ".nhdr"), rb"NRRD000", "nrrd"),
    Format("HDF5", (".h5", ".hdf5", ".hdf"), rb"(.{512})?\x89HDF", "hdf5"),
    Format("ND2", (".nd2",), rb"\xda\xce\xbe\x0a|" + _JP2, "nd2"),
    Format("CZI", (".czi",), rb"ZISRAWFILE", "czi"),
    ZARR,
)

IMAGE_SUFFIXES = tuple(suffix for known in FORMATS for suffix in known.suffixes)


def identify(path: Path) -> Format:
    """The format of a file's content, whatever its name says; or that of a folder."""
    if path.is_dir():
        if is_zarr(path):
            return ZARR
        files = files_in(path)
        return DICOM if 2 * sum(map(is_dicom, files[:64])) > len(files[:64]) else SLICES
    head = _head(path)
    if not head:
        raise InputError("the file is empty")
    formats: tuple[Format, ...] = FORMATS
    if head.startswith(GZIP):
        formats = tuple(known for known in FORMATS if known.suffixes[-1].endswith(".gz"))
        with suppress(zlib.error):
            head = zlib.decompressobj(31).decompress(head, 1024)
    signed = [known for known in formats if re.match(known.signature, head, re.DOTALL)]
    named = [known for known in signed if known.names(path)]
    unsigned = [known for known in formats if known.unsigned and known.names(path)]
    if candidates := named + signed + unsigned:
        return candidates[0]
    names = ", ".join(known.name for known in FORMATS)
    raise InputError(f"it is not an image in a known format ({names})")


def is_zarr(folder: Path) -> bool:
    """Whether a folder is a Zarr store."""
    return any((folder / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def is_dicom(path: Path) -> bool:
    """Whether a file is DICOM. Scanners often give those no suffix."""
    with suppress(OSError):
        return DICOM.names(path) or bool(re.match(DICOM.signature, _head(path), re.DOTALL))
    return False


def is_image_name(path: Path) -> bool:
    """Whether it has the suffix of an image."""
    return path.name.lower().endswith(IMAGE_SUFFIXES)


def stem_of(path: Path) -> str:
    """An image's name without its suffix, of which ".nii.gz" is one."""
    if path.is_dir() and not ZARR.names(path):
        return path.resolve().name or "volume"
    return Path(re.sub(r"\.gz$", "", path.name, flags=re.IGNORECASE)).stem


def files_in(folder: Path) -> list[Path]:
    """Its files and Zarr stores as people number them, 2 before 10, without the hidden ones.

    Those include the "._" twins that macOS leaves on shared disks.
    """
    visible = (path for path in folder.iterdir() if path.name[0] != ".")
    found = (path for path in visible if not path.is_dir() or ZARR.names(path))
    return sorted(found, key=lambda path: (numbered(stem_of(path)), path.name))


def numbered(name: str) -> list[int | str]:
    """A name's words and numbers by turns, which sort as people expect."""
    parts = re.split("([0-9]+)", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
