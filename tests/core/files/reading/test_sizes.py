"""Units, however they are spelt."""

import pytest

from peanoseg.core import InputError
from peanoseg.core.files.reading.sizes import length_unit, parse_scale, seconds

SPELLINGS = {
    "µm": [
        "um",
        "\u03bcm",
        "µm",
        r"\u00B5m",
        "Âµm",
        "Microns",
        "micrometre",
        "Micrometers",
        "um/px",
    ],
    "Å": ["A", "\u212b", "Ångström", "angstroms", r"\u00C5"],
    "pm": ["pm", "picometer"],
    "nm": ["NM", "nanometres"],
    "mm": ["mm", "millimeter"],
    "m": ["m", "Meters"],
    "in": ["inch", "inches"],
    None: ["pixel", "", "1/nm", "nm-1", "s", "ms", "a.u."],
}


@pytest.mark.parametrize(
    ("unit", "text"), [(u, t) for u, texts in SPELLINGS.items() for t in texts]
)
def test_lengths(unit, text):
    assert length_unit(text) == unit


@pytest.mark.parametrize(
    ("unit", "factor"),
    [
        ("sec", 1),
        ("msec", 1e-3),
        ("milliseconds", 1e-3),
        ("µs", 1e-6),
        ("mins", 60),
        ("hour", 3600),
    ],
)
def test_times(unit, factor):
    assert seconds(2, unit) == pytest.approx(2 * factor)


@pytest.mark.parametrize(
    ("text", "size", "slice_spacing"),
    [
        ("0.5um", (0.5, 0.5, "µm"), None),
        (" 0,5 × 1 X 2e1 nm ", (0.5, 1, "nm"), 20),
        ("254 dpi", (0.1, 0.1, "mm"), None),
        ("0.5um x 500 nm x 2um", (0.5, 0.5, "µm"), 2),
        ("2 px/um", (0.5, 0.5, "µm"), None),
        ("None", None, None),
    ],
)
def test_typed_sizes(text, size, slice_spacing):
    assert parse_scale(text)[:2] == (size, slice_spacing)


@pytest.mark.parametrize(
    "text", ["", "5", "0 um", "-1 um", "1x1x0 um", "1 apple", "1,200 dpi", "1x1x1x1 m"]
)
def test_what_is_not_a_size_is_refused(text):
    with pytest.raises(InputError, match="pixel size must be like"):
        parse_scale(text)
