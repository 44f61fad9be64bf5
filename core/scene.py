"""The standardised input that every model works on."""

from dataclasses import dataclass

import numpy as np

from .arrays import Bools, Doubles, Floats, Labels
from .errors import InputError
from .planes import spread_sample
from .source import Source
from .work import Work, row_bands

# Standardised values stop here, so that their squares stay far inside float32.
_EXTREME = 1e6
_SAMPLE_SIZE = 16_384


@dataclass(frozen=True, eq=False)
class Units:
    """The map from stored pixels to the values that models see: (pixel - centre) / spread.

    Attributes:
        channels: How many channels the image has.
        kept: (C,) the channels that are neither constant nor a blend of earlier ones.
        centre: (C,) their medians.
        spread: (C,) their robust standard deviations.
        brightness: (C,) weights that order values as the average of all channels does.
    """

    channels: int
    kept: tuple[int, ...]
    centre: Doubles
    spread: Doubles
    brightness: Doubles


@dataclass(frozen=True, eq=False)
class Scene:
    """What a model fits or decodes. The arrays are C-contiguous and writeable, as kernels want.

    Attributes:
        values: (C, H, W), centred and of about unit spread; 0 where not valid.
        valid: (H, W).
        scribbles: (H, W) painted classes, on valid pixels only, or None.
        units: How the values relate to the stored pixels.
        plane: The shape of each image, if several are joined.
    """

    values: Floats
    valid: Bools
    scribbles: Labels | None
    units: Units
    plane: tuple[int, ...] | None = None

    @property
    def frame(self) -> tuple[int, ...]:
        """The height and width over which uneven light is laid out."""
        return self.plane or self.valid.shape

    @property
    def zero(self) -> Doubles:
        """(C,) the value of a stored pixel of 0, which multiplicative noise needs."""
        return -self.units.centre / self.units.spread


def measure_units(source: Source, classes: int) -> Units:
    """Choose units from a sample of the pixels, so that scale, offset and type do not matter."""
    if not source.valid.any():
        raise InputError("the image has no pixel to segment: all are masked out or hold no data")
    sample = _varied_sample(source, classes)
    centre = np.quantile(sample, 0.5, axis=0, method="lower")
    distance = np.abs(sample - centre)
    spread = np.array([_typical(column) for column in distance.T])
    standard = np.clip((sample - centre) / spread, -_EXTREME, _EXTREME)
    kept = _independent(standard.clip(-100, 100))
    design = np.column_stack([standard[:, kept], np.ones(len(sample))])
    weights = np.linalg.lstsq(design, standard @ (spread / spread.max()))[0][:-1]
    return Units(sample.shape[1], tuple(kept), centre[kept], spread[kept], weights)


def standardise(source: Source, units: Units, work: Work) -> Scene:
    """Bring the pixels to `units`, a band of rows at a time to spare memory."""
    height, width, channels = source.pixels.shape
    if channels != units.channels:
        raise InputError(
            f"the model was fitted to {units.channels} channel(s), but the image has {channels}"
        )
    values = np.empty((len(units.kept), height, width), np.float32)

    def fill(rows: slice) -> None:
        missing = ~source.valid[rows]
        for plane, channel, centre, spread in zip(
            values, units.kept, units.centre, units.spread, strict=True
        ):
            band = source.pixels[rows, :, channel].astype(np.float64)
            band[missing] = centre
            band -= centre
            with np.errstate(over="ignore"):
                band /= spread
            np.clip(band, -_EXTREME, _EXTREME, out=plane[rows])

    work.map(fill, row_bands((height, width)))
    return Scene(values, source.valid, source.scribbles, units, (1, *source.shape)[-2:])


def _varied_sample(source: Source, classes: int) -> Doubles:
    """(N, C) pixels with at least as many distinct values as classes, however rare they are."""
    sample = source.pixels[spread_sample(source.valid, _SAMPLE_SIZE)]
    unseen, seen = sample, []
    for distinct in range(1, classes):
        seen.append(unseen[0])
        unseen = unseen[(unseen != seen[-1]).any(axis=1)]
        if not len(unseen):
            others = source.valid.copy()
            for each in seen:
                others &= (source.pixels != each).any(axis=2)
            unseen = source.pixels[spread_sample(others, 64)]
            sample = np.vstack([sample, unseen])
        if not len(unseen):
            raise InputError(
                "the image is constant: every pixel has the same value"
                if distinct == 1
                else f"the image has only {distinct} distinct values, too few for {classes} classes"
            )
    return np.asarray(sample, np.float64)


def _typical(distance: Doubles) -> float:
    """A distance from the median that neither a flat background nor a hot pixel decides."""
    moved = distance[distance > 0]
    return float(np.quantile(moved, 0.68, method="lower")) if moved.size else 1.0


def _independent(sample: Doubles) -> list[int]:
    """The columns that earlier columns do not explain."""
    rest = sample - sample.mean(axis=0)
    sizes = np.linalg.norm(rest, axis=0)
    kept = []
    for index, size in enumerate(sizes):
        left = np.linalg.norm(rest[:, index])
        if left > 1e-4 * size:
            kept.append(index)
            direction = rest[:, index] / left
            rest -= np.outer(direction, direction @ rest)
    return kept
