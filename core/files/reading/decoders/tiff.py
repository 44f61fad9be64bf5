"""TIFF through tifffile: which pages make up each plane, and reading only those."""

import logging
import math
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tifffile import TiffFile, TiffPageSeries

from ....arrays import Array
from ....errors import InputError
from ....grid import MAX_CHANNELS, ends_in_channels
from ....image import Layout
from ..raster import MAX_PLANES, Datasets, Decoder, Raster, Tiles, check_size
from .axes import Axes
from .sidecars import sidecars
from .tiff_colours import as_seen
from .tiff_metadata import describe, interval_of, is_for_maps
from .tiff_parts import read_part, stored_together

# What tifffile logs is either harmless or found again here and raised.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_SIDE_PICTURES = {"thumbnail", "label", "macro", "overview", "map"}
_MOST_UNNAMED_CHANNELS = 16
_PREVIEW = 1 / 8  # a page with less of the largest one's area is not one of its fellows
_DESCRIPTION = 270
_CUT_SHORT = "the TIFF file is cut short"


class _Plane(NamedTuple):
    """Where a plane is: a page for each channel, and its index within pages that hold a volume."""

    series: TiffPageSeries
    pages: list[int]
    z: int


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder | Datasets]:
    """Every position on the file's axes other than rows, columns and channels is a plane."""
    with ExitStack() as stack:
        file = stack.enter_context(TiffFile(path))
        if file.is_ome and any(s.is_multifile or None in s.pages for s in file.series):
            # One file of an OME set is read on its own, as its pages.
            file = stack.enter_context(TiffFile(path, is_ome=False))
        datasets = _datasets(_pictures(file))
        _check_whole(file)
        if _is_bare_array(file):
            yield Decoder(Layout(), lambda _: Raster(file.asarray()))
        else:
            yield {name: partial(_decoder, file, path, each) for name, each in datasets.items()}


def _datasets(pictures: list[TiffPageSeries]) -> dict[str, list[TiffPageSeries]]:
    """Series with axes stand alone. Loose pages of one kind go together, but for previews.

    The large ones of most bits come first, so that a preview does not stand in for the data.
    """
    sides = np.array([(each.keyframe.imagelength, each.keyframe.imagewidth) for each in pictures])
    down, across = (sides / sides[sides.prod(axis=1).argmax()]).T
    reduced = np.isclose(down, across, rtol=0.03) & (across < 0.8)
    ranks = [
        (bool(small), -series.keyframe.bitspersample, series.keyframe.samplesperpixel)
        for series, small in zip(pictures, reduced | (down * across < _PREVIEW), strict=True)
    ]
    ome = pictures[0].kind == "ome"
    if ome or any(len(series) > 1 and series.kind != "generic" for series in pictures):
        names = [series.name or f"Image {at + 1}" for at, series in enumerate(pictures)]
        return {
            names[at] + f" ({at + 1})" * (names.count(names[at]) > 1): [pictures[at]]
            for at in sorted(range(len(names)), key=None if ome else ranks.__getitem__)
        }
    return {
        f"{'small ' * small}{-bits}-bit pages of {samples} channel(s)": [
            series
            for series, rank in zip(pictures, ranks, strict=True)
            if rank == (small, bits, samples)
        ]
        for small, bits, samples in sorted(set(ranks))
    }


