"""Writing results that are in memory, one part at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from itertools import starmap
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Labels
from ...errors import InputError
from ...image import Image, ScannerPlacement
from ...result import Segmentation
from ..display import Bytes, display_levels, display_pixels
from ..reading.opening import PathLike
from ..writing.encoding import AddPlane, open_writer
from .exporter import Exported, Exporter, ExportOptions
from .outputs import DEFAULT_OUTPUTS, ResultPlane, suffix_of, targets

Segmented = tuple[Segmentation, Image | ArrayLike, Labels | None]
"""The result of a plane or a volume, its image, and its truth if there is one."""


def export(
    result: Segmentation,
    image: Image | ArrayLike,
    folder: PathLike,
    stem: str,
    outputs: Iterable[str] = DEFAULT_OUTPUTS,
    overwrite: bool = False,
    *,
    tiff: bool = False,
    truth: Labels | None = None,
    **options: Unpack[ExportOptions],
) -> Exported:
    """Write `folder/stem.<output>.<ext>` for each of `outputs` that the result has: all or none.

    Args:
        image: What was segmented.
        outputs: Names from `OUTPUTS`.
        overwrite: Whether an earlier export may be replaced. Inputs never are.
        tiff: Write TIFF, which keeps the pixel size and the placement. A volume always does.
        truth: Adds the error rate and the confusion matrix to the report.

    Raises:
        AlreadyExistsError: A file exists, and `overwrite` is off.
        InputError: A file cannot be written. The old files are then as they were.
    """
    return _export(iter([(result, image, truth)]), folder, stem, outputs, overwrite, tiff, options)


def export_stack(
    planes: Iterable[Segmented],
    folder: PathLike,
    stem: str,
    outputs: Iterable[str] = DEFAULT_OUTPUTS,
    overwrite: bool = False,
    **options: Unpack[ExportOptions],
) -> Exported:
    """As `export`, with the pages of all `planes` in each file and one report on them all.

    Each plane is written as it arrives, so pass a generator. If it raises, nothing is written.
    """
    return _export(iter(planes), folder, stem, outputs, overwrite, True, options, stack=True)


def _export(
    planes: Iterator[Segmented],
    folder: PathLike,
    stem: str,
    outputs: Iterable[str],
    overwrite: bool,
    tiff: bool,
    options: ExportOptions,
    stack: bool = False,
) -> Exported:
    parts = starmap(_with_image, planes)  # a generator would hold one part while the next is made
    if (part := next(parts, None)) is None:
        raise InputError("planes must hold at least one result, got none")
    result, image, _ = part
    if (nifti := options.get("nifti", False)) and not isinstance(image.placement, ScannerPlacement):
        raise InputError("NIfTI is written only for a NIfTI input, whose geometry it takes")
    depth, classes = result.grid.box[0], result.model.settings.classes
    wanted = targets(folder, stem, outputs, classes, suffix_of(tiff or depth > 1, nifti))
    exporter = Exporter(result.model, image.path, wanted, overwrite, options)
    with exporter.open() as files:
        with ExitStack() as opened:
            most = image.planes if stack else depth
            writers = [
                opened.enter_context(open_writer(files[each.path], each.path, image, most))
                for each in exporter.pictures
            ]
            del result, image
            while part is not None:
                _write_part(exporter, writers, *part)
                del part  # before the next is made
                part = next(parts, None)
        return exporter.finish(files)


def _with_image(
    result: Segmentation, image: Image | ArrayLike, truth: Labels | None
) -> tuple[Segmentation, Image, Labels | None]:
    return result, result.as_image(image), truth


def _write_part(
    exporter: Exporter,
    writers: Sequence[AddPlane],
    result: Segmentation,
    image: Image,
    truth: Labels | None,
) -> None:
    result.compute(exporter.maps)
    exporter.figures.add(result, image, truth)
    maps = {name: getattr(result, name) for name in exporter.maps}
    if exporter.table:
        maps["objects"] = exporter.table.add(result, image).labels
    grid, levels = result.grid, cache(partial(display_levels, image))

    def read(z: int, name: str) -> Array:
        values = maps[name]
        return np.asarray(values.reshape(*grid.box, *values.shape[grid.ndim :])[z])

    def shown(picture: Image) -> Bytes:
        return display_pixels(picture, levels())

    for z, picture in enumerate(image.slices()):
        for target, write in zip(exporter.pictures, writers, strict=True):
            plane = ResultPlane(
                partial(read, z), partial(shown, picture), result.model, exporter.legend
            )
            write(target.draw(plane), picture)
