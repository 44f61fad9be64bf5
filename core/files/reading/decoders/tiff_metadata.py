"""What a TIFF says about its pixels: their size, their names, and what their values stand for."""

from dataclasses import replace
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from tifffile import COMPRESSION, RESUNIT, TiffFile, TiffPage, TiffPageSeries

from ..raster import Raster
from ..sizes import INCH, Scale, length_unit, scale_from, scale_from_resolution, seconds
from .imagej_calibration import imagej_calibration
from .tiff_makers import makers_scale

# Pixel scale, tie points, transformation, keys, rational polynomials, GDAL's metadata and no-data.
_MAP_TAGS = (33550, 33922, 34264, 34735, 50844, 42112, 42113)
_RESOLUTION_METRES = {
    RESUNIT.INCH: INCH,
    RESUNIT.CENTIMETER: 1e-2,
    RESUNIT.MILLIMETER: 1e-3,
    RESUNIT.MICROMETER: 1e-6,
}


def is_for_maps(page: TiffPage) -> bool:
    """Whether GDAL has a say in what the page holds. Our own no-data value is known without it."""
    codes = _MAP_TAGS[: -1 if _is_ours(page) else None]
    return page.compression == COMPRESSION.LERC or any(code in page.tags for code in codes)


def describe(raster: Raster, file: TiffFile, series: TiffPageSeries) -> Raster:
    """The raster upright, with its metadata."""
    page, ome, count = series.keyframe, _ome_pixels(file, series), raster.samples.shape[2]
    names = () if ome is None else tuple(c.get("Name", "") for c in ome.iterfind("{*}Channel"))
    raster = replace(raster, names=names if len(names) == count and all(names) else raster.names)
    if _is_ours(page) and raster.indices is not None:
        raster = replace(raster, notes=page.tags.valueof("DocumentName", page.description))
    if raster.placement:
        return raster  # map software ignores the orientation, and so does the placement
    imagej = file.imagej_metadata or {}
    if function := imagej_calibration(imagej):
        unit = str(imagej.get("vunit", "")).replace("Gray Value", "")
        raster = replace(raster, calibration=(function,) * count, value_unit=unit)
    scale = _scale(file, page, ome)
    return replace(raster, scale=scale).upright(page.tags.valueof("Orientation"))


def interval_of(file: TiffFile, series: TiffPageSeries) -> float | None:
    """The seconds between frames, if the file says."""
    if (ome := _ome_pixels(file, series)) is not None:
        firsts = ome.findall("{*}Plane[@TheZ='0'][@TheC='0'][@DeltaT]")
        if "TimeIncrement" in ome.attrib or len(firsts) < 2:
            return seconds(ome.get("TimeIncrement"), ome.get("TimeIncrementUnit", "s"))
        times = [float(each.attrib["DeltaT"]) for each in firsts]
        return seconds(
            (max(times) - min(times)) / (len(times) - 1), firsts[0].get("DeltaTUnit", "s")
        )
    if file.is_lsm:
        return seconds((file.lsm_metadata or {}).get("TimeIntervall"), "s")
    imagej = file.imagej_metadata or {}
    return seconds(imagej.get("finterval"), str(imagej.get("tunit", "s")))


def _is_ours(page: TiffPage) -> bool:
    return page.software.startswith("peanoseg")


def _scale(file: TiffFile, page: TiffPage, ome: ElementTree.Element | None) -> Scale:
    if ome is not None and (width := ome.get("PhysicalSizeX")):
        units = [ome.get(f"PhysicalSize{axis}Unit", "µm") for axis in "XYZ"]
        sides = width, ome.get("PhysicalSizeY", width), ome.get("PhysicalSizeZ")
        return scale_from("the OME metadata", units, *sides)
    across, down = (_ratio(page.tags.valueof(name)) for name in ("XResolution", "YResolution"))
    imagej = file.imagej_metadata or {}
    unit = str(imagej.get("unit", ""))
    # ImageJ turns a print resolution into a size in inches, and leaves out a spacing of 1.
    if unit and across and down and length_unit(unit) != "in":
        has_slices = "slices" in imagej or "frames" not in imagej
        units = [str(imagej.get(name, unit)) for name in ("unit", "yunit", "zunit")]
        spacing = imagej.get("spacing", 1 if has_slices and not _is_ours(page) else None)
        unsigned = str(spacing).lstrip("-")
        return scale_from("the ImageJ calibration", units, 1 / across, 1 / down, unsigned)
    if (scale := makers_scale(file, page)).pixel_size:
        return scale
    metres = _RESOLUTION_METRES.get(page.tags.valueof("ResolutionUnit", RESUNIT.INCH))
    if not (metres := INCH if unit else metres):
        return Scale()
    if across and down and (_is_ours(page) or metres < 1e-2):
        return scale_from("the resolution", "m", metres / across, metres / down)
    return scale_from_resolution(across, down, metres)


def _ratio(rational: object) -> float:
    return rational[0] / rational[1] if isinstance(rational, tuple) and rational[1] else 0.0


def _ome_pixels(file: TiffFile, series: TiffPageSeries) -> ElementTree.Element | None:
    if series.kind != "ome" or not file.ome_metadata:
        return None
    described = _described(file.ome_metadata)
    index = next(index for index, other in enumerate(file.series) if other is series)
    return described[index] if index < len(described) else None


@lru_cache(1)
def _described(xml: str) -> list[Any]:
    return ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")
