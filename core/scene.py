"""The validated, standardised input that every model works on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NO_LABEL, Array, Bools, Doubles, Floats, Labels
from .errors import InputError
from .image import Image
from .memory import require_memory
from .work import Work, row_bands

MAX_CHANNELS = 64

# Standardised values stop here, so that their squares stay far inside float32.
_EXTREME = 1e6
_SAMPLE_SIZE = 16_384


@dataclass(frozen=True, eq=False)
class Source:
    """The user's arrays, checked and brought to one layout.

    Attributes:
        pixels: (H, W, C) in their own type; a signal is one row.
        valid: (H, W), True where a pixel counts.
        scribbles: (H, W), or None when no valid pixel is painted.
        shape: The shape that results take: (N,) for a signal, else (H, W).
    """

    pixels: Array
    valid: Bools
    scribbles: Labels | None
    shape: tuple[int, ...]


def check_source(
    image: Image | ArrayLike,
    classes: int,
    mask: ArrayLike | None,
    scribbles: ArrayLike | None,
    auxiliary_values: int = 0,
) -> Source:
    """Validate what `segment` or `apply` was given, and that there is memory enough for it."""
    pixels = np.asarray(image.pixels if isinstance(image, Image) else image)
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"image must hold real numbers, got values of type {pixels.dtype}")
    if not 1 <= pixels.ndim <= 3 or pixels.size == 0:
        raise InputError(f"image must have 1 to 3 axes, none empty, got shape {pixels.shape}")
    shape = pixels.shape[:2]
    grid = shape if len(shape) == 2 else (1, *shape)
    pixels = pixels.reshape(*grid, -1)
    if pixels.shape[2] > MAX_CHANNELS:
        raise InputError(
            f"image must have its channels last, and at most {MAX_CHANNELS}, "
            f"got shape {pixels.shape}"
        )
    require_memory(grid[0] * grid[1], pixels.shape[2], classes + auxiliary_values)
    valid = np.ones(grid, bool)
    if isinstance(image, Image):
        valid &= image.valid.reshape(grid)
    if np.ma.isMaskedArray(image):
        valid &= ~np.ma.getmaskarray(image).reshape(pixels.shape).any(axis=2)
    if pixels.dtype.kind == "f":
        for channel in np.moveaxis(pixels, 2, 0):
            valid &= np.isfinite(channel)
    if mask is not None:
        valid &= _shaped("mask", mask, shape).reshape(grid) != 0
    if scribbles is None:
        return Source(pixels, valid, None, shape)
    strokes = _shaped("scribbles", scribbles, shape).reshape(grid)
    return Source(pixels, valid, _check_scribbles(strokes, valid, classes), shape)


def _shaped(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = np.asarray(given)
    if array.shape != shape:
        raise InputError(f"{name} must have the image's shape {shape}, got {array.shape}")
    return array


def _check_scribbles(strokes: Array, valid: Bools, classes: int) -> Labels | None:
    if strokes.dtype.kind not in "iu":
        raise InputError(f"scribbles must hold whole numbers, got values of type {strokes.dtype}")
    painted = strokes[strokes != NO_LABEL]
    stray = painted[(painted < 0) | (painted >= classes)]
    if stray.size:
        raise InputError(
            f"scribbles must hold classes 0 to {classes - 1}, or {NO_LABEL} where unpainted, "
            f"got {stray[0]}"
        )
    kept = np.full(valid.shape, NO_LABEL, np.uint8)
    np.copyto(kept, strokes, casting="unsafe", where=valid)
    return kept if kept.min() != NO_LABEL else None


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
    """

    values: Floats
    valid: Bools
    scribbles: Labels | None
    units: Units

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
    return Scene(values, source.valid, source.scribbles, units)


def spread_sample(valid: Bools, size: int) -> tuple[Array, Array]:
    """Rows and columns of about `size` valid pixels, drawn evenly and always alike."""
    count = int(np.count_nonzero(valid))
    if count <= size:
        chosen = np.flatnonzero(valid)
    else:
        # One pixel from each stratum, at a random place so that no pattern can alias.
        draws = min(valid.size, size * valid.size // count)
        places = (np.arange(draws) + np.random.default_rng(0).random(draws)) * (valid.size / draws)
        chosen = np.minimum(places.astype(np.intp), valid.size - 1)
        chosen = chosen[valid.ravel()[chosen]]
    return np.divmod(chosen, valid.shape[1])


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
