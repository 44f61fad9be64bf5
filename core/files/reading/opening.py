"""Opening any image through its decoder, with each failure turned into a one-line reason."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from ...arrays import NO_LABEL
from ...errors import InputError
from ...image import Layout
from ...settings import require_whole
from .formats import DICOM, ZARR, files_in, identify
from .raster import MAX_PLANES, Datasets, Decoder, Raster, Tiles

PathLike = str | os.PathLike[str]

_NAMES_LISTED = 12


class ReadOptions(TypedDict, total=False):
    """The keywords of `read_image`, `read_planes` and `read_volume`.

    Attributes:
        dataset: Which image of a file that has several, by name or by number from 0.
        pixel_size: In place of the file's: "0.5 µm", or "0.5 x 0.5 x 2 µm" for X, Y and Z.
        volume: Whether the planes lie along Z, though the file calls them pages or frames.
    """

    dataset: str | int | None
    pixel_size: str | None
    volume: bool


@contextmanager
def open_file(
    path: PathLike, dataset: str | int | None = None, volume: bool = False
) -> Iterator[Decoder]:
    """The decoder of one of the images in a file or a folder. The keywords are `ReadOptions`."""
    with ExitStack() as stack:
        with reading(path):
            known = identify(Path(path))
        with reading(path), _decoding(known.name):
            file = _chosen(stack.enter_context(known.open(Path(path))), dataset)
            if not 0 < (planes := file.layout.planes) <= MAX_PLANES:
                raise InputError(f"it has {planes:,} planes, but must have 1 to {MAX_PLANES:,}")

        def decode(plane: int) -> Raster:
            raster: Raster = guarded(
                lambda: file.decode(require_whole("plane", plane, 0, planes - 1))
            )
            if raster.notes and raster.indices is not None:  # our own labels
                return replace(raster, opaque=raster.indices != NO_LABEL)
            return raster

        def guarded(read: Callable[..., Any], *arguments: object) -> Any:
            with reading(path), _decoding(known.name):
                return read(*arguments)

        def levels() -> list[Tiles]:
            return [
                each._replace(read=partial(guarded, each.read)) for each in guarded(file.levels)
            ]

        layout = _as_volume(file.layout) if volume else file.layout
        yield file._replace(decode=decode, levels=levels, layout=layout)


def _as_volume(layout: Layout) -> Layout:
    """With its slices along Z or, if it has none, its frames."""
    if layout.slices > 1:
        return layout._replace(along_z=True)
    return Layout(slices=layout.frames, along_z=layout.frames > 1)


def read_layout(path: PathLike, **options: Unpack[ReadOptions]) -> Layout:
    """How the planes are arranged, from the header."""
    with open_file(path, options.get("dataset"), options.get("volume", False)) as file:
        return file.layout


def files_of(path: PathLike, dataset: str | int | None = None) -> list[Path]:
    """Every file that an image is read from, such as its slices or its world file."""
    with open_file(path, dataset) as file:
        return [each for each in dict.fromkeys([Path(path), *file.files()]) if each.is_file()]


def is_one_image(folder: Path) -> bool:
    """Whether a folder is a Zarr store or a DICOM series, and not a folder of separate images."""
    known = identify(folder)
    if known is not DICOM:
        return known is ZARR
    try:
        return len(files_in(folder)) > 1 and len(files_of(folder)) > 1
    except InputError:
        return True  # reading it will say what is wrong


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Put the file's name before the reason why it cannot be used."""
    try:
        yield
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {(error.strerror or str(error)).lower()}") from error
    except MemoryError as error:
        raise InputError(f"cannot read {path}: there is not enough memory") from error


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # codecs raise every kind of error on damaged data
        told = error.__cause__ if "previous exception" in str(error) else error
        detail = " ".join(str(told).split())[:120] or type(error).__name__
        raise InputError(
            f"the {name} file is cut short, damaged or of an unusual kind ({detail})"
        ) from error


def _chosen(found: Decoder | Datasets, wanted: str | int | None) -> Decoder:
    datasets = {"0": lambda: found} if isinstance(found, Decoder) else found
    if not (names := tuple(datasets)):
        raise InputError("it holds no image")
    numbered = {str(number): name for number, name in enumerate(names)}
    asked = "0" if wanted is None else str(wanted).strip("/")
    name = asked if isinstance(wanted, str) and asked in names else numbered.get(asked)
    if name is None:
        listed = ", ".join(map(repr, names[:_NAMES_LISTED]))
        if len(names) > _NAMES_LISTED:
            listed += ", …"
        raise InputError(f"dataset must be one of {listed}, or its number from 0, got {wanted!r}")
    decoder = datasets[name]()
    return decoder._replace(datasets=names, dataset=name) if len(names) > 1 else decoder
