"""Georeferenced images through rasterio, so that places, masks and scales are as GDAL has them."""

import logging
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import rasterio
from numpy.polynomial import Polynomial
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NodataShadowWarning, NotGeoreferencedWarning
from rasterio.windows import Window

from ....image import MapPlacement, PixelSize
from ..raster import RGB_NAMES, Raster, check_size, from_palette
from ..sizes import METRES, Scale

logging.getLogger("rasterio").addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
warnings.filterwarnings("ignore", category=NodataShadowWarning)

_COLOURS = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)


def read_map(name: str, driver: str, part: tuple[slice, slice] | None = None) -> Raster:
    """The image that GDAL knows by `name`, or a part. Only the named `driver` may open it."""
    window = part and Window.from_slices(*part)
    with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS"), rasterio.open(name, driver=driver) as file:
        height, width = (window.height, window.width) if window else file.shape
        check_size(height, width, file.count)
        kinds = dict(zip(file.indexes, file.colorinterp, strict=True))
        alphas = [band for band, kind in kinds.items() if kind == ColorInterp.alpha][-1:]
        bands = [band for band in kinds if band not in alphas]
        raster = _colours(file, bands, window)
        raster = replace(
            raster,
            alpha=file.read(alphas[0], window=window) if alphas else raster.alpha,
            scale=_scale(file),
            placement=_placement(file),
        )
        return _masked(raster, file, bands, window)


def _colours(file: Any, bands: list[int], window: Any) -> Raster:
    samples = np.moveaxis(file.read(bands, window=window), 0, 2)
    if file.colorinterp[0] == ColorInterp.palette:
        table = np.array(list(file.colormap(1).values()), np.uint8)
        raster = from_palette(samples[..., 0], table[:, :3])
        return replace(raster, alpha=None if table[:, 3].all() else table[samples[..., 0], 3])
    names = tuple(file.descriptions[band - 1] for band in bands)
    scaling = [(file.offsets[band - 1], file.scales[band - 1]) for band in bands]
    return Raster(
        samples,
        names=names if all(names) else RGB_NAMES * (file.colorinterp[:3] == _COLOURS),
        calibration=tuple(map(Polynomial, scaling)) if set(scaling) != {(0, 1)} else (),
        value_unit=(file.units[0] or "") if len(set(file.units)) == 1 else "",
    )


def _masked(raster: Raster, file: Any, bands: list[int], window: Any) -> Raster:
    flags = file.mask_flag_enums[0]
    if MaskFlags.all_valid in flags or MaskFlags.alpha in flags:
        return raster
    if MaskFlags.per_dataset in flags or raster.indices is not None:
        return replace(raster, opaque=file.read_masks(1, window=window) > 0)
    present = np.moveaxis(file.read_masks(bands, window=window) > 0, 0, 2)
    # Pure red has no green: a value that colours take counts only if all bands have it.
    if file.colorinterp[:3] == _COLOURS and (file.nodata == 0 or raster.samples.dtype == np.uint8):
        return replace(raster, opaque=present.any(axis=2))
    return replace(raster, present=present)


def _placement(file: Any) -> MapPlacement | None:
    points, their_crs = file.gcps
    found = {
        "crs": file.crs or their_crs,
        "transform": None if file.transform.is_identity else file.transform,
        "gcps": points,
        "rpcs": file.rpcs,
    }
    kept = {name: value for name, value in found.items() if value}
    return MapPlacement(kept) if kept else None


def _scale(file: Any) -> Scale:
    if file.transform.is_identity:
        return Scale()
    if not file.crs:
        return Scale(size_source="the file's map has no unit")
    (a, b, _, d, e, *_), (name, factor) = file.transform, file.crs.units_factor
    width = math.hypot(a, d)
    height = abs(a * e - b * d) / width  # so that the area is right on a sheared grid too
    if file.crs.is_geographic:
        unit, factor = "°", math.degrees(factor)
    elif math.isclose(factor, METRES["ft"], rel_tol=1e-5):
        unit, factor = "ft", 1
    else:
        unit, factor = "m", factor if name != "unknown" else math.nan
    size = PixelSize(float(f"{width * factor:.12g}"), float(f"{height * factor:.12g}"), unit)
    return Scale(size, None, "the map") if size.area > 0 else Scale()
