"""The names and colours of the classes."""

import re
from dataclasses import dataclass

from ..errors import InputError
from ..settings import MAX_CLASSES

# Okabe and Ito's seven come first. Each later one is the furthest from all before it, in CIE Lab,
# for the worst case of normal vision and the three kinds of colour blindness.
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#56b4e9", "#d55e00", "#662200"),
    *("#bbee99", "#333355", "#553333", "#00ffdd", "#aa5533", "#9988ff", "#ccaa55", "#551188"),
)


@dataclass(frozen=True)
class Legend:
    """Names and "#rrggbb" colours of the first classes. Later classes take the defaults."""

    names: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field in ("names", "colours"):
            given = getattr(self, field)
            if not isinstance(given, list | tuple) or not all(isinstance(s, str) for s in given):
                raise InputError(f"{field} must be a list of texts, got {given!r}")
            if len(given) > MAX_CLASSES:
                raise InputError(f"{field} must be at most {MAX_CLASSES}, got {len(given)}")
            object.__setattr__(self, field, tuple(given))
        for colour in self.colours:
            if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
                raise InputError(f"colours must look like #0072b2, got {colour!r}")

    def filled(self, classes: int) -> "Legend":
        """With exactly one name and one colour for each class."""
        names = (*self.names, *(f"Class {k}" for k in range(len(self.names), classes)))
        colours = self.colours + CLASS_COLOURS[len(self.colours) :]
        return Legend(names[:classes], colours[:classes])
