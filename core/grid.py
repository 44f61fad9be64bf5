"""Where an image's pixels lie: a signal, a picture or a volume."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from .errors import InputError

AXES = ("X", "XC", "YX", "YXC", "ZYX", "ZYXC")
"""The orders in which an array may hold its axes. C is the channels."""

MAX_CHANNELS = 64

THICK = 2.5
"""Planes more than so many pixels apart are no close neighbours."""


@dataclass(frozen=True)
class Grid:
    """One, two or three spatial axes: X, YX or ZYX.

    Attributes:
        shape: The number of pixels along each.
        spacing: The distance between neighbours along each, if it is known.
        unit: Of `spacing` and `origin`, if it is known.
        origin: The place of the first pixel, if it is known.
        seeming_step: Without a `spacing`, how many pixels apart a volume's planes seem to be.
    """

    shape: tuple[int, ...]
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    origin: tuple[float, ...] | None = None
    seeming_step: float = 1.0

    @property
    def ndim(self) -> int:
        """1 for a signal, 2 for a picture and 3 for a volume."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of pixels."""
        return math.prod(self.shape)

    @property
    def box(self) -> tuple[int, ...]:
        """(Z, Y, X), with a length of 1 on each axis that the grid lacks."""
        return (1, 1, *self.shape)[-3:]

    @property
    def frame(self) -> tuple[int, ...]:
        """(Y, X) of one plane."""
        return self.box[1:]

    @property
    def is_line(self) -> bool:
        """Whether the pixels of a plane have neighbours along one axis only."""
        return min(self.frame) == 1

    @property
    def is_volume(self) -> bool:
        """Whether pixels have neighbours in depth too."""
        return self.box[0] > 1 and not self.is_line

    @property
    def is_thick(self) -> bool:
        """Whether planes lie too far apart for a step in depth to pass for one within a plane."""
        return self.depth_step > THICK

    @property
    def depth_step(self) -> float:
        """The distance between planes, in widths of a pixel."""
        return (
            self.spacing[0] / self.spacing[-1]
            if self.spacing and self.ndim == 3
            else self.seeming_step
        )


def ends_in_channels(shape: Sequence[int], surely: int = 4, most: int = MAX_CHANNELS) -> bool:
    """Whether the last of an array's unnamed axes is too short to be a row of pixels."""
    return shape[-1] <= surely or (shape[-1] <= most and 2 * shape[-1] < min(shape[-3:-1]))


def grid_of(shape: tuple[int, ...], axes: str | None, spacing: Sequence[float] | None) -> Grid:
    """The grid of an array, whose `axes` may go unsaid only where they are beyond doubt."""
    if not 1 <= len(shape) <= 4 or 0 in shape:
        raise InputError(f"image must have 1 to 4 axes, none empty, got shape {shape}")
    if axes is None:
        if len(shape) == 4 or (len(shape) == 3 and not ends_in_channels(shape)):
            raise InputError(
                f'an array of shape {shape} needs axes: "ZYX" for a volume, "YXC" for a picture '
                'with its channels last, or "ZYXC" for a volume with channels'
            )
        axes = "YX"[-len(shape) :] + "C" * (len(shape) == 3)
    if axes not in AXES or len(axes) != len(shape):
        fitting = " or ".join(f'"{each}"' for each in AXES if len(each) == len(shape))
        raise InputError(f"axes must be {fitting} for an array of shape {shape}, got {axes!r}")
    if axes[-1] == "C" and shape[-1] > MAX_CHANNELS:
        raise InputError(f"image must have at most {MAX_CHANNELS} channels, got shape {shape}")
    spatial = axes.removesuffix("C")
    return Grid(shape[: len(spatial)], None if spacing is None else _spacing(spacing, spatial))


def _spacing(given: Sequence[float], axes: str) -> tuple[float, ...]:
    steps = tuple(given) if hasattr(given, "__iter__") else ()
    if len(steps) != len(axes) or not all(isinstance(s, Real) and 0 < s < math.inf for s in steps):
        raise InputError(f"spacing must be a positive number for each of {axes}, got {given!r}")
    return tuple(map(float, steps))
