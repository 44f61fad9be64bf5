"""Synthetic examples of pixels near an edge between two classes.

People paint well inside a class, yet most mistakes are made at its edges, where the features are
like none that was painted. The features are all but linear in the image, so those of a pixel near
an edge follow from two painted pixels and the features of a drawing of the edge alone.
"""

from functools import cache

import numpy as np

from ...arrays import Array, Floats
from .features import ENERGIES, LEVELS, SLOPES, features

_SIDE = 128
_SHAPE_SIZES = (3, 6, 12)
_EDGE_SHARE = 0.7


def with_edges(
    painted: Floats, labels: Array, count: int, rng: np.random.Generator
) -> tuple[Floats, Array]:
    """`count` examples (F, count) and their classes, equally frequent, from `painted` (F, N)."""
    chances = 1 / np.bincount(labels)[labels]
    own, other = rng.choice(len(labels), (2, count), p=chances / chances.sum())
    shapes = _shapes()
    beside = (labels[own] != labels[other]) & (rng.random(count) < _EDGE_SHARE)
    edge = shapes.take(rng.integers(shapes.shape[1], size=count), axis=1) * beside
    examples = painted.take(own, axis=1)
    gaps = painted.take(other, axis=1) - examples
    contrast = gaps[LEVELS][2]
    for start in (LEVELS.start, *range(ENERGIES.stop, len(painted), LEVELS.stop)):
        levels = slice(start, start + LEVELS.stop)
        examples[levels] += edge[LEVELS] * gaps[levels]
    examples[SLOPES] += edge[SLOPES] * contrast
    examples[ENERGIES] = np.sqrt(examples[ENERGIES] ** 2 + (edge[ENERGIES] * contrast) ** 2)
    return examples, labels[own]


@cache
def _shapes() -> Floats:
    """(F, N) features of the pixels of 0 in drawings of small, middling and large blobs of 1."""
    noise = np.fft.fft2(np.random.default_rng(0).standard_normal((len(_SHAPE_SIZES), _SIDE, _SIDE)))
    frequencies = (2 * np.pi * np.fft.fftfreq(_SIDE)) ** 2
    found, whole = [], (slice(0, _SIDE),) * 2
    for spectrum, size in zip(noise, _SHAPE_SIZES, strict=True):
        smooth = np.fft.ifft2(
            spectrum * np.exp(-np.add.outer(frequencies, frequencies) * size**2 / 2)
        )
        blobs = smooth.real > np.median(smooth.real)
        found.append(features(blobs[None].astype(np.float32), whole)[:, ~blobs])
    return np.ascontiguousarray(np.hstack(found))
