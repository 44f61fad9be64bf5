"""Pixel sizes, as the formats spell them."""

import math

from ..image import PixelSize

METRES = {"Å": 1e-10, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "in": 0.0254, "m": 1.0}
INCH = METRES["in"]

_SPELLINGS = {
    **dict.fromkeys(("um", "\u03bcm", "\\u00B5m", "micron", "microns", "micrometer"), "µm"),
    **dict.fromkeys(("\\u00C5", "\u212b", "angstrom"), "Å"),
    **dict.fromkeys(("inch", "inches"), "in"),
    "nanometer": "nm",
    "meter": "m",
}

# Programs write these when they know nothing of the subject's size.
_PLACEHOLDER_DPI = (1, 2.54, 72, 96)


def named_size(width: float, height: float, unit: str) -> PixelSize | None:
    """A calibration in a unit of length; None for "pixel" and the like."""
    unit = _SPELLINGS.get(unit, unit)
    usable = unit in METRES and 0 < width < math.inf and 0 < height < math.inf
    return PixelSize(width, height, unit) if usable else None


def size_from_resolution(across: float, down: float, metres: float) -> PixelSize | None:
    """From the number of pixels in a length of `metres`, such as a scanner's dots per inch."""
    dpi = across * INCH / metres
    if not (across > 0 and down > 0) or any(abs(dpi / p - 1) < 1e-3 for p in _PLACEHOLDER_DPI):
        return None
    unit = next((unit for unit in ("mm", "µm") if metres / across >= METRES[unit] / 20), "nm")
    return named_size(metres / across / METRES[unit], metres / down / METRES[unit], unit)
