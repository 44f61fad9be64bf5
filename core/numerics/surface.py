"""Smooth uneven illumination: a polynomial over the image, added to every class alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Annotated

import numpy as np
from numpy.polynomial.legendre import legvander

from ..arrays import Array, Doubles, Floats
from ..files.stored.tags import stored

Places = Sequence[Array] | Array
"""The rows and the columns of some pixels, as arrays that broadcast together."""


@stored("surface")
@dataclass(frozen=True, eq=False)
class Surface:
    """Σ coefficient × P_i(y) P_j(x), in Legendre polynomials, with the image spanning −1 to 1.

    Attributes:
        coefficients: For each channel, those of the first terms of `orders`.
    """

    coefficients: Annotated[Doubles, "C T"]

    def __post_init__(self) -> None:
        if self.coefficients.shape[-1] not in map(term_count, range(9)):
            raise ValueError("a surface must have all the terms of some degree up to 8")

    def at(self, places: Places, frame: Sequence[int]) -> Floats:
        """(C, ...) the light at `places` of an image whose sides are `frame`."""
        used = orders(self.coefficients.shape[1])
        down, across = _polynomials(places, frame, max(map(sum, used)))
        square = np.zeros((len(down), len(self.coefficients), len(across)), np.float32)
        for (row, column), coefficients in zip(used, self.coefficients.T, strict=True):
            square[row, :, column] = coefficients
        light: Floats = np.einsum("i...,ic...->c...", down, np.tensordot(square, across, 1))
        return light


def term_count(degree: int) -> int:
    """How many terms a surface of this degree has, the constant included."""
    return (degree + 1) * (degree + 2) // 2


@cache
def orders(count: int) -> list[tuple[int, ...]]:
    """The degrees in y and in x of the first terms: 1, then x and y, then x², xy, y² and so on."""
    return sorted(product(range(int((2 * count) ** 0.5) + 1), repeat=2), key=sum)[:count]


def terms(places: Places, frame: Sequence[int], degree: int) -> Floats:
    """(T, ...) each term at `places`; 0 for those that so thin a frame has no room for."""
    down, across = _polynomials(places, frame, degree)
    used = orders(term_count(degree))
    return np.array([down[i] * across[j] * (i < frame[0] and j < frame[1]) for i, j in used])


def least_squares(weighted: Floats, design: Floats, values: Floats, ridge: float = 0) -> Doubles:
    """(C, T) the coefficients of `design` (T, ...) that best give `values` (C, ...).

    `weighted` is the design times the precision of the values. What they leave open is set to 0.
    """
    information = products(weighted, design) + ridge * np.eye(len(design))
    inverse = np.linalg.pinv(information, rcond=0 if ridge else 1e-4, hermitian=True)
    return products(values, weighted) @ inverse


def products(first: Floats, second: Floats) -> Doubles:
    """(M, N) the inner products of `first` (M, ...) with `second` (N, ...)."""
    return np.asarray(first.reshape(len(first), -1) @ second.reshape(len(second), -1).T, np.float64)


def _polynomials(places: Places, frame: Sequence[int], degree: int) -> list[Floats]:
    found = []
    for place, size in zip(places, frame, strict=True):
        first, last = int(place.min()), int(place.max())
        table = legvander((2 * np.arange(first, last + 1) + 1) / size - 1, degree)
        found.append(table.T.astype(np.float32).take(place - first, axis=1))
    return found
