"""Zeiss's CZI, through pylibCZIrw, which joins the tiles of a mosaic."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from pylibCZIrw import czi

from ...arrays import Array
from ..raster import RGB_NAMES, Datasets, Decoder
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


def _decoder(file: Any, scene: int | None, box: Any) -> Decoder:
    spans = {n: range(*ends) for n, ends in file.total_bounding_box.items() if n not in "XY"}
    channels = spans.pop("C")
    coloured = any(kind.startswith("Bgr") for kind in file.pixel_types.values())

    def read(index: tuple[Any, ...]) -> Array:
        place = {name: span[at] for (name, span), at in zip(spans.items(), index, strict=False)}
        planes = [file.read(box, {**place, "C": channel}, scene) for channel in channels]
        return np.concatenate([plane[..., ::-1] for plane in planes], axis=2)  # blue comes first

    notes = ElementTree.fromstring(file.raw_metadata)
    steps = [notes.findtext(f".//Scaling/Items/Distance[@Id='{axis}']/Value") for axis in "XYZ"]
    interval = notes.findtext(".//Dimensions/T/Positions/Interval/Increment")
    names = [
        each.get("Name", "") for each in notes.iterfind(".//Image/Dimensions/Channels/Channel")
    ]
    shape = [*map(len, spans.values()), box.h, box.w, len(channels) * (3 if coloured else 1)]
    return array_decoder(
        read,
        Axes("".join(spans) + "YXC", shape, seconds(interval, "s")),
        float,
        names=RGB_NAMES if coloured else tuple(names[: len(channels)]) * all(names),
        scale=scale_from("the CZI metadata", "m", *steps),
    )
