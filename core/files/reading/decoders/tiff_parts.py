"""Some rows and columns of a TIFF page, from only the tiles or strips that hold them."""

from itertools import product
from typing import Any

import numpy as np
from tifffile import TiffFile, TiffPageSeries

from ....arrays import Array
from ....errors import InputError
from ....runtime.lazy import overlaps


def stored_together(series: TiffPageSeries) -> tuple[int, int]:
    """The rows and columns that must be decoded to get at one of them."""
    first = series.keyframe
    if first.is_final:
        return 1, 1
    return (
        (first.tilelength, first.tilewidth)
        if first.is_tiled
        else (first.rowsperstrip, first.imagewidth)
    )


def read_part(
    file: TiffFile, series: TiffPageSeries, index: int, rows: slice, columns: slice
) -> Array:
    """(h, w, S). Several threads may call it once the file has a lock."""
    first, handle = series.keyframe, file.filehandle
    with handle.lock:
        page: Any = series[0 if series.is_truncated else index]
    separate, _, height, width, together = first.shaped
    if first.is_final:
        offset = page.dataoffsets[0] + series.is_truncated * index * first.nbytes
        if offset + first.nbytes > handle.size:
            raise InputError("the TIFF file is cut short: its pixels end early")
        kind = file.byteorder + series.dtype.char
        found = np.memmap(handle.path, kind, "r", offset, first.shaped)[:, 0, rows, columns]
    else:
        tall, wide = stored_together(series)
        down, across = range(0, height + tall, tall), range(0, width + wide, wide)
        wanted = range(height)[rows], range(width)[columns]
        found = np.full((separate, *map(len, wanted), together), first.nodata, series.dtype)
        for sample, row, column in product(
            range(separate), overlaps(wanted[0], down), overlaps(wanted[1], across)
        ):
            tile_row, tile_column = row[0].start // tall, column[0].start // wide
            at = (sample * (len(down) - 1) + tile_row) * (len(across) - 1) + tile_column
            with handle.lock:
                handle.seek(page.dataoffsets[at])
                data = handle.read(page.databytecounts[at])
            if len(data) < page.databytecounts[at]:
                raise InputError("the TIFF file is cut short: its pixels end early")
            if data:  # a sparse file leaves tiles out
                segment: Any = first.decode(
                    data, at, jpegtables=page.jpegtables, jpegheader=first.jpegheader
                )[0]
                found[sample, row[2], column[2]] = segment[0, row[1], column[1]]
    samples = np.array(np.moveaxis(found, 0, 2), series.dtype, order="C")
    return samples.reshape(*found.shape[1:3], -1)
