"""How a map's values become colours and words."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from peanoseg.core.internal import NO_LABEL, Array, Labels, colour_labels, colour_table

NO_DATA = "no data"


@dataclass(frozen=True)
class LabelColourMap:
    """The colours of a map of whole numbers: a name and a colour for each.

    Attributes:
        by_slice: (Z, K) how many pixels have each, if they have been counted.
    """

    names: tuple[str, ...]
    colours: tuple[str, ...]
    by_slice: Array | None = field(default=None, compare=False)

    @property
    def shares(self) -> list[str]:
        """Each one's share of the whole, in figures; empty if they have not been counted."""
        counts = np.zeros(0) if self.by_slice is None else self.by_slice.sum(axis=0)
        return [f"{count / max(1, counts.sum()):.1%}" for count in counts]

    def paint(self, values: Labels) -> Labels:
        """(H, W, 4), transparent where there is no data."""
        return colour_labels(values, self.colours)

    def text(self, value: Array) -> str:
        """One pixel's value in words."""
        return self.names[int(value)] if value < len(self.names) else NO_DATA


class ObjectColourMap(LabelColourMap):
    """The colours of a map of numbered objects. Its one name says how many there are."""

    def text(self, value: Array) -> str:
        return f"object {value}" if value else "no object"


@dataclass(frozen=True)
class LinearColourMap:
    """The colours of a map of real numbers: colours evenly spaced from `low` to `high`."""

    low: float
    high: float
    colours: tuple[str, ...]

    def paint(self, values: Array) -> Labels:
        """(H, W, 4), transparent where a value is NaN."""
        steps = (values - self.low) * ((NO_LABEL - 1) / (self.high - self.low))
        index = np.fmin(steps.clip(0, NO_LABEL - 1), NO_LABEL).astype(np.uint8)
        return np.asarray(self._table.take(index, axis=0))

    def text(self, value: Array) -> str:
        """One pixel's value, or each of its channels, in figures."""
        if np.isnan(value).any():
            return NO_DATA
        return ", ".join(map(format_number, np.atleast_1d(value)))

    @cached_property
    def _table(self) -> Labels:
        stops = colour_table(self.colours)[: len(self.colours)]
        places = np.linspace(0, len(stops) - 1, NO_LABEL)
        ramps = [np.interp(places, range(len(stops)), channel) for channel in stops.T]
        return np.vstack([np.transpose(ramps), np.zeros(4)]).round().astype(np.uint8)


# Matplotlib's viridis and magma (CC0), whose lightness rises steadily for every kind of sight.
VIRIDIS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
MAGMA = ("#000004", "#51127c", "#b73779", "#fc8961", "#fcfdbf")
GREYS = ("#000000", "#ffffff")


def format_number(value: float) -> str:
    """Four significant digits, but every digit of a count or of a 16 or 32-bit value."""
    if np.isnan(value):
        return "–"
    return f"{value:.0f}" if 1000 <= abs(value) < 1e10 else f"{value:.4g}"
