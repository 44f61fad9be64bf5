"""The classifiers that read the network's maps."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np

from ...arrays import BITS, Doubles, Floats
from ...files.stored.tags import stored
from ...grid import Grid
from ...numerics.channels import along_first, mix
from ...numerics.probabilities import against_first
from ...runtime.blocks import Cutting
from ...runtime.scene import Scene
from ...settings import MAX_CLASSES
from ..classifier import Classifier, Posterior
from .running import MULTIPLE, READINGS
from .views import View

LEVEL_MAPS = slice(READINGS, None)


def cutting_of(views: Iterable[View]) -> Cutting:
    """Blocks that line up with the network's coarsest grid in every view."""
    size, depth = max((view.size, view.depth) for view in views)
    if depth:  # or with the squares alone, since the halo of a box is dear
        return Cutting(
            224 if size == 1 else 208, min(16 * size, 32), multiple=max(size, depth), axes=3
        )
    step = MULTIPLE * size
    return Cutting(max(2048, 12 * step), step, multiple=step)


class _Network(Classifier):
    if TYPE_CHECKING:
        words: str

        @property
        def views(self) -> Sequence[View]: ...

    @property
    def turned(self) -> bool:
        return True

    def cut(self, grid: Grid) -> Cutting:
        return cutting_of(self.views)

    def uses_depth(self, grid: Grid) -> bool:
        return any(view.axes for view in self.views)

    def describe(self) -> str:
        deep = any(view.axes for view in self.views)
        return f"{self.words}, read by the network" + " in 3-D" * deep


@stored("reading")
@dataclass(frozen=True, eq=False)
class Reading:
    """One view's opinion on two classes: a mixture of the network's readings, with these `shares`.

    Attributes:
        weight: What its log-odds count for. It is negative if its bright class is class 0.
    """

    view: View
    shares: Annotated[Doubles, f"{READINGS}"]
    weight: float

    def log_odds(self, scene: Scene, known: Floats | None = None) -> Floats:
        """(1, ...) in bits, before weighting. See `View.read` for `known`."""
        used = np.flatnonzero(self.shares)
        return self.view.read(scene, used, 1, partial(mixed_log_odds, self.shares[used]), known)


def mixed_log_odds(shares: Doubles, maps: Floats) -> Floats:
    """(1, ...) the log2-odds of a mixture of readings, from their natural log-odds (R, ...)."""
    odds = np.exp(maps.clip(-30, 30))
    dark = 1 / (1 + odds)
    return np.asarray(np.log2(mix(shares[None], odds * dark) / mix(shares[None], dark)))


@stored("two classes")
@dataclass(frozen=True, eq=False)
class TwoClasses(_Network):
    """Adds up the log-odds of its readings, from the coarsest to the finest.

    Attributes:
        offset: Bits added in favour of class 1, which move the edges.
        certain: The finest reading is spared a tile in which the rest are so many bits sure...
        quorum: ...if they have more than this weight.
    """

    readings: tuple[Reading, ...]
    words: str
    offset: float = 0.0
    certain: float = 5.0
    quorum: float = 0.2

    classes = 2

    def __post_init__(self) -> None:
        if not self.readings:
            raise ValueError("two classes must have a reading")

    @property
    def views(self) -> list[View]:
        """Those that it reads."""
        return [reading.view for reading in self.readings]

    def shifted(self, offsets: Doubles) -> Self:
        """With so many bits (2,) more for each class."""
        return replace(self, offset=self.offset + float(offsets[1] - offsets[0]))

    def scores_from(self, maps: Mapping[View, Floats]) -> Floats:
        """(2, N) for pixels whose maps are at hand."""
        odds = (
            each.weight * mixed_log_odds(each.shares, maps[each.view][:READINGS])
            for each in self.readings
        )
        return against_first(np.sum(list(odds), axis=0) + self.offset)

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        scores, done = np.zeros((2, *scene.valid.shape), np.float32), 0.0
        for reading in self.readings:
            known = None
            if reading.view.size == 1 and not reading.view.depth and done > self.quorum:
                known = scores[1:] / math.copysign(done, reading.weight)
                known[(np.abs(known) < self.certain) & scene.valid] = np.nan
            scores[1:] += reading.weight * reading.log_odds(scene, known)
            done += abs(reading.weight)
        scores[1] += self.offset
        return Posterior(scores)


@stored("class levels")
@dataclass(frozen=True, eq=False)
class ClassLevels(_Network):
    """Each class has a level in each view, where the network says how likely any level is.

    Attributes:
        owners: The class of each row of `levels`. A class may have several.
        offsets: Bits added in favour of each class, which move the edges.
    """

    views: tuple[View, ...]
    levels: Annotated[Doubles, "L V"]
    owners: tuple[int, ...]
    words: str
    offsets: Annotated[Doubles, "K"] | None = None

    def __post_init__(self) -> None:
        whole = (
            set(self.owners) == set(range(len(set(self.owners))))
            and len(self.owners) <= MAX_CLASSES + 1
        )
        if not whole or self.levels.shape != (len(self.owners), len(self.views)):
            raise ValueError("levels must have a row for each owner and a column for each view")

    @property
    def classes(self) -> int:
        """K."""
        return max(self.owners) + 1

    def shifted(self, offsets: Doubles) -> Self:
        """With so many bits (K,) more for each class."""
        return replace(self, offsets=offsets + (0 if self.offsets is None else self.offsets))

    def scores_from(self, maps: Mapping[View, Floats]) -> Floats:
        """(K, N) for pixels whose maps are at hand."""
        pairs = zip(self.views, self.levels.T, strict=True)
        scores = [level_scores(levels, maps[view][LEVEL_MAPS]) for view, levels in pairs]
        return self._by_class(np.sum(scores, axis=0))

    def decode(self, scene: Scene, auxiliary: bool) -> Posterior:
        first, *others = (
            view.read(scene, LEVEL_MAPS, len(levels), partial(level_scores, levels))
            for view, levels in zip(self.views, self.levels.T, strict=True)
        )
        return Posterior(self._by_class(sum(others, first)))

    def _by_class(self, scores: Floats) -> Floats:
        scores = by_owner(scores, self.owners)
        if self.offsets is not None:
            scores += along_first(self.offsets, scores)
        return scores


Network = TwoClasses | ClassLevels


def level_scores(levels: Doubles, maps: Floats) -> Floats:
    """(L, ...) the log2-density of each level, in the likelier of each pixel's two Laplace laws."""
    centres, odds, spreads = (
        maps[:2],
        maps[2].clip(-30, 30),
        np.exp(maps[3:].clip(-30, 4)) / 4 + 0.02,
    )
    peaks = -np.log2((1 + np.exp([odds, -odds])) * spreads)
    sides = zip(peaks, centres, BITS / spreads, strict=True)
    first, second = (
        peak - np.abs(along_first(levels, maps) - centre) * rate for peak, centre, rate in sides
    )
    return np.asarray(np.maximum(first, second, out=first))


def by_owner(scores: Floats, owners: tuple[int, ...]) -> Floats:
    """(K, ...) the best of each class's rows of `scores`."""
    if owners == tuple(range(len(owners))):
        return scores
    return np.array([scores[np.equal(owners, k)].max(axis=0) for k in range(max(owners) + 1)])
