"""The one sampler: the pixels, windows and strokes that a fit looks at, from one or many images."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import NO_LABEL, Array, Bools, Floats, Labels
from ..errors import InputError
from ..grid import Grid
from ..runtime.blocks import Block, Cutting, Window
from ..runtime.pose import natural_pose, turned
from ..runtime.scene import Scene
from ..runtime.source import Part, Source
from ..runtime.units import Units
from ..runtime.work import in_parallel

_OVERVIEW_PIXELS, _OVERVIEW_PLANES = 1 << 20, 64
_UNIT_PIXELS = 16_384
_APART = 1 << 20  # the planes from one image's first to the next one's, in a list of places
_EVALUATED_SIDE = 64
_FEW = 2048  # an overview with fewer valid pixels is taken again, more finely
_TOO_FEW = (
    "the image has no pixel to segment: all are masked out or hold no data",
    "the image is constant: every pixel has the same value",
    "the image has only {} distinct values, too few for {} classes",
)


class Painted(NamedTuple):
    """Painted pixels."""

    places: Array  # (3, N): plane, row and column; those of further images lie far behind
    marks: Labels  # (N,)
    values: Floats  # (C, N)

    def take(self, chosen: Array) -> "Painted":
        """Those with these indices."""
        return Painted(self.places[:, chosen], self.marks[chosen], self.values[:, chosen])


class Overview(NamedTuple):
    """Every `stride`-th pixel of some planes, each of which is an image's number and a depth."""

    stride: int
    planes: Array  # (N, 2)
    part: Part


