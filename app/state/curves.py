"""The numbers behind the plots, from samples small enough to take between two frames."""

import math
from typing import NamedTuple

import numpy as np

from peanoseg.core.internal import NO_LABEL, Array, Doubles, scan_within

from .document import Document
from .runs import Run

_SAMPLE = 65_536
_BINS = 96
_SCAN_POINTS = 4096
_SCANNED_SIDE = 256  # of a larger volume, the scan is followed through one corner


class Histogram(NamedTuple):
    """Densities of the pixels' brightness.

    Attributes:
        edges: (N + 1,) of the bins.
        total: (N,) of all pixels.
        classes: (K, N) each class's part of the total; empty without a run.
        fitted: Whether those are the model's own densities, or counts of its labels.
    """

    edges: Doubles
    total: Doubles
    classes: Doubles
    fitted: bool


def histogram(document: Document, run: Run | None) -> Histogram:
    """The histogram of `document`, with the classes of `run`, which was made from it."""
    image = document.image
    step = math.ceil((image.pixels.size / _SAMPLE) ** (1 / len(image.shape)))
    grid = (slice(None, None, step),) * len(image.shape)
    counted = image.valid[grid] if run is None else run.result.labels[grid] != NO_LABEL
    values = image.pixels[grid].reshape(*counted.shape, -1)[counted].mean(axis=1, dtype=np.float64)
    edges = _edges(values, document.levels, image.pixels.dtype.kind != "f")

    def density(chosen: Doubles) -> Doubles:
        return np.asarray(np.histogram(chosen, edges)[0] / (max(1, values.size) * np.diff(edges)))

    if run is None:
        return Histogram(edges, density(values), np.empty((0, 0)), False)
    labels = run.result.labels[grid][counted]
    members = [values[labels == label] for label in range(run.settings.classes)]
    laws = run.result.model.class_densities((edges[1:] + edges[:-1]) / 2)
    if laws is None:
        return Histogram(edges, density(values), np.array(list(map(density, members))), False)
    shares = np.array(list(map(len, members))) / max(1, values.size)
    return Histogram(edges, density(values), laws * shares[:, None], True)


def _edges(values: Doubles, levels: tuple[float, float], whole: bool) -> Doubles:
    low, high = levels
    if values.size and values.max() > values.min():
        margin = (high - low) / 8
        low, high = max(low - margin, values.min()), min(high + margin, values.max())
    if not whole:
        return np.linspace(low, high, _BINS + 1)
    # Bins that hold unequal numbers of whole values would look like a comb.
    width = max(1, math.ceil((high - low) / _BINS))
    return math.floor(low) - 0.5 + width * np.arange((high - low) // width + 3)


class Scan(NamedTuple):
    """Evenly spaced sites along the Hilbert-Peano scan: their numbers, and where they lie."""

    shape: tuple[int, ...]
    sites: Array
    pixels: tuple[Array, ...]


def sample_scan(shape: tuple[int, ...]) -> Scan:
    """Every site of a small image, or a few thousand of a large one. Call it from a worker."""
    part = shape if len(shape) == 2 else tuple(min(side, _SCANNED_SIDE) for side in shape)
    order = scan_within(shape, (0, 0, 0), part)
    sites = np.arange(0, len(order), math.ceil(len(order) / _SCAN_POINTS))
    return Scan(shape, sites, np.unravel_index(order[sites], part))
