"""From a classifier and an image to its maps: labels, and whichever others are wanted."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from ..arrays import NO_LABEL, Array
from ..numerics.probabilities import most_probable, softmax
from ..numerics.sampling import Sampler
from ..runtime.blocks import Block, Sink, Window, map_blocks
from ..runtime.limits import require_memory
from ..runtime.pose import Turned, natural_pose, turned
from ..runtime.scene import Scene
from ..runtime.source import Source
from ..runtime.work import begin_stage, finish_step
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


def decode_image(
    classifier: Classifier,
    classes: int,
    source: Source,
    sampler: Sampler,
    sinks: Mapping[str, Sink],
) -> None:
    """Fill each sink, which is shaped as the source's box, with the map of its name."""
    if classifier.turned:
        pose = natural_pose(source, classifier.cut(source.grid).axes == 3)
        source = turned(source, pose)
        sampler = Sampler([source], sampler.units)
        sinks = {
            name: Turned(sink, pose, 1 + (name == "probabilities")) for name, sink in sinks.items()
        }
    makers = {name: classifier.maker_of(name) for name in sinks}
    jobs = [
        (each, each.cut(source.grid).blocks(source.grid.box))
        for each in dict.fromkeys(makers.values())
        if each
    ]
    begin_stage("Decoding", 1, sum(len(blocks) for _, blocks in jobs))
    for maker, blocks in jobs:
        names = [name for name in sinks if makers[name] is maker]
        read = partial(Scene.read, source, sampler.units)
        maps = partial(_block_maps, maker.look(sampler), classes, names, read)
        map_blocks(maps, blocks, [sinks[name] for name in names])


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
