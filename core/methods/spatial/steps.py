"""What the steps from pixel to pixel say about the noise, and about the edges between classes."""

from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Doubles, Floats
from ...numerics.neighbours import differences
from ...numerics.surface import products
from .levels import LONGEST_REACH, whitening_of


class Edges(NamedTuple):
    """How the edges of a labelling look in the image. The field assumes a blur of 0, a misfit of 1.

    Attributes:
        blur: How far values go on rising for two pixels on either side, as a share of the step.
        misfit: The mean square step of the residuals across edges, over that anywhere.
        strength: The variance that the classes explain, over that of the noise.
    """

    blur: float
    misfit: float
    strength: float

    @classmethod
    def of(cls, white: Floats, expected: Floats, valid: Bools) -> "Edges":
        """From whitened values (C, ...) and the means of their labels."""
        steps, wide_steps = differences(white - expected, valid, (1, 5))
        jumps = differences(expected, valid, (1, 5))[0]
        across = jumps.any(axis=0)
        if not across.any():
            return cls(0, 1, 0)
        squares = (steps**2).sum(axis=0) + 1e-3
        return cls(
            float(((wide_steps - steps) * jumps).sum() / (jumps**2).sum()),
            float(squares[across].mean() / squares.mean()),
            float(expected[:, valid].var(axis=1).sum()),
        )

    @property
    def sharp(self) -> bool:
        """Whether there are edges, and values take the whole step in one pixel."""
        return self.blur < 0.15 and self.misfit < 1.4 and self.strength > 0.1


def has_jumps(plane: Floats, valid: Bools) -> bool:
    """Whether the steps of `plane` (1, ...) have heavier tails than Gaussian noise gives them."""
    squares = differences(plane, valid)[0].astype(np.float64) ** 2
    return bool(squares.size and (squares**2).mean() > 3.12 * squares.mean() ** 2)


def measure_noise(residuals: Floats, stepping: Floats, valid: Bools) -> tuple[Doubles, float]:
    """The whitening and reach that explain the size of `residuals` and the steps of `stepping`."""
    covariance = products(residuals * valid, residuals) / valid.sum()
    steps = differences(stepping, valid)[0].astype(np.float64)
    if steps.size:
        # Half the mean square step is the variance times 1 - exp(-1 / reach).
        whitening = whitening_of(np.einsum("cn,dn->cd", steps, steps) / (2 * steps.shape[1]))
        ratio = np.trace(whitening @ covariance @ whitening.T) / len(covariance)
        if ratio > 1:
            reach = min(LONGEST_REACH, float(-1 / np.log1p(-1 / ratio)))
            return whitening * np.sqrt(-np.expm1(-1 / reach)), reach
    return whitening_of(covariance), 0.0
