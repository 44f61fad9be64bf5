"""Zeiss's CZI, through pylibCZIrw, which joins the tiles of a mosaic."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from pylibCZIrw import czi

from ....arrays import Array
from ..raster import RGB_NAMES, Datasets, Decoder, check_size
from ..sizes import scale_from, seconds
from .axes import Axes, array_decoder


@contextmanager
def open_planes(path: Path) -> Iterator[Datasets]:
    """Each scene is a data set."""
    with czi.open_czi(str(path)) as file:
        scenes = file.scenes_bounding_rectangle_no_pyramid or {
            None: file.total_bounding_rectangle_no_pyramid
        }
        yield {
            f"Scene {number}": partial(_decoder, file, *scene)
            for number, scene in enumerate(scenes.items(), 1)
        }


def _tiles(file: Any, scene: int | None) -> list[tuple[dict[str, int], tuple[int, ...]]]:
    """The place along each axis, and the area, of what was recorded. Scenes may differ in both."""
    found: list[tuple[dict[str, int], tuple[int, ...]]] = []

    def note(number: int, tile: Any) -> bool:
        place, area = tile.coordinate.to_dict(), tile.logicalRect
        if scene is None or place.get("S") == scene:
            found.append((place, (area.x, area.y, area.w, area.h)))
        return True

    file.enumerate_subblocks_subset(note, only_layer0=True)
    return found


def _decoder(file: Any, scene: int | None, box: Any) -> Decoder:
    check_size(box.h, box.w, 1)
    tiles = _tiles(file, scene)
    names = [name for name in file.total_bounding_box if name not in "XY"]
    spans = {name: sorted({place.get(name, 0) for place, _ in tiles}) for name in names}
    channels, scanned = spans.pop("C"), np.zeros((box.h, box.w), bool)
    for left, top, width, height in {area for _, area in tiles}:
        scanned[top - box.y :, left - box.x :][:height, :width] = True
    coloured = any(kind.startswith("Bgr") for kind in file.pixel_types.values())

    def read(index: tuple[Any, ...]) -> Array:
        place = {name: span[at] for (name, span), at in zip(spans.items(), index, strict=False)}
        planes = [file.read(box, {**place, "C": channel}, scene) for channel in channels]
        return np.concatenate([plane[..., ::-1] for plane in planes], axis=2)  # blue comes first

    notes = ElementTree.fromstring(file.raw_metadata)
    steps = [notes.findtext(f".//Scaling/Items/Distance[@Id='{axis}']/Value") for axis in "XYZ"]
    interval = notes.findtext(".//Dimensions/T/Positions/Interval/Increment")
    titles = [
        each.get("Name", "") for each in notes.iterfind(".//Image/Dimensions/Channels/Channel")
    ]
    shape = [*map(len, spans.values()), box.h, box.w, len(channels) * (3 if coloured else 1)]
    return array_decoder(
        read,
        Axes("".join(spans) + "YXC", shape, seconds(interval, "s")),
        float,
        names=RGB_NAMES if coloured else tuple(titles[: len(channels)]) * all(titles),
        opaque=scanned,
        scale=scale_from("the CZI metadata", "m", *steps),
    )
