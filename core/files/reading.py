"""From a file to an `Image`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError
from ..image import Image
from ..settings import require_whole
from .formats import identify
from .raster import Decoder, Raster

PathLike = str | os.PathLike[str]


def read_image(path: PathLike, plane: int = 0, channels: Sequence[int] | None = None) -> Image:
    """Read one plane as a viewer would show it, at full depth. Other planes are not decoded.

    Args:
        path: A file in one of the formats of `IMAGE_SUFFIXES`.
        plane: Which page or slice, from 0.
        channels: Which channels to keep, from 0; all by default.

    Raises:
        InputError: The file cannot be used. The message names it and the cause.
    """
    (image,) = read_planes(path, [plane], channels)
    return image


def read_planes(
    path: PathLike, planes: Iterable[int] | None = None, channels: Sequence[int] | None = None
) -> Iterator[Image]:
    """Read the given planes, or all, one at a time, while opening the file only once."""
    with open_file(path) as file:
        for plane in range(file.total) if planes is None else planes:
            raster = file.decode(plane)
            with reading(path):
                image = _image(raster, channels, Path(path), int(plane), file.total)
            yield image


def count_planes(path: PathLike) -> int:
    """The number of pages or slices, from the header."""
    with open_file(path) as file:
        return file.total


@contextmanager
def open_file(path: PathLike) -> Iterator[Decoder]:
    """The file's decoder, with each of its failures turned into an `InputError`."""
    with ExitStack() as stack:
        with reading(path):
            known = identify(Path(path))
        with reading(path), _decoding(known.name):
            file = stack.enter_context(known.open(Path(path)))

        def decode(plane: int) -> Raster:
            with reading(path), _decoding(known.name):
                return file.decode(require_whole("plane", plane, 0, file.total - 1))

        yield Decoder(file.total, decode)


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
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"the {name} file is cut short, damaged or of an unusual kind ({detail})"
        ) from error


def _image(
    raster: Raster, channels: Sequence[int] | None, path: Path, plane: int, planes: int
) -> Image:
    samples, count = raster.samples, raster.samples.shape[2]
    names = [*raster.names, *(f"Channel {index}" for index in range(len(raster.names), count))]
    if count == 1 and not raster.names:
        names = ["Grey"]
    if channels is not None:
        kept = [require_whole("channel", channel, 0, count - 1) for channel in channels]
        if not kept:
            raise InputError("channels must name at least one channel, got none")
        samples, names = samples[..., kept], [names[channel] for channel in kept]
    pixels = _plain(samples)
    return Image(
        pixels[..., 0] if pixels.shape[2] == 1 else pixels,
        valid_pixels(raster, samples),
        planes,
        plane,
        path,
        tuple(names),
        raster.pixel_size,
        raster.placement,
    )


def valid_pixels(raster: Raster, samples: Array) -> Bools:
    """(H, W), where the chosen `samples` of a raster are opaque, finite and not "no data"."""
    valid = np.ones(samples.shape[:2], bool)
    if raster.opaque is not None:
        valid &= raster.opaque
    if samples.dtype.kind in "fc":
        for channel in np.moveaxis(samples, 2, 0):
            valid &= np.isfinite(channel)
    if raster.no_data is not None:
        # Pure red has no green: a value that real pixels take counts only if all bands have it.
        ordinary = raster.no_data == 0 or samples.dtype == np.uint8
        bands = np.moveaxis(raster.samples if ordinary else samples, 2, 0)
        with np.errstate(over="ignore"):
            present = [band != raster.no_data for band in bands]
        valid &= np.any(present, axis=0) if ordinary else np.all(present, axis=0)
    return valid


def _plain(samples: Array) -> Array:
    """Real numbers in the machine's byte order and layout, and of a type that Qt can show."""
    if samples.dtype.kind == "b":
        samples = samples * np.uint8(255)
    elif samples.dtype.kind == "c":
        samples = np.abs(samples)  # the amplitude of a radar's complex samples
    native = samples.dtype.newbyteorder("=")
    return np.require(samples, np.float32 if native == np.float16 else native, ["C", "W"])
