"""From a classifier and an image to its maps: labels, and whichever others are wanted."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..arrays import NO_LABEL, Array
from ..numerics.probabilities import most_probable, softmax
from ..numerics.sampling import Sampler
from ..runtime.blocks import Block, Cropped, Window, map_blocks
from ..runtime.lazy import Box, Lazy, box_of
from ..runtime.limits import require_memory
from ..runtime.pose import Pose, Turned, natural_pose, turned
from ..runtime.scene import Scene
from ..runtime.source import Source
from ..runtime.units import Units
from ..runtime.work import finish_step
from .classifier import Classifier

MAPS: dict[str, type] = {
    "labels": np.uint8,
    "probabilities": np.float32,
    "auxiliary": np.uint8,
    "weakening": np.float32,
}
"""The type of each map that decoding can give."""


def empty_maps(names: Iterable[str], box: tuple[int, ...], classes: int) -> dict[str, Array]:
    """Sinks in memory, if there is room for them."""
    planes = {name: (classes,) * (name == "probabilities") for name in names}
    sizes = (np.dtype(MAPS[name]).itemsize * max(planes[name], default=1) for name in planes)
    require_memory(int(np.prod(box)), sum(sizes))
    return {name: np.empty((*planes[name], *box), MAPS[name]) for name in planes}


@dataclass(frozen=True, eq=False)
class Decoding:
    """All that is needed to decode any box of one image, here or on another machine.

    Attributes:
        makers: For each wanted map, the classifier that gives it, which has looked at the image.
    """

    source: Source
    units: Units
    classes: int
    pose: Pose
    makers: dict[str, Classifier]

    @classmethod
    def of(
        cls, classifier: Classifier, classes: int, sampler: Sampler, names: Iterable[str]
    ) -> "Decoding":
        """For the sampler's one image."""
        (source,), pose = sampler.sources, Pose(False, False, False)
        if classifier.turned:
            pose = natural_pose(source, classifier.cut(source.grid).axes == 3)
            sampler = Sampler([turned(source, pose)], sampler.units)
        makers = {name: maker for name in names if (maker := classifier.maker_of(name))}
        looked = {maker: maker.look(sampler) for maker in dict.fromkeys(makers.values())}
        return cls(
            source,
            sampler.units,
            classes,
            pose,
            {name: looked[each] for name, each in makers.items()},
        )

    @property
    def whole(self) -> Box:
        """The box of the whole image."""
        return tuple(map(range, self.source.grid.box))

    def pieces(self, pixels: int) -> list[list[int]]:
        """The edges of boxes of whole blocks, each with up to so many pixels, in few chunks."""
        grid = self._turned.grid
        spans = next(iter(self.makers.values())).cut(grid).spans(grid.box)
        starts = [[*range(grid.box[0])], *([core.start for core, *_ in each] for each in spans)][
            -3:
        ]
        starts[1:] = starts[1:][:: -1 if self.pose.transposed else 1]
        shape, flips = self.source.grid.box, (self.pose.backward, *self.pose[:2])
        edges = [
            sorted(size - at if flip else at for at in (*along, size))
            for along, size, flip in zip(starts, shape, flips, strict=True)
        ]
        chunks = self.source.pixels.chunks if isinstance(self.source.pixels, Lazy) else (1, 1, 1)
        sides, counts = np.divide(shape, [*map(len, starts)]), np.ones(3, int)
        while 2 * (sides * counts).prod() <= pixels and (sides * counts < shape).any():
            spanned = np.where(sides * counts < shape, sides * counts / chunks, np.inf)
            counts[2 - spanned[::-1].argmin()] *= 2
        return [[*along[:-1:count], along[-1]] for along, count in zip(edges, counts, strict=True)]

    def steps(self, box: Box) -> int:
        """How often `maps` calls `finish_step`."""
        return sum(len(self._blocks(maker, box)) for maker in set(self.makers.values()))

    def reach(self, box: Box) -> Box:
        """The pixels that `maps` reads."""
        windows = [
            block.window
            for maker in set(self.makers.values())
            for block in self._blocks(maker, box)
        ]
        shape = self._turned.grid.box
        around = zip(*(box_of(window, shape) for window in windows), strict=True)
        found = tuple(
            range(min(at.start for at in each), max(at.stop for at in each)) for each in around
        )
        return self.pose.inverse.place(found, shape)

    def maps(self, box: Box) -> dict[str, Array]:
        """Each map of a box of neighbours. They are the same whatever box holds a pixel."""
        found = empty_maps(self.makers, tuple(map(len, box)), self.classes)
        place, read = (
            self.pose.place(box, self.source.grid.box),
            partial(Scene.read, self._turned, self.units),
        )
        for maker in dict.fromkeys(self.makers.values()):
            names = [name for name, each in self.makers.items() if each is maker]
            sinks = [
                Cropped(Turned(found[name], self.pose, found[name].ndim - 2), place)
                for name in names
            ]
            map_blocks(
                partial(_block_maps, maker, self.classes, names, read),
                self._blocks(maker, box),
                sinks,
            )
        return found

    @cached_property
    def _turned(self) -> Source:
        return turned(self.source, self.pose)

    def _blocks(self, maker: Classifier, box: Box) -> list[Block]:
        grid = self._turned.grid
        return maker.cut(grid).blocks(grid.box, self.pose.place(box, self.source.grid.box))


def _block_maps(
    classifier: Classifier,
    classes: int,
    names: list[str],
    read: Callable[[Window, Window], Scene],
    block: Block,
) -> list[Array]:
    """Each pixel gets its most probable class (MPM), or else the one painted on it."""
    scene = read(block.window, block.inner)
    maps: dict[str, Array | None] = {}
    if scene.valid.any():
        scores, maps["auxiliary"], maps["weakening"] = classifier.decode(
            scene, not {"auxiliary", "weakening"}.isdisjoint(names)
        )
        if scene.scribbles is not None:
            painted = scene.scribbles != NO_LABEL
            scores[:, painted] = -1e3 * (scene.scribbles[painted] != np.arange(classes)[:, None])
        maps["labels"] = most_probable(scores) if "labels" in names else None
        maps["probabilities"] = softmax(scores, 2) if "probabilities" in names else None
    found, missing = [], ~scene.valid
    for name in names:
        if (values := maps.get(name)) is None:
            values = empty_maps([name], missing.shape, classes)[name]
        if missing.any():
            values[..., missing] = {"probabilities": 1 / classes, "weakening": 0}.get(
                name, NO_LABEL
            )
        found.append(values)
    finish_step()
    return found
