"""NRRD, with its data attached or in a file beside it, through pynrrd."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import nrrd
import numpy as np

from ...arrays import Array
from ...runtime.limits import require_memory
from ..raster import Decoder
from ..sizes import scale_from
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
        spatial = np.isin(header.get("kinds", ["domain"] * len(shape)), _SPACE_KINDS)
    letters, kinds = iter("XYZT" + "Q" * 16), header.get("kinds", [""] * len(shape))
    names = "".join(
        next(letters) if in_space else "T" if kind == "time" else "C"
        for in_space, kind in zip(spatial, kinds, strict=True)
    )
    if not {"space directions", "spacings", "kinds"} & header.keys():
        names = guess_axes(shape[::-1])[::-1].replace("Q", "Z")
    # Medical programs leave out the unit, and mean millimetres.
    anatomical = "erior" in header.get("space", "") or header.get("space") in ("RAS", "LAS", "LPS")
    units = header.get("space units") or list(np.compress(spatial, header.get("units", [""] * 16)))
    units = [unit or "mm" * anatomical for unit in [*units, "", ""][:3]]
    scale = scale_from("the NRRD header", units, *[*np.abs(steps[spatial]), None, None][:3])

    @cache
    def array() -> Array:
        require_memory(math.prod(shape), 8)
        return np.asarray(nrrd.read(str(path))[0])

    decoder = array_decoder(lambda index: array()[index], Axes(names, shape), float, scale=scale)
    detached = header.get("data file", header.get("datafile"))
    yield decoder._replace(files=lambda: [path.parent / detached] if detached else [])
