"""Parts of a scene to fit on: scattered pixels, or patches."""

from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from .arrays import NO_LABEL, Array, Bools, Floats
from .clustering import fenced
from .planes import spread_sample
from .scene import Scene
from .settings import MAX_CLASSES
from .tiles import Window, tiles

_PATCH = 127
_PATCHES = 9
_LOOKED_AT = 96


def tame_sample(scene: Scene, size: int, share: float = 0.001) -> Floats:
    """(C, N) about `size` pixels, with strays pulled in unless they are over `share` of them."""
    return fenced(scene.values[:, *spread_sample(scene.valid, size)], share)


class Patchwork(NamedTuple):
    """Patches of a scene, side by side with invalid seams, and where each pixel came from."""

    scene: Scene
    rows: Array
    columns: Array


def patchwork(scene: Scene, side: int = _PATCH, seam: int = 1) -> Patchwork:
    """The scene if it is small; else nine patches, `seam` pixels apart.

    They are those richest in each class's strokes, those of most contrast, and some by chance.
    """
    height, width = scene.valid.shape
    cores = [tile.core for tile in tiles((height, width), 0, side)]
    if len(cores) <= _PATCHES:
        return Patchwork(scene, *np.indices((height, width)))
    rankings = [] if scene.scribbles is None else _by_strokes(scene, cores)
    shuffled = _by_data(scene.valid, cores)
    rankings += [shuffled, _by_contrast(scene, cores, shuffled[:_LOOKED_AT])[: _PATCHES // 3]]
    ranked = dict.fromkeys(index for rank in zip_longest(*rankings) for index in rank)
    ranked.pop(None, None)
    tall, wide = np.max([scene.valid[core].shape for core in cores], axis=0) + seam
    chosen = list(ranked)[: max(_PATCHES, len(rankings))]
    across = len(chosen) if height == 1 else 1 if width == 1 else 3
    places = np.full((2, -(-len(chosen) // across) * tall - seam, across * wide - seam), -1)
    for slot, index in enumerate(chosen):
        patch = np.mgrid[cores[index]]
        top, left = slot // across * tall, slot % across * wide
        places[:, top : top + patch.shape[1], left : left + patch.shape[2]] = patch
    rows, columns = places
    valid = scene.valid[rows, columns] & (rows >= 0)
    values = np.ascontiguousarray(scene.values[:, rows, columns] * valid)
    scribbles = None
    if scene.scribbles is not None:
        scribbles = np.where(valid, scene.scribbles[rows, columns], np.uint8(NO_LABEL))
    return Patchwork(replace(scene, values=values, valid=valid, scribbles=scribbles), rows, columns)


def _by_strokes(scene: Scene, cores: list[Window]) -> list[list[int]]:
    assert scene.scribbles is not None
    patches = (scene.scribbles[core] for core in cores)
    counts = np.array(
        [np.bincount(patch[patch != NO_LABEL], minlength=MAX_CLASSES) for patch in patches]
    )
    return [
        np.argsort(-painted, kind="stable")[: np.count_nonzero(painted)].tolist()
        for painted in counts.T
        if painted.any()
    ]


def _by_data(valid: Bools, cores: list[Window]) -> list[int]:
    """Patches in a random order, those with more data likelier to come first."""
    counts = np.array([np.count_nonzero(valid[core]) for core in cores])
    order = np.argsort(-counts / np.random.default_rng(0).exponential(size=len(cores)))
    return list(order[: np.count_nonzero(counts)])


def _by_contrast(scene: Scene, cores: list[Window], indices: list[int]) -> list[int]:
    """On a large, nearly empty image, chance alone would find no edge to learn from."""
    spreads = [scene.values[0, *cores[index]][::3, ::3].clip(-8, 8).var() for index in indices]
    return [indices[rank] for rank in np.argsort(spreads, kind="stable")[::-1]]
