"""TIFF through tifffile: which pages make up each plane, and reading only those."""

import logging
import math
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tifffile import TiffFile, TiffPageSeries

from ...arrays import Array
from ...errors import InputError
from ...grid import MAX_CHANNELS, ends_in_channels
from ..raster import Decoder, Raster, check_size
from .tiff_colours import as_seen
from .tiff_metadata import describe

# What tifffile logs is either harmless or found again here and raised.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_SIDE_PICTURES = {"thumbnail", "label", "macro", "overview", "map"}
_MOST_UNNAMED_CHANNELS = 16
_DESCRIPTION = 270
_CUT_SHORT = "the TIFF file is cut short"


class _Plane(NamedTuple):
    """Where a plane is: a page for each channel, and a depth within pages that hold a volume."""

    series: TiffPageSeries
    pages: list[int]
    depth: int


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """Every position on the file's axes other than rows, columns and channels is a plane."""
    with ExitStack() as stack:
        file = stack.enter_context(TiffFile(path))
        if file.is_ome and any(s.is_multifile or None in s.pages for s in file.series):
            # One file of an OME set is read on its own, as its pages.
            file = stack.enter_context(TiffFile(path, is_ome=False))
        planes = [plane for series in _pictures(file) for plane in _planes(series)]
        if file.series[0].kind == "generic":
            # tifffile groups such pages by size.
            planes.sort(key=lambda plane: _page(plane.series, plane.pages[0]).offset)
        _check_whole(file)
        if _is_bare_array(file):
            yield Decoder(1, lambda _: Raster(file.asarray()))
        else:
            yield Decoder(len(planes), lambda index: _decode(file, planes[index], len(planes)))


def _is_bare_array(file: TiffFile) -> bool:
    """Whether a script saved (H, W, C) without naming the axes, which makes each row a page."""
    series = file.series[0]
    unnamed = len(file.series) == 1 and series.kind == "shaped" and series.axes == "QYX"
    if bare := unnamed and ends_in_channels(series.shape, 0, _MOST_UNNAMED_CHANNELS):
        check_size(*series.shape)
    return bare


def _pictures(file: TiffFile) -> list[TiffPageSeries]:
    """The series that are neither thumbnails nor masks. Pyramid levels are not series."""
    if not file.series:
        raise InputError(f"{_CUT_SHORT}: it holds no page")
    return [
        series
        for series in file.series
        if not (series.keyframe.is_reduced or series.keyframe.is_mask)
        and not (series is not file.series[0] and series.name.lower() in _SIDE_PICTURES)
    ] or file.series[:1]


def _planes(series: TiffPageSeries) -> list[_Plane]:
    first = series.keyframe
    check_size(first.imagelength, first.imagewidth, first.samplesperpixel)
    count = series.size // first.size
    outer = next(n for n in range(series.ndim + 1) if math.prod(series.shape[:n]) == count)
    pages = np.arange(count).reshape(series.shape[:outer])
    # Scripts that save a stack for ImageJ without naming its axes get slices called channels.
    slices = series.kind == "imagej" and series.axes == "CYX" and count > MAX_CHANNELS
    if "C" in series.axes[:outer] and not slices:
        pages = np.moveaxis(pages, series.axes.index("C"), -1)
    else:
        pages = pages[..., None]
    return [
        _Plane(series, channels, depth)
        for channels in pages.reshape(-1, pages.shape[-1]).tolist()
        for depth in range(first.imagedepth)
    ]


def _check_whole(file: TiffFile) -> None:
    """tifffile reads a stack up to where it breaks off, which would lose planes silently."""
    handle, layout = file.filehandle, file.tiff
    handle.seek(file.pages.next_page_offset or 0)
    link = handle.read(layout.offsetsize).ljust(layout.offsetsize, b"\xff")
    end = struct.unpack(layout.offsetformat, link)[0] + layout.tagsize
    first = file.pages.first
    if len(file.pages) == 1 and first.is_contiguous and file.imagej_metadata:
        end = first.dataoffsets[0] + file.imagej_metadata.get("images", 1) * first.nbytes - 1
    if end >= handle.size:
        raise InputError(f"{_CUT_SHORT}: its last pages are missing")
    # OME names its axes in a description at the very end, which tifffile drops if it is cut.
    handle.seek(first.offset)
    (count,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
    tags = struct.iter_unpack(layout.tagheaderformat, handle.read(count * layout.tagsize))
    if sum(tag[0] == _DESCRIPTION for tag in tags) > len(first.tags.getall(_DESCRIPTION) or ()):
        raise InputError(f"{_CUT_SHORT}: its description is missing")


def _decode(file: TiffFile, plane: _Plane, planes: int) -> Raster:
    first = plane.series.keyframe
    check_size(first.imagelength, first.imagewidth, first.samplesperpixel * len(plane.pages))
    parts = [_samples(file, plane.series, page, plane.depth) for page in plane.pages]
    # Where each channel has a page, a palette is only the tint in which a viewer shows it.
    raster = as_seen(parts[0], first) if len(parts) == 1 else Raster(np.concatenate(parts, axis=2))
    if planes == 1:
        raster = _masked(raster, file)
    return describe(raster, file, plane.series)


def _page(series: TiffPageSeries, index: int) -> Any:
    return series[index]


def _samples(file: TiffFile, series: TiffPageSeries, index: int, depth: int) -> Array:
    """(H, W, S) from one page."""
    first = series.keyframe
    if series.is_truncated and series.dataoffset is not None:
        # ImageJ describes only the first page of a large stack; the others follow its pixels.
        file.filehandle.seek(series.dataoffset + index * first.nbytes)
        stored = file.filehandle.read_array(file.byteorder + series.dtype.char, first.size)
    else:
        page = _page(series, index)
        ends = np.add(page.dataoffsets, page.databytecounts, dtype=np.uint64, casting="unsafe")
        if ends.max() > file.filehandle.size:
            raise InputError(f"{_CUT_SHORT}: its pixels end early")
        stored = page.asarray()
    separate = stored.reshape(first.shaped)[:, depth]
    return np.moveaxis(separate, 0, 2).reshape(first.imagelength, first.imagewidth, -1)


def _masked(raster: Raster, file: TiffFile) -> Raster:
    """Apply the transparency that GDAL keeps in a page of its own."""
    for series in file.series:
        if series.keyframe.is_mask and series.shape == raster.samples.shape[:2]:
            return replace(raster, opaque=series.asarray() != 0)
    return raster
