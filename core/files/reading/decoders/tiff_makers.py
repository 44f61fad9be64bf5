"""The pixel sizes that the makers of instruments put in TIFF tags of their own."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..sizes import Scale, scale_from

Sides = tuple[Any, ...]
"""A unit, a width, a height, and perhaps a slice spacing."""

_ZEISS_STORE = 1024  # the width to which its plain "Pixel Size" refers
_TESCAN = 50431


def makers_scale(file: Any, page: Any) -> Scale:
    """That of the first maker whose tags are there and whole."""
    for maker, read in _MAKERS.items():
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            if (scale := scale_from(f"the {maker} tags", *read(file, page))).pixel_size:
                return scale
    return Scale()


def _fei(file: Any, page: Any) -> Sides:
    scan = file.fei_metadata.get("Scan") or file.fei_metadata["EScan"]
    return "m", scan["PixelWidth"], scan.get("PixelHeight", scan["PixelWidth"])


def _zeiss(file: Any, page: Any) -> Sides:
    if "ap_image_pixel_size" in file.sem_metadata:
        _, side, unit = file.sem_metadata["ap_image_pixel_size"]
    else:
        _, side, unit = file.sem_metadata["ap_pixel_size"]
        side *= _ZEISS_STORE / page.imagewidth
    return unit, side, side


def _tescan(file: Any, page: Any) -> Sides:
    found = dict(re.findall(rb"PixelSize([XY])=([-+.\deE]+)", page.tags[_TESCAN].value))
    return "m", float(found[b"X"]), float(found[b"Y"])


def _aperio(file: Any, page: Any) -> Sides:
    (side,) = re.findall(r"(?s)^Aperio.*?\|MPP = ([\d.,]+)", page.description)
    return "µm", *[side.replace(",", ".")] * 2


def _metamorph(file: Any, page: Any) -> Sides:
    if file.is_metaseries:
        plane = file.metaseries_metadata["PlaneInfo"]
        names = [f"spatial-calibration-{name}" for name in ("state", "units", "x", "y")]
    else:
        plane = file.stk_metadata
        names = ["SpatialCalibration", "CalibrationUnits", "XCalibration", "YCalibration"]
    calibrated, unit, width, height = map(plane.__getitem__, names)
    return unit if calibrated else "", width, height


def _fluoview(file: Any, page: Any) -> Sides:
    axes = {name: (unit, step) for name, _, _, step, unit in file.fluoview_metadata["Dimensions"]}
    units, steps = zip(*(axes.get(name, ("", None)) for name in "XYZ"), strict=True)
    return list(units), *steps


_MAKERS: dict[str, Callable[[Any, Any], Sides]] = {
    "FEI": _fei,
    "Zeiss": _zeiss,
    "Zeiss LSM": lambda file, _: ("m", *(file.lsm_metadata[f"VoxelSize{axis}"] for axis in "XYZ")),
    "Tescan": _tescan,
    "Aperio": _aperio,
    "Olympus": lambda file, _: ("m", *(file.sis_metadata[f"pixelsize{axis}"] for axis in "xy")),
    "FluoView": _fluoview,
    "MetaMorph": _metamorph,
}