class Sampler:
    """Reads only what it is asked for, guided by a thinned overview of the images.

    Without `units`, it measures some that suit so many `classes`.
    """

    def __init__(self, sources: Sequence[Source], units: Units | None, classes: int = 1) -> None:
        if len(channels := sorted({source.channels for source in sources})) != 1:
            raise InputError(f"images must be one or more with equal channels, got {channels}")
        self.sources, self.grid = sources, sources[0].grid
        if len(sources) > 1:  # wide enough for the planes of all
            box = np.max([each.grid.box for each in sources], axis=0).tolist()
            self.grid = Grid(tuple(box), (self.grid.depth_step, 1, 1))
        depths = [range(each.grid.box[0]) for each in sources]
        self._planes = np.array([(at, depth) for at, each in enumerate(depths) for depth in each])
        self.units = units or Units.of(self._varied_pixels(classes))

    def in_natural_pose(self) -> "Sampler":
        """That of the same images, each turned as a classifier that is `turned` will see it."""
        return Sampler([turned(each, natural_pose(each)) for each in self.sources], self.units)

    def unpainted(self) -> "Sampler":
        """That of the same images without their strokes."""
        if all(each.scribbles is None for each in self.sources):
            return self
        bare = Sampler([replace(each, scribbles=None) for each in self.sources], self.units)
        bare.overview = self.overview
        return bare

    def pixels(self, count: int | None) -> Floats:
        """(C, N) about `count` valid pixels, evenly spread; for None, all of the overview's."""
        pixels, valid, _ = self.overview.part
        chosen = pixels[spread_pixels(valid, count or valid.size)]
        return self.units.standardise(chosen, np.ones(len(chosen), bool))

    def scattered(self, count: int) -> Array:
        """(3, N) about `count` valid places, from a few windows of the first image."""
        first = self if len(self.sources) == 1 else Sampler(self.sources[:1], self.units)
        deep = first.grid.is_volume  # around which a block decodes many planes
        scene = first.boxes(96, 8, 1 << 20) if deep else first.windows(256, 1 << 20)
        *plane, row, column = spread_pixels(scene.valid, count)
        return np.asarray(scene.corners[*plane].T + np.array([0 * row, row, column]))

    def windows(self, side: int, pixels: int | None) -> Scene:
        """(N, H, W) whole planes if they are small, or else windows with about so many pixels.

        The darkest, brightest and most varied windows are among them, lest a rare class be
        missed, and so are some with each class's strokes.
        """
        corners, shape = self._choose(side, pixels)
        return self._scene(corners, shape, corners[:, 1:])

    def boxes(self, side: int, depth: int, pixels: int | None, whole: bool = True) -> Scene:
        """(N, D, H, W) likewise of `depth` planes each, or `whole` volumes if they are small."""
        deepest = self.grid.box[0]
        if whole and (pixels is None or len(self._planes) * math.prod(self.grid.frame) <= pixels):
            corners = np.pad(np.arange(len(self.sources))[:, None], ((0, 0), (0, 3)))
            depth, shape = deepest, self.grid.frame
        else:
            depth = min(depth, deepest)
            corners, shape = self._choose(side, pixels and pixels // depth)
            lasts = np.array([max(0, each.grid.box[0] - depth) for each in self.sources])
            corners[:, 1] = (corners[:, 1] - depth // 2).clip(0, lasts[corners[:, 0]])
            corners = np.unique(corners, axis=0)
        planes = corners[:, None, 1:] + np.arange(depth)[:, None] * (1, 0, 0)
        return self._scene(corners, (depth, *shape), planes)

    def blocks(self, side: int, pixels: int | None) -> Scene:
        """Windows of a picture, or boxes of a volume that hold about as many pixels each."""
        if not self.grid.is_volume:
            return self.windows(side, pixels)
        depth = min(max(8, round(side ** (2 / 3) * 1.5)), self.grid.box[0])
        return self.boxes(round(1.8 * side / math.sqrt(depth)), depth, pixels)

    def _choose(self, side: int, pixels: int | None) -> tuple[Array, tuple[int, ...]]:
        """(N, 4) the image, plane, row and column at which each window starts, and their shape."""
        corners, shape = np.pad(self._planes, ((0, 0), (0, 2))), self.grid.frame
        if pixels is not None and len(corners) * math.prod(shape) > pixels:
            cuts = list(zip(shape, Cutting(side).counts(shape), strict=True))
            shape = tuple(-(-size // count) for size, count in cuts)
            starts = [size * np.arange(count) // count for size, count in cuts]
            corners, shares, means, variances = self._survey(starts)
            # Where valid pixels are scattered thinly, it takes more windows to hold as many.
            count = max(3, int(pixels / math.prod(shape) / max(shares.mean(), 1 / 8)))
            extremes = np.array([variances.argmax(), means.argmin(), means.argmax()])
            stroked = self._around_strokes(starts, count // 2)
            chosen = choose(len(corners), count - len(stroked), [extremes])
            corners = np.unique(np.vstack([corners[chosen], stroked]), axis=0)
        return corners, shape

    def _scene(self, corners: Array, shape: Sequence[int], planes: Array) -> Scene:
        stored, valid, scribbles = self._read(corners, shape)
        values, scribbles = self.units.standardise(stored, valid), self._strokes and scribbles
        return Scene(values, valid, scribbles, self.grid, planes)

    def painted(self, most: int | None = 2048) -> Painted | None:
        """At most `most` of each class's valid painted pixels, in touching pairs; None if none."""
        if self._strokes is None or most is None:
            return self._strokes
        rng, chosen = np.random.default_rng(0), []
        for k in np.unique(self._strokes.marks):
            pixels = np.flatnonzero(self._strokes.marks == k)
            if len(pixels) > most:
                firsts = 2 * np.sort(rng.choice(len(pixels) // 2, most // 2, replace=False))
                pixels = pixels[(firsts[:, None] + (0, 1)).ravel()]
            chosen.append(pixels)
        return self._strokes.take(np.concatenate(chosen))

    def evaluate(
        self, function: Callable[[Scene, Window], Array], places: Array, blocks: Cutting
    ) -> Array:
        """(..., N) what `function` gives for `places` (3, N), run on their blocks alone.

        It gets each block, and the indices of that block's places within it.
        """
        if blocks.axes == 3:  # places are sparse in a volume
            blocks = replace(blocks, side=min(blocks.side, _EVALUATED_SIDE))
        images, depths = np.divmod(places[0], _APART)
        places, jobs = np.vstack([depths, places[1:]]), []
        for image in np.unique(images):
            source, own = self.sources[image], np.flatnonzero(images == image)
            owners = depths[own] * (blocks.axes == 2)
            for axis, along in zip(
                blocks.spans(source.grid.box), places[-blocks.axes :], strict=True
            ):
                stops = [core.stop for core, *_ in axis]
                owners = owners * len(axis) + np.searchsorted(stops, along[own], "right")
            every = blocks.blocks(source.grid.box)
            jobs += [(source, every[owner], own[owners == owner]) for owner in np.unique(owners)]

        def run(job: tuple[Source, Block, Array]) -> Array:
            source, block, held = job
            starts = [[each.start] for each in block.window[-blocks.axes :]]
            at = tuple(places[-blocks.axes :, held] - starts)
            wanted = tuple(slice(each.min(), each.max() + 1) for each in at)
            return function(Scene.read(source, self.units, block.window, wanted), at)

        order = np.concatenate([held for *_, held in jobs])
        return np.concatenate(in_parallel(run, jobs), axis=-1).take(order.argsort(), axis=-1)

    def values_at(self, places: Array) -> Floats:
        """(C, N) at `places` (3, N); NaN where they hold no data."""

        def pick(scene: Scene, at: Window) -> Array:
            return np.where(scene.valid[at], scene.values[:, *at], np.float32(np.nan))

        return self.evaluate(pick, places, Cutting(128))

    @property
    def has_data(self) -> bool:
        """Whether any pixel is valid."""
        return bool(self.overview.part.valid.any())

    @cached_property
    def _strokes(self) -> Painted | None:
        places, marks = [], []
        for image, source in enumerate(self.sources):
            if source.scribbles is not None:
                flat = np.flatnonzero(source.scribbles != NO_LABEL)
                depths, *rest = np.unravel_index(flat, source.grid.box)
                places.append([depths + image * _APART, *rest])
                marks.append(source.scribbles.take(flat))
        if not places:
            return None
        joined = np.concatenate(places, axis=1)
        painted = Painted(joined, np.concatenate(marks), self.values_at(joined))
        valid = ~np.isnan(painted.values[0])
        return painted.take(valid) if valid.any() else None

    def _around_strokes(self, starts: list[Array], count: int) -> Array:
        """(N, 4) the corners of about `count` cells with strokes, as many for each class."""
        found = [np.empty((0, 4), np.intp)]
        if self._strokes is not None:
            (depths, *places), marks, _ = self._strokes
            cells = [
                at[at.searchsorted(to, "right") - 1] for at, to in zip(starts, places, strict=True)
            ]
            corners, classes = (
                np.column_stack([*np.divmod(depths, _APART), *cells]),
                np.unique(marks),
            )
            found += [spread(corners[marks == k], max(1, count // len(classes))) for k in classes]
        return np.unique(np.vstack(found), axis=0)

    @cached_property
    def overview(self) -> Overview:
        """What guides all other samples."""
        area = min(len(self._planes), _OVERVIEW_PLANES) * math.prod(self.grid.frame)
        # An odd stride does not follow the patterns of sensors and of compression.
        stride = max(3, math.ceil(math.sqrt(area / _OVERVIEW_PIXELS)) | 1)
        found = self._thinned(stride if area > _OVERVIEW_PIXELS / 4 else 1, _OVERVIEW_PLANES)
        while np.count_nonzero(found.part.valid) < _FEW and (finer := self._finer(found)):
            found = finer
        return found

    def _thinned(self, stride: int, count: int) -> Overview:
        planes, shape = spread(self._planes, count), [-(-n // stride) for n in self.grid.frame]
        return Overview(stride, planes, self._read(np.pad(planes, ((0, 0), (0, 2))), shape, stride))

    def _finer(self, last: Overview) -> Overview | None:
        whole = last.stride == 1 and len(last.planes) == len(self._planes)
        return None if whole else self._thinned(last.stride // 3 | 1, 3 * len(last.planes))

    def _varied_pixels(self, classes: int) -> Array:
        """(N, C) with at least as many distinct values as classes, however rare they are."""
        pixels, valid, _ = self.overview.part
        unseen = sample = pixels[spread_pixels(valid, _UNIT_PIXELS)]
        seen: list[Array] = []
        while len(seen) < classes:
            if not len(unseen):
                pixels, valid, _ = self.overview.part
                others = np.all([valid, *((pixels != each).any(axis=-1) for each in seen)], axis=0)
                unseen = pixels[others][:: 1 + np.count_nonzero(others) // 64]
                sample = np.vstack([sample, unseen])
            if len(unseen):
                seen.append(unseen[0])
                unseen = unseen[(unseen != seen[-1]).any(axis=1)]
            elif finer := self._finer(self.overview):
                self.overview = finer
            else:
                raise InputError(_TOO_FEW[min(len(seen), 2)].format(len(seen), classes))
        return sample

    @cached_property
    def _powers(self) -> tuple[Floats, ...]:
        """The overview's first channel to the powers 0, 1 and 2, where it is valid."""
        pixels, valid, _ = self.overview.part
        level = self.units.standardise(pixels, valid, 1)[0].clip(-1e3, 1e3)
        return valid.astype(np.float32), level, level * level

    def _survey(self, starts: list[Array]) -> tuple[Array, ...]:
        """Of each cell with data: its corner (N, 4), its valid share, its mean and its variance."""
        stride, planes, (_, valid, _) = self.overview
        # Cells that the overview steps over are not candidates.
        edges = [
            np.append(-(-at // stride), n) for at, n in zip(starts, valid.shape[1:], strict=True)
        ]
        kept = [at[np.diff(each) > 0] for at, each in zip(starts, edges, strict=True)]
        rows, columns = (np.unique(each) for each in edges)

        def summed(power: Floats) -> Floats:
            bands = np.stack([power[:, a:b].sum(axis=1) for a, b in pairwise(rows)], axis=1)
            return np.add.reduceat(bands, columns[:-1], axis=2)

        sums = np.array([summed(each) for each in self._powers])
        plane, row, column = np.nonzero(sums[0])
        counts, totals, squares = sums[:, plane, row, column]
        sizes = np.diff(rows)[row] * np.diff(columns)[column]
        corners = np.column_stack([planes[plane], kept[0][row], kept[1][column]])
        return corners, counts / sizes, totals / counts, squares / counts - (totals / counts) ** 2

    def _read(self, corners: Array, shape: Sequence[int], stride: int = 1) -> Part:
        """A window or a box of `shape` at each image, depth, row and column of `corners`."""
        kind = np.result_type(*(source.dtype for source in self.sources))
        pixels = np.zeros((len(corners), *shape, self.sources[0].channels), kind)
        valid, scribbles = (
            np.zeros(pixels.shape[:-1], bool),
            np.full(pixels.shape[:-1], NO_LABEL, np.uint8),
        )
        for index, (image, *corner) in enumerate(corners.tolist()):
            spans = zip(corner[-len(shape) :], shape, strict=True)
            window = (slice(at, at + n * stride, stride) for at, n in spans)
            part = self.sources[image].read((*corner[: -len(shape)], *window))
            place: Window = (index, *map(slice, part.valid.shape))
            pixels[place], valid[place] = part.pixels, part.valid
            if part.scribbles is not None:
                scribbles[place] = part.scribbles
        return Part(pixels, valid, scribbles)


def choose(total: int, count: int, favourites: Sequence[Array]) -> Array:
    """`count` numbers under `total`, in order: up to half from `favourites`, the rest spread."""
    most, count = max(2, count // (2 * len(favourites))), max(count, 2)
    chosen = np.unique(np.concatenate([spread(each, most) for each in favourites]))[:count]
    others = np.setdiff1d(np.arange(total), chosen, assume_unique=True)
    return np.sort(np.append(chosen, spread(others, count - len(chosen))))


def spread(items: Array, count: int) -> Array:
    """At most `count` of the items, evenly spread and always alike."""
    return items if len(items) <= count else items[_strata(len(items), count)]


def spread_pixels(valid: Bools, count: int) -> tuple[Array, ...]:
    """The indices of about `count` valid pixels, evenly spread and always alike."""
    total = int(np.count_nonzero(valid))
    if total <= count:
        return np.nonzero(valid)
    chosen = _strata(valid.size, count * valid.size // total)
    return np.unravel_index(chosen[valid.ravel()[chosen]], valid.shape)


def _strata(total: int, count: int) -> Array:
    """A number from each of `count` equal parts of a range, jittered so that no pattern aliases."""
    edges = np.arange(count + 1) * total // max(count, 1)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])
