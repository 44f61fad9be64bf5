"""The place, size and shape of every numbered object at once."""

import math
from collections.abc import Sequence
from itertools import chain, combinations_with_replacement, product

import numpy as np

from ..arrays import Array, Bools, Doubles, Indices
from ..numerics.neighbours import runs
from .splitting import connected

_DEAD_PIXELS = 4  # so few without data cut no object


def tally_shapes(padded: Indices, spacing: Sequence[float], corner: Sequence[int]) -> Doubles:
    """(M, N) sums for the objects 1 to N, which add up over the parts of an image.

    The rows are the outline, the pixels, the sum of each coordinate, and that of each product of
    two. `padded` has one pixel more on every side than the part, which begins at `corner`.
    """
    numbers, count = padded[(slice(1, -1),) * padded.ndim], int(padded.max())
    found = np.nonzero(numbers)
    owners = numbers[found] - 1
    places = [each + float(first) for each, first in zip(found, corner, strict=True)]
    products = (one * other for one, other in combinations_with_replacement(places, 2))
    sums = (np.bincount(owners, each, count) for each in chain([None], places, products))
    return np.array([_outlines(padded, np.array(spacing), count), *sums], np.float64)


def measure_shapes(sums: Doubles, spacing: Sequence[float]) -> dict[str, Array]:
    """Columns with a row for each object, in the unit of `spacing`, from `tally_shapes`.

    The axes are those of the ellipse or ellipsoid with the same second moments. Roundness is the
    perimeter or surface of a disc or ball of the same size over the object's own, and is squared
    in a plane. scikit-image's `regionprops` has no perimeter for oblong pixels and no surface, and
    needs each object whole.
    """
    dimensions, steps, (outline, pixels) = len(spacing), np.array(spacing), sums[:2]
    centres, products = np.split(sums[2:] / pixels, [dimensions])
    moments, size = np.zeros((len(pixels), dimensions, dimensions)), pixels * steps.prod()
    pairs = combinations_with_replacement(range(dimensions), 2)
    for (one, other), mean in zip(pairs, products, strict=True):
        # A pixel is a square and not a point, which gives even a line a width.
        moment = mean - centres[one] * centres[other] + (one == other) / 12
        moments[:, other, one] = moment * steps[one] * steps[other]
    axes = 2 * np.sqrt((dimensions + 2) * np.linalg.eigvalsh(moments)).T[::-1]
    table = {
        name: (at + 0.5) * step
        for name, at, step in zip("xyz", centres[::-1], steps[::-1], strict=False)
    }
    if dimensions == 2:
        diameter = 2 * np.sqrt(size / np.pi)
        table |= {"area": size, "diameter": diameter, "perimeter": outline}
        table |= {"major_axis": axes[0], "minor_axis": axes[1]}
        return table | {"roundness": np.minimum((np.pi * diameter / outline) ** 2, 1)}
    diameter = np.cbrt(6 * size / np.pi)
    table |= {"volume": size, "diameter": diameter, "surface": outline}
    table |= {"major_axis": axes[0], "middle_axis": axes[1], "minor_axis": axes[2]}
    return table | {"roundness": np.minimum(np.pi * diameter**2 / outline, 1)}


def touches(numbers: Indices, outside: Bools) -> Bools:
    """For each of the objects 1, 2, …, whether it lies at the image's edge or beside `outside`."""
    found = np.zeros(int(numbers.max(initial=0)) + 1, bool)
    if outside.any():
        gaps = connected(outside)
        outside = outside & (np.bincount(gaps.ravel()) > _DEAD_PIXELS)[gaps]
    for axis, offset in enumerate(np.eye(numbers.ndim, dtype=int)):
        if numbers.shape[axis] > 1:
            found[numbers.take([0, -1], axis)] = True
            one, other = runs(numbers.shape, offset.tolist())
            found[numbers[one][outside[other]]] = found[numbers[other][outside[one]]] = True
    return found[1:]


def _outlines(padded: Indices, steps: Array, count: int) -> Doubles:
    """Crofton's formula: from how often lines in each direction of the grid cross an object's edge.

    Unlike a count of the pixels' sides, it is true of slanted edges and of pixels of any shape.
    """
    numbers, dimensions = padded[(slice(1, -1),) * padded.ndim], padded.ndim
    offsets = np.array(
        [each for each in product((-1, 0, 1), repeat=dimensions) if each > (0,) * dimensions]
    )
    lengths = np.linalg.norm(offsets * steps, axis=1)
    # Each direction stands for those that are nearer to it than to the others.
    spread = np.random.default_rng(0).standard_normal((dimensions, 50_000))
    nearest = np.abs((offsets * steps / lengths[:, None]) @ spread).argmax(axis=0)
    shares, total = np.bincount(nearest, minlength=len(offsets)) / len(nearest), np.zeros(count)
    for offset, weight in zip(offsets.tolist(), shares * steps.prod() / lengths, strict=True):
        next_ = padded[
            tuple(slice(1 + at, 1 + at + n) for at, n in zip(offset, numbers.shape, strict=True))
        ]
        # A line leaves each object as often as it enters.
        total += 2 * weight * np.bincount(numbers[numbers != next_], minlength=count + 1)[1:]
    return total * (math.pi / 2 if dimensions == 2 else 2)
