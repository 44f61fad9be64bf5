"""The sizes of pixels and the times between frames, however files and users spell their units."""

import math
import re
import unicodedata
from typing import NamedTuple

from ...errors import InputError
from ...image import PixelSize

METRES = {
    **{"pm": 1e-12, "Å": 1e-10, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0},
    **{"km": 1e3, "in": 0.0254, "ft": 0.3048},
}
INCH = METRES["in"]
TYPED = "the user"

_PREFIXES = {"pico": "p", "nano": "n", "micro": "u", "milli": "m", "centi": "c", "kilo": "k"}
_SPELLINGS = {
    **dict.fromkeys(("um", "un", "uns"), "µm"),  # "micron" shortens to "un"
    **dict.fromkeys(("a", "ang", "angstrom", "angstroms", "angstroem"), "Å"),
    **dict.fromkeys(("inch", "inches"), "in"),
    **dict.fromkeys(("foot", "feet"), "ft"),
}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_TIME_WORDS = {"sec(ond)?": "s", "min(ute)?": "min", "h(ou)?r": "h", "day": "d"}
_SCREEN, _FINEST_PRINT = 99, 2401  # dots per inch
_TIMES = r"(?i)[x×*](?=\s*[\d.,])"
_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"


class Scale(NamedTuple):
    """What is known of a pixel's size. The fields are as in `Image`."""

    pixel_size: PixelSize | None = None
    slice_spacing: float | None = None
    size_source: str = ""


def length_unit(text: str) -> str | None:
    """The symbol in `METRES` of a unit as it is spelt; None for "pixel" and the like."""
    word = re.sub("met(er|re)s?", "m", _shortened(text))
    return word if word in METRES else _SPELLINGS.get(word)


def seconds(duration: object, unit: str) -> float | None:
    """A positive `duration` in a unit of time as it is spelt, or else None."""
    word = _shortened(unit)
    for pattern, symbol in _TIME_WORDS.items():
        word = re.sub(f"{pattern}s?$", symbol, word)
    value = _positive(duration)
    return value * _SECONDS[word] if value and word in _SECONDS else None


def _shortened(text: str) -> str:
    """In plain small letters, with "u" for micro, and without any "per pixel"."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)
    text = unicodedata.normalize("NFKD", text.replace("Âµ", "µ")).casefold().replace("\u03bc", "u")
    word = re.sub(r"(/|\bper\b).*|[^a-z0-9]", "", text)
    return re.sub("|".join(_PREFIXES), lambda prefix: _PREFIXES[prefix[0]], word)


def scale_from(
    source: str, unit: str | list[str], width: object, height: object, slice_spacing: object = None
) -> Scale:
    """From a pixel's sides, in one unit or in one each. What is not a length is unknown.

    Without any unit, the sides still tell how far apart the slices are.
    """
    spelt = [unit] * 3 if isinstance(unit, str) else unit
    units = [length_unit(each) for each in spelt]
    x, y, z = map(_positive, (width, height, slice_spacing))
    if not (x and y):
        return Scale()
    if not (units[0] and units[1]):
        return Scale(slice_spacing=z / x if z and {*spelt} <= {"", "pixel", "pixels"} else None)
    kept = units[0]
    if kept in ("m", "cm") and x * METRES[kept] < 0.01:  # as formats store even the smallest
        kept = next((u for u in ("mm", "µm") if x * METRES[units[0]] > METRES[u] / 20), "nm")

    def converted(side: float, own: str) -> float:
        return float(f"{side * METRES[own] / METRES[kept]:.12g}")

    size = PixelSize(converted(x, units[0]), converted(y, units[1]), kept)
    return Scale(size, converted(z, units[2]) if z and units[2] else None, source)


def scale_from_resolution(across: float, down: float, metres: float) -> Scale:
    """From the pixels in a length of `metres`, if they are too fine to be a print's."""
    if not (across > 0 and down > 0):
        return Scale()
    if (dpi := across * INCH / metres) <= _FINEST_PRINT:
        if dpi <= _SCREEN:  # what programs write by default deserves no remark
            return Scale()
        return Scale(size_source=f"the file's {dpi:.0f} dpi may be only a print size")
    return scale_from("the resolution", "m", metres / across, metres / down)


def parse_scale(text: str) -> Scale:
    """What a user typed: "0.5 µm", "0.5 x 0.5 x 2 um" for X, Y and Z, "600 dpi", or "none"."""
    if text.strip().lower() == "none":
        return Scale(size_source=TYPED)
    typed = [
        re.fullmatch(rf"\s*({_NUMBER})\s*(\D*?)\s*", each, re.I) for each in re.split(_TIMES, text)
    ]
    sides = [float(each[1].replace(",", ".")) for each in typed if each]
    units = [each[2] or (typed[-1] or each)[2] for each in typed if each]
    if not len(sides) == len(typed) <= 3:
        sides = []
    if sides and all(sides):
        for at, unit in enumerate(units):
            if unit.lower() == "dpi":
                sides[at], units[at] = INCH / sides[at], "m"
            elif density := re.fullmatch(r"(?i)(?:px|pixels?) ?/ ?(.+)", unit):
                sides[at], units[at] = 1 / sides[at], density[1]
    # A comma before three digits may part thousands or decimals.
    if sides and all(sides) and not re.search(r"[1-9]\d*,\d{3}\b", text):
        scale = scale_from(TYPED, (units * 3)[:3], *(sides * 2 if len(sides) == 1 else sides))
        if scale.pixel_size is not None and (scale.slice_spacing or len(sides) < 3):
            return scale
    raise InputError(
        'pixel size must be like "0.5 um", "0.5 x 0.5 x 2 um" for X, Y and Z, "600 dpi" or "none", '
        f"got {text!r}"
    )


def _positive(value: object) -> float | None:
    try:
        number = float(str(value))  # which keeps a float32's 0.1 from gaining digits
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
