"""A view: one blend of the channels at one size, and what the network knows of it as a whole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from ...arrays import Bools, Doubles, Floats
from ...files.stored.tags import stored
from ...numerics.channels import along_first, mix
from ...numerics.resampling import enlarge, shrink
from ...numerics.sampling import spread_pixels
from ...runtime.blocks import Cutting, Window, map_blocks
from ...runtime.scene import Scene
from ...settings import MAX_CLASSES
from .inputs import Tone, skew
from .running import MULTIPLE, NEWEST, SUMMARY, require_weights, run

_TILES = Cutting(512, MULTIPLE, multiple=MULTIPLE)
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

    def of(self, scene: Scene, size: int = 1) -> tuple[Floats, Bools]:
        """Its means over squares of `size` pixels, and which of those hold data."""
        values = scene.values
        if self.floor is not None:
            heights = values - along_first(self.floor, values)
            values = np.log(np.maximum(-heights if self.inverted else heights, 1e-3))
        planes, valid = shrink(mix(self.weights[None], values), scene.valid, size)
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
    """

    network: str
    blend: Blend
    size: Annotated[int, range(1, 65)]
    told: Annotated[int, range(MAX_CLASSES + 2)]
    tone: Tone
    summary: Annotated[Floats, f"{SUMMARY}"]

    def __post_init__(self) -> None:
        require_weights(self.network)

    def read(
        self,
        scene: Scene,
        wanted: Any,
        count: int,
        reduce: Callable[[Floats], Floats],
        known: Floats | None = None,
    ) -> Floats:
        """(`count`, H, W) what `reduce` makes of each pixel's `wanted` maps, at full size.

        A tile in which `known`, at the view's size, has no NaN is copied from that instead.
        """
        plane, valid = self.blend.of(scene, self.size)
        found = np.empty((count, *plane.shape), np.float32)

        def read_tile(window: Window) -> list[Floats]:
            if known is not None and not np.isnan(known[:, *window]).any():
                return [known[:, *window]]
            inputs = self.tone.inputs(plane[None, *window], valid[window])[:, None]
            return [reduce(run(self.network, inputs, self.told, self.summary, wanted).maps[:, 0])]

        map_blocks(read_tile, _TILES.blocks(plane.shape), [found])
        return enlarge(found, self.size, scene.valid.shape)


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


def try_view(windows: Scene, blend: Blend, size: int, told: int, brightness: Floats) -> Trial:
    """Run the network on sampled windows. The view has its long tail up, even as a negative."""
    plane, valid = blend.of(windows, size)
    places = spread_pixels(valid, _KEPT_PIXELS)
    if skew(plane[places]) < 0:
        plane, blend = -plane, blend.negative()
    tone = Tone.of(plane[places])
    inputs = tone.inputs(plane[None], valid)
    maps, summary, counts, shares = run(NEWEST, inputs, told)
    view = View(NEWEST, blend, size, told, tone, summary)
    return Trial(
        view, np.array([each[places] for each in maps]), brightness[places], counts, shares
    )
