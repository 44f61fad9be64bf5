"""A view: one blend of the channels at one size, and what the network knows of it as a whole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from ...arrays import Array, Bools, Doubles, Floats
from ...files.stored.tags import stored
from ...grid import THICK, Grid
from ...numerics.channels import along_first, mix
from ...numerics.resampling import enlarge, shrink, shrink_depth
from ...numerics.sampling import spread_pixels
from ...runtime.blocks import Block, Cutting, Window, map_blocks
from ...runtime.scene import Scene
from ...runtime.work import in_parallel
from ...settings import MAX_CLASSES
from .inputs import PLANES, Tone, neighbours, skew
from .running import MULTIPLE, SUMMARY, require_weights, run

_TILES = Cutting(512, MULTIPLE, multiple=MULTIPLE)
_BATCH_PIXELS = 1 << 16
_SQUARE = 1.6  # the most by which the sides of a pixel in a sideways section may differ
_THINNEST = 12  # the fewest planes whose side is worth reading
_KEPT_PIXELS = 24_000


@stored("blend")
@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted sum of the channels, or of the logarithms of their heights above `floor`.

    If `inverted`, as suits a negative, the floor lies above the values and heights run down.
    """

    weights: Annotated[Doubles, "C"]
    floor: Annotated[Doubles, "C"] | None = None
    inverted: bool = False

    def of(self, scene: Scene, size: int = 1, depth: int = 0) -> tuple[Floats, Bools]:
        """Its means over squares of `size` pixels and `depth` planes, and which hold data."""
        values = scene.values
        if self.floor is not None:
            heights = values - along_first(self.floor, values)
            values = np.log(np.maximum(-heights if self.inverted else heights, 1e-3))
        planes, valid = shrink_depth(mix(self.weights[None], values), scene.valid, depth or 1)
        planes, valid = shrink(planes, valid, size)
        return planes[0], valid

    @property
    def direction(self) -> Doubles:
        """(C,) how it rises with each channel."""
        return -self.weights if self.inverted else self.weights

    def negative(self) -> "Blend":
        """With bright and dark exchanged."""
        return replace(self, weights=-self.weights)


