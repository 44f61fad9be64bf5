"""OME-Zarr through zarr, at its finest level; and plain Zarr arrays."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.storage import LocalStore

from ..formats import numbered
from ..raster import Datasets, Decoder, Tiles
from ..sizes import scale_from, seconds
from .axes import Axes, array_decoder, array_tiles, guess_axes, likeliest_first

warnings.filterwarnings("ignore", "Object at .* is not recognized")


@contextmanager
def open_planes(path: Path) -> Iterator[Datasets]:
    """Each image of a store is a data set, such as each field of a plate."""
    root = zarr.open(LocalStore(path, read_only=True), mode="r")
    found = dict(_images(root))
    names = likeliest_first({name: found[name][0].shape for name in sorted(found, key=numbered)})
    yield {name or "image": partial(_decoder, path, *found[name]) for name in names}


def _images(node: Any) -> Iterator[tuple[str, tuple[Any, Any, Any]]]:
    """By name, each array, what OME says of it, and what lists its smaller copies."""
    ome = node.attrs.get("ome", node.attrs)
    if isinstance(node, zarr.Array):
        yield node.path, (node, {}, list)
    elif "multiscales" in ome:
        first, *rest = (each["path"] for each in ome["multiscales"][0]["datasets"])
        yield node.path, (node[first], ome, lambda: [node[each] for each in rest if each in node])
    else:
        for _, member in node.members():
            yield from _images(member)


def _decoder(store: Path, array: Any, ome: Any, smaller: Any) -> Decoder:
    read, shape = array.__getitem__, array.shape
    if not ome:
        names = guess_axes(shape)
        decoder = array_decoder(read, Axes(names, shape), array.dtype, array.chunks, in_parts=True)
    else:
        pyramid = ome["multiscales"][0]
        axes = [{"name": a} if isinstance(a, str) else a for a in pyramid.get("axes", "tczyx")]
        kinds = {"time": "T", "channel": "C"}
        names = "".join(kinds.get(axis.get("type", ""), axis["name"][0].upper()) for axis in axes)
        scales = [
            each["scale"]
            for part in (pyramid, pyramid["datasets"][0])
            for each in part.get("coordinateTransformations", ())
            if "scale" in each
        ]
        steps = dict(zip(names, np.prod([np.ones(len(shape)), *scales], axis=0), strict=True))
        units = {name: axis.get("unit", "") for name, axis in zip(names, axes, strict=True)}
        labels = tuple(each.get("label") for each in ome.get("omero", {}).get("channels", ()))
        decoder = array_decoder(
            read,
            Axes(names, shape, seconds(steps.get("T"), units.get("T", ""))),
            array.dtype,
            array.chunks,
            in_parts=True,
            names=labels if all(labels) else (),
            scale=scale_from(
                "the OME metadata", [units.get(a, "") for a in "XYZ"], *map(steps.get, "XYZ")
            ),
        )

    def levels() -> list[Tiles]:
        """Those that have every plane."""
        found = [(each, Axes(names, each.shape)) for each in smaller()]
        return [
            *decoder.levels(),
            *(
                array_tiles(each.__getitem__, axes, each.chunks)
                for each, axes in found
                if axes.layout[:2] == decoder.layout[:2]
            ),
        ]

    return decoder._replace(files=lambda: sorted(store.rglob("*")), levels=levels)
