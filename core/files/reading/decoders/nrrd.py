"""NRRD, with its data attached or in a file beside it, through pynrrd."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import nrrd
import numpy as np

from ....arrays import Array
from ....errors import InputError
from ....runtime.limits import require_memory
from ..raster import Decoder
from ..sizes import scale_from, seconds
from .axes import Axes, array_decoder, guess_axes

_SPACE_KINDS = ("domain", "space", "???", "none")


@contextmanager
def open_planes(path: Path) -> Iterator[Decoder]:
    """The first three axes in space are columns, rows and slices. Lists are channels."""
    header = nrrd.read_header(str(path))
    shape = [int(size) for size in header["sizes"]]
    if "space directions" in header:
        steps = np.linalg.norm(np.array(header["space directions"], float), axis=1)
        spatial = np.isfinite(steps)
    else:
        steps = np.array(header.get("spacings", [np.nan] * len(shape)), float)
        spatial = (
            np.isin(header["kinds"], _SPACE_KINDS) if "kinds" in header else np.isfinite(steps)
        )
    letters, kinds = iter("XYZT" + "Q" * 16), header.get("kinds", [""] * len(shape))
    names = ""
    for at, kind in enumerate(kinds):
        is_time = kind == "time" or f"axis {at} index type" in header
        other = "T" if is_time else "C"
        names += next(letters) if spatial[at] else other
    if not spatial.any():
        names = guess_axes(shape[::-1])[::-1].replace("Q", "Z")
    # Medical programs leave out the unit, and mean millimetres.
    anatomical = "erior" in header.get("space", "") or header.get("space") in ("RAS", "LAS", "LPS")
    units = header.get("space units") or list(np.compress(spatial, header.get("units", [""] * 16)))
    units = [unit or "mm" * anatomical for unit in [*units, "", ""][:3]]
    scale = scale_from("the NRRD header", units, *[*np.abs(steps[spatial]), None, None][:3])

    detached = header.get("data file", header.get("datafile"))
    files = [path.parent / detached] if detached else []
    if files and not files[0].is_file():
        raise InputError(f"its data are in {detached}, which is missing")
    timed = names.find("T") if "T" in names and {"spacings", "units"} <= header.keys() else None
    interval = None if timed is None else seconds(header["spacings"][timed], header["units"][timed])

    @cache
    def array() -> Array:
        require_memory(math.prod(shape), 8)
        return np.asarray(nrrd.read(str(path))[0])

    decoder = array_decoder(
        lambda index: array()[index], Axes(names, shape, interval), float, scale=scale
    )
    yield decoder._replace(files=lambda: files)
