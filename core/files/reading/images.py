"""From a file to an `Image`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from ...arrays import Array, Bools
from ...errors import InputError
from ...image import Calibration, Image, Layout
from ...runtime.limits import require_memory
from ...settings import require_choice, require_whole
from .opening import PathLike, ReadOptions, open_file, read_layout, reading
from .raster import Raster
from .sizes import METRES, parse_scale


class Header(NamedTuple):
    """What holds for every plane of a file. The fields are as in `Image`."""

    path: Path
    layout: Layout
    datasets: tuple[str, ...]
    dataset: str | None


def read_image(
    path: PathLike,
    plane: int = 0,
    channels: Sequence[int] | None = None,
    **options: Unpack[ReadOptions],
) -> Image:
    """Read one plane as a viewer would show it, at its full bit depth.

    Args:
        path: A file, a Zarr store, or a folder of slices.
        plane: Which page or slice, from 0.
        channels: Which channels to keep, from 0; by default all but alpha.

    Raises:
        InputError: The file cannot be used. The message names it and the cause.
    """
    (image,) = read_planes(path, [plane], channels, **options)
    return image


def read_planes(
    path: PathLike,
    planes: Iterable[int] | None = None,
    channels: Sequence[int] | None = None,
    **options: Unpack[ReadOptions],
) -> Iterator[Image]:
    """Read the given planes, or all, one at a time, while opening the file only once."""
    for name in options:
        require_choice("each keyword", name, ReadOptions.__annotations__)
    typed = options.get("pixel_size")
    with open_file(path, options.get("dataset"), options.get("volume", False)) as file:
        header = Header(Path(path), file.layout, file.datasets, file.dataset)
        for plane in range(file.layout.planes) if planes is None else planes:
            raster = file.decode(plane)
            with reading(path):
                image = image_of(raster, channels, int(plane), header)
            yield image if typed is None else with_pixel_size(image, typed)


def read_volume(
    path: PathLike,
    frame: int = 0,
    channels: Sequence[int] | None = None,
    **options: Unpack[ReadOptions],
) -> Image:
    """Read one time point as (Z, Y, X), and then channels if there are several.

    Unnamed pages are taken for slices, and a picture has one. The rest is as for `read_image`.
    """
    slices, frames, *_ = read_layout(path, **options)
    with reading(path):
        start = require_whole("frame", frame, 0, frames - 1) * slices
    planes = read_planes(path, range(start, start + slices), channels, **options)
    first = next(planes)
    with reading(path):
        require_memory(slices * first.valid.size, first.pixels.itemsize * first.channels + 1)
    pixels = np.empty((slices, *first.pixels.shape), first.pixels.dtype)
    valid = np.empty((slices, *first.shape), bool)
    for z, image in enumerate(chain([first], planes)):
        if image.pixels.shape != first.pixels.shape:
            raise InputError(
                f"cannot read {path}: the slices of a volume must be alike, but the first has "
                f"shape {first.pixels.shape} and slice {z} has {image.pixels.shape}"
            )
        if _scales(image) != _scales(first):
            raise InputError(f"cannot read {path}: slices 0 and {z} are calibrated differently")
        pixels = pixels.astype(np.result_type(pixels, image.pixels), copy=False)
        pixels[z], valid[z] = image.pixels, image.valid
    return replace(
        first, pixels=pixels, valid=valid, layout=first.layout._replace(along_z=slices > 1)
    )


def _scales(image: Image) -> tuple[object, bytes]:
    return image.pixel_size, image.calibrated(np.outer([1, 100], np.ones(image.channels))).tobytes()


def with_pixel_size(image: Image, text: str) -> Image:
    """With a size that the user typed. One without a Z keeps the file's slice spacing."""
    size, slice_spacing, source = parse_scale(text)
    if size and not slice_spacing and image.slice_spacing:
        if image.unit in METRES:
            slice_spacing = image.slice_spacing * METRES[image.unit] / METRES[size.unit]
        elif not image.unit:
            slice_spacing = image.slice_spacing * size.width
    return replace(image, pixel_size=size, slice_spacing=slice_spacing, size_source=source)


def image_of(raster: Raster, channels: Sequence[int] | None, plane: int, header: Header) -> Image:
    """With the chosen channels, and all that the file says."""
    count, has_alpha = raster.samples.shape[2], raster.alpha is not None
    names = [*raster.names, *(f"Channel {index}" for index in range(len(raster.names), count))]
    names = [*(["Grey"] if count == 1 and not raster.names else names), "Alpha"]
    last = count - 1 + has_alpha
    kept = (
        range(count)
        if channels is None
        else [require_whole("channel", c, 0, last) for c in channels]
    )
    if not kept:
        raise InputError("channels must name at least one channel, got none")
    if channels is not None:
        raster = _with_channels(raster, list(kept))
    pixels = _plain(raster.samples)
    return Image(
        pixels[..., 0] if pixels.shape[2] == 1 else pixels,
        valid_pixels(raster),
        header.layout.planes,
        plane,
        header.path,
        tuple(names[channel] for channel in kept),
        placement=raster.placement,
        layout=header.layout,
        calibration=raster.calibration,
        value_unit=raster.value_unit,
        datasets=header.datasets,
        dataset=header.dataset,
        has_alpha=has_alpha,
        **raster.scale._asdict(),
    )


def _with_channels(raster: Raster, kept: list[int]) -> Raster:
    """A band that was taken for alpha is data, and hides nothing, once it is chosen."""
    samples, alpha, present = raster.samples, raster.alpha, raster.present
    if alpha is not None and samples.shape[2] in kept:
        present = None if present is None else np.dstack([present, present.any(axis=2)])
        samples, alpha = np.dstack([samples, alpha]), None
    calibration: tuple[Calibration, ...] = (
        (*raster.calibration, np.asarray) if raster.calibration else ()
    )
    return replace(
        raster,
        samples=samples[..., kept],
        alpha=alpha,
        present=None if present is None else present[..., kept],
        calibration=tuple(calibration[channel] for channel in kept if calibration),
    )


def valid_pixels(raster: Raster) -> Bools:
    """(H, W), where every channel is opaque, finite and not "no data"."""
    valid = raster.shown
    # Channel by channel, which needs no temporary array of the size of all.
    if raster.samples.dtype.kind in "fc":
        for channel in np.moveaxis(raster.samples, 2, 0):
            valid &= np.isfinite(channel)
    if raster.present is not None:
        for channel in np.moveaxis(raster.present, 2, 0):
            valid &= channel
    return valid


def _plain(samples: Array) -> Array:
    """Real numbers in the machine's byte order and layout, and of a type that Qt can show."""
    if samples.dtype.kind == "b":
        samples = samples * np.uint8(255)
    elif samples.dtype.kind == "c":
        samples = np.abs(samples)  # the amplitude of a radar's complex samples
    native = samples.dtype.newbyteorder("=")
    return np.require(samples, np.float32 if native == np.float16 else native, ["C", "W"])