@stored("view")
@dataclass(frozen=True, eq=False)
class View:
    """All that the network needs to read any block of an image alike.

    Attributes:
        network: The name of the network's weights.
        size: The side of the squares that are averaged first.
        told: The number of classes that the network is told, or 0.
        depth: The planes of a volume that are averaged first; 0 if it reads one plane at a time.
        axes: Along how many axes it reads a volume's sections with their neighbours, to take their
            mean: 3, or 1 for Z alone, or 0 if each plane is read without its neighbours.
    """

    network: str
    blend: Blend
    size: Annotated[int, range(1, 65)]
    told: Annotated[int, range(MAX_CLASSES + 2)]
    tone: Tone
    summary: Annotated[Floats, f"{SUMMARY}"]
    depth: Annotated[int, range(65)] = 0
    axes: Annotated[int, range(4)] = 0

    def __post_init__(self) -> None:
        require_weights(self.network)

    def read(
        self,
        scene: Scene,
        maps: Any,
        count: int,
        reduce: Callable[[Floats], Floats],
        known: Floats | None = None,
    ) -> Floats:
        """(`count`, ...) what `reduce` makes of these of each pixel's `maps`, at full size.

        A tile in which `known`, at the view's size, has no NaN is copied from that instead.
        """
        plane, valid = self.blend.of(scene, self.size, self.depth)
        if self.depth:
            found = self._read_box(plane, valid, scene.wanted, maps, count, reduce)
            return enlarge(found, self.size, scene.valid.shape, self.depth)
        found = np.empty((count, *plane.shape), np.float32)

        def read_tile(tile: Block) -> list[Floats]:
            window = tile.window
            if known is not None and not np.isnan(known[:, *window]).any():
                return [known[:, *window]]
            inputs = self.tone.inputs(plane[None, *window], valid[window])[:, None]
            return [reduce(run(self.network, inputs, self.told, self.summary, maps).maps[:, 0])]

        map_blocks(read_tile, _TILES.blocks(plane.shape), [found])
        return enlarge(found, self.size, scene.valid.shape)

    def _read_box(
        self,
        box: Floats,
        valid: Bools,
        part: Window | None,
        maps: Any,
        count: int,
        reduce: Callable[[Floats], Floats],
    ) -> Floats:
        """Only the sections that hold data and that cross the scene's wanted `part` are read."""
        total = np.zeros((count, *box.shape), np.float32)
        axes = range(3 if self.axes == 3 and min(box.shape) >= _THINNEST else 1)
        for axis, step in zip(axes, (self.depth, self.size, self.size), strict=False):
            sections, held = np.moveaxis(box, axis, 0), np.moveaxis(valid, axis, 0)
            sums, needed = np.moveaxis(total, axis + 1, 1), np.flatnonzero(held.any(axis=(1, 2)))
            if part is not None:  # with one more on either side, if they are to be interpolated
                first, last = (end // step for end in (part[axis].start, part[axis].stop - 1))
                needed = needed[(needed >= first - (step > 1)) & (needed <= last + (step > 1))]

            def read(
                some: Array, sections: Floats = sections, held: Bools = held, sums: Floats = sums
            ) -> None:
                planes = neighbours(sections, held, some) if self.axes else sections[None, some]
                inputs = self.tone.inputs(planes, held[some])
                sums[:, some] += reduce(
                    run(self.network, inputs, self.told, self.summary, maps).maps
                )

            batch = max(1, _BATCH_PIXELS // held[0].size)
            in_parallel(read, [needed[at : at + batch] for at in range(0, len(needed), batch)])
        total /= len(axes)
        return total


class Trial(NamedTuple):
    """A view, and what the network made of some pixels of its sample.

    Attributes:
        maps: (`MAPS`, N).
        brightness: (N,) that of the same pixels, by which classes are numbered.
        counts, shares: As in `Outputs`.
    """

    view: View
    maps: Floats
    brightness: Floats
    counts: Floats
    shares: Floats


def try_view(
    weights: str, windows: Scene, blend: Blend, size: int, told: int, grey: Blend
) -> Trial:
    """Run the network on sampled windows, or on the middle planes of sampled boxes.

    The view has its long tail up, even as a negative.
    """
    depth = depth_for(windows.grid, size)
    axes = _axes_for(depth * windows.grid.depth_step / size)

    def planes_of(blend: Blend) -> tuple[Floats, Bools]:
        values, valid = blend.of(windows, size, depth)
        if not depth:
            return values[None], valid
        values, valid = values.swapaxes(0, 1), valid.swapaxes(0, 1)
        middle = np.array(len(valid) // 2)
        # The middle plane may be blank where the others are not.
        middle = middle if valid[middle].any() else valid.sum(axis=(1, 2, 3)).argmax()
        return neighbours(values, valid, middle) if axes else values[None, middle], valid[middle]

    planes, valid = planes_of(blend)
    places = spread_pixels(valid, _KEPT_PIXELS)
    same = blend.floor is None and np.array_equal(blend.weights, grey.weights)
    brightness = (planes if same else planes_of(grey)[0])[len(planes) // 2][places]
    if skew(planes[len(planes) // 2][places]) < 0:
        planes, blend = -planes, blend.negative()
    tone = Tone.of(planes[len(planes) // 2][places])
    maps, summary, counts, shares = run(weights, tone.inputs(planes, valid), told)
    view = View(weights, blend, size, told, tone, summary, depth, axes)
    return Trial(view, np.array([each[places] for each in maps]), brightness, counts, shares)


def _axes_for(stretch: float) -> int:
    """For voxels so many times as deep as they are wide; 0 times in a picture."""
    if 1 / _SQUARE <= stretch <= _SQUARE:
        return 3
    return int(0 < stretch <= THICK)


def planes_for(grid: Grid, size: int) -> int:
    """How many planes the network needs to read one; 0 for a picture."""
    depth = depth_for(grid, size)
    return depth * (PLANES if _axes_for(depth * grid.depth_step / size) else 1)


def depth_for(grid: Grid, size: int) -> int:
    """The planes that are together about as thick as `size` pixels; 0 for a picture."""
    return max(1, round(size / max(1, grid.depth_step))) if grid.is_volume else 0