def _decoder(file: TiffFile, path: Path, pictures: list[TiffPageSeries]) -> Decoder:
    layouts, groups = zip(*(_planes(file, series) for series in pictures), strict=True)
    planes = [plane for each in groups for plane in each]
    layout, beside = layouts[0], sidecars(path)
    if len(pictures) > 1:  # tifffile groups loose pages by size
        planes.sort(key=lambda plane: _page(plane.series, plane.pages[0]).offset)
        layout = Layout(len(planes))
    masked = any(series.keyframe.is_mask for series in file.series)

    def is_mapped(plane: _Plane) -> bool:
        first, own = plane.series.keyframe, len(planes) == 1 and bool(beside or masked)
        return len(plane.pages) == first.imagedepth == 1 and (own or is_for_maps(first))

    def decode(index: int) -> Raster:
        series, pages, z = planes[index]
        first = series.keyframe
        check_size(first.imagelength, first.imagewidth, first.samplesperpixel * len(pages))
        if is_mapped(planes[index]):
            _check_pixels(file, page := _page(series, pages[0]))
            raster = _as_mapped(path, page, page.offset == file.pages.first.offset)
        else:
            raster = _joined([_samples(file, series, page, z) for page in pages], first)
        return describe(raster, file, series)

    def part(level: int, wanted: range, rows: slice, columns: slice) -> Raster:
        series, pages, _ = plane = planes[wanted.start]
        series = series.levels[level]
        if is_mapped(plane):
            with file.filehandle.lock:
                page = _page(series, pages[0])
            return _as_mapped(path, page, page.offset == file.pages.first.offset, (rows, columns))
        return _joined(
            [read_part(file, series, page, rows, columns) for page in pages], series.keyframe
        )

    def levels() -> list[Tiles]:
        first, found = pictures[0].keyframe, []
        turned = first.tags.valueof("Orientation", 1) != 1
        if (
            turned
            or first.imagedepth > 1
            or len({(each.keyframe.shape, each.dtype) for each in pictures}) > 1
        ):
            return []
        file.filehandle.set_lock(True)
        least = 1024 if is_mapped(planes[0]) else 1  # since GDAL opens the file for each part
        described = partial(describe, file=file, series=pictures[0])
        for at, level in enumerate(pictures[0].levels if len(pictures) == 1 else pictures[:1]):
            if len(level) == len(pictures[0]):
                chunks = (1, *(-(-least // side) * side for side in stored_together(level)))
                frame = level.keyframe.shaped[2:4]
                found.append(Tiles(frame, chunks, partial(part, at), described))
        return found

    return Decoder(layout, decode, lambda: beside, levels)


def _joined(parts: list[Array], first: Any) -> Raster:
    """Where each channel has a page, a palette is only the tint in which a viewer shows it."""
    return as_seen(parts[0], first) if len(parts) == 1 else Raster(np.dstack(parts))


def _as_mapped(
    path: Path, page: Any, is_first: bool, part: tuple[slice, slice] | None = None
) -> Raster:
    from .gdal import read_map

    # GDAL looks for the files beside an image only if it is opened by its plain name.
    prefix = "" if is_first else f"GTIFF_DIR:off:{page.offset}:"
    return read_map(f"{prefix}{path.absolute()}", "GTiff", part)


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


def _planes(file: TiffFile, series: TiffPageSeries) -> tuple[Layout, list[_Plane]]:
    first = series.keyframe
    if not first.size:
        raise InputError("the image has no pixels")
    count = series.size // first.size
    if count * first.imagedepth > MAX_PLANES:
        raise InputError(f"it has {count * first.imagedepth:,} planes, over {MAX_PLANES:,}")
    outer = next(n for n in range(series.ndim + 1) if math.prod(series.shape[:n]) == count)
    names = series.axes[:outer]
    # Scripts that save a stack for ImageJ without naming its axes get slices called channels.
    if series.kind == "imagej" and series.axes == "CYX" and count > MAX_CHANNELS:
        names = "Q"
    shape = (*series.shape[:outer], first.imagedepth)
    axes = Axes(names + "Z", shape, interval_of(file, series))
    pages = np.arange(count).reshape(shape[:-1])
    indices = map(axes.index, range(axes.layout.planes))
    return axes.layout, [
        _Plane(series, np.ravel(pages[at[:-1]]).tolist(), at[-1]) for at in indices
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


def _page(series: TiffPageSeries, index: int) -> Any:
    return series[index]


def _samples(file: TiffFile, series: TiffPageSeries, index: int, z: int) -> Array:
    """(H, W, S) from one page."""
    first = series.keyframe
    if series.is_truncated and series.dataoffset is not None:
        # ImageJ describes only the first page of a large stack; the others follow its pixels.
        file.filehandle.seek(series.dataoffset + index * first.nbytes)
        stored = file.filehandle.read_array(file.byteorder + series.dtype.char, first.size)
    else:
        _check_pixels(file, page := _page(series, index))
        stored = page.asarray()
    separate = stored.reshape(first.shaped)[:, z]
    return np.moveaxis(separate, 0, 2).reshape(first.imagelength, first.imagewidth, -1)


def _check_pixels(file: TiffFile, page: Any) -> None:
    ends = np.add(page.dataoffsets, page.databytecounts, dtype=np.uint64, casting="unsafe")
    if ends.max() > file.filehandle.size:
        raise InputError(f"{_CUT_SHORT}: its pixels end early")
