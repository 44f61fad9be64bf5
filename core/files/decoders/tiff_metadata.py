"""What a TIFF says about its pixels: their size and place, their names, and which are missing."""

import math
from contextlib import suppress
from dataclasses import replace
from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile, TiffPage, TiffPageSeries

from ...image import PixelSize, Placement
from ..calibration import INCH, named_size, size_from_resolution
from ..raster import Raster

_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _RATIONAL_POLYNOMIALS = 33550, 33922, 34264, 50844
_GEO_KEYS = (34735, 34736, 34737)
_PLACEMENT = (_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, *_GEO_KEYS, _RATIONAL_POLYNOMIALS)
_GEOGRAPHIC = 2
_MAP_UNITS = {9001: "m", 9002: "ft", 9003: "ft"}
_RESOLUTION_METRES = {RESUNIT.INCH: INCH, RESUNIT.CENTIMETER: 0.01}


def describe(raster: Raster, file: TiffFile, series: TiffPageSeries) -> Raster:
    """The raster upright, with its metadata."""
    page, ome = series.keyframe, _ome_pixels(file, series)
    placement = _placement(page)
    names = () if ome is None else tuple(c.get("Name", "") for c in ome.iterfind("{*}Channel"))
    named = len(names) == raster.samples.shape[2] and all(names)
    raster = replace(
        raster,
        names=names if named else raster.names,
        no_data=_no_data(page) if raster.indices is None else None,
        pixel_size=_map_size(page) if placement else _size(file, page, ome),
        placement=placement,
        notes=page.description if page.software.startswith("peanoseg") else "",
    )
    if raster.indices is not None and _no_data(page) is not None:
        raster = replace(raster, opaque=raster.indices != _no_data(page))
    # Map software ignores the orientation, and the placement refers to the stored rows.
    return raster if placement else raster.upright(page.tags.valueof("Orientation"))


def _no_data(page: TiffPage) -> float | None:
    with suppress(ValueError):
        return float(page.tags.valueof("GDAL_NODATA", "").replace(",", "."))
    return None


def _placement(page: TiffPage) -> Placement:
    tags = [page.tags[code] for code in _PLACEMENT if code in page.tags]
    # Text is kept as bytes, since the keys point into it by position.
    return tuple(
        (tag.code, int(tag.dtype), tag.count, tag.astuple()[3] if tag.dtype == 2 else tag.value)
        for tag in tags
    )


def _map_size(page: TiffPage) -> PixelSize | None:
    if (matrix := page.tags.valueof(_TRANSFORMATION)) is not None:
        width, height = math.hypot(matrix[0], matrix[4]), math.hypot(matrix[1], matrix[5])
    else:
        width, height = (abs(side) for side in page.tags.valueof(_PIXEL_SCALE, (0, 0))[:2])
    keys = page.geotiff_tags or {}
    if keys.get("GTModelTypeGeoKey") == _GEOGRAPHIC:
        unit: str | None = "°"
    else:
        unit = _MAP_UNITS.get(keys.get("ProjLinearUnitsGeoKey", 9001)) if keys else None
    return PixelSize(float(width), float(height), unit) if unit and width * height > 0 else None


def _size(file: TiffFile, page: TiffPage, ome: ElementTree.Element | None) -> PixelSize | None:
    if ome is not None and (width := ome.get("PhysicalSizeX")):
        height = ome.get("PhysicalSizeY", width)
        return named_size(float(width), float(height), ome.get("PhysicalSizeXUnit", "µm"))
    across, down = (_ratio(page.tags.valueof(name)) for name in ("XResolution", "YResolution"))
    if not (across and down):
        return None
    if unit := (file.imagej_metadata or {}).get("unit"):
        return named_size(1 / across, 1 / down, str(unit))
    metres = _RESOLUTION_METRES.get(page.tags.valueof("ResolutionUnit", RESUNIT.INCH))
    return size_from_resolution(across, down, metres) if metres else None


def _ratio(rational: object) -> float:
    return rational[0] / rational[1] if isinstance(rational, tuple) and rational[1] else 0.0


def _ome_pixels(file: TiffFile, series: TiffPageSeries) -> ElementTree.Element | None:
    if series.kind != "ome" or not file.ome_metadata:
        return None
    described = ElementTree.fromstring(file.ome_metadata).findall("{*}Image/{*}Pixels")
    index = next(index for index, other in enumerate(file.series) if other is series)
    return described[index] if index < len(described) else None
