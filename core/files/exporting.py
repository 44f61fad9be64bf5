"""The one path by which results become files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack

from ..arrays import Labels
from ..errors import InputError
from ..image import Image
from ..result import Segmentation
from .encoding import picture_writer
from .legend import Legend
from .outputs import DEFAULT_OUTPUTS, Sheet, targets
from .reading import PathLike
from .report import REPORT, ReportFigures
from .stored.documents import Json
from .writing import atomic_writes


class ExportOptions(TypedDict, total=False):
    """The keywords of `export` and `export_stack`.

    Attributes:
        legend: The names and colours of the classes.
        recipe: JSON values that tell how the result was made, for `was_made_by` to compare.
        inputs: Files besides the image that must never be replaced, such as its truth.
    """

    legend: Legend | None
    recipe: Json | None
    inputs: Iterable[PathLike | None]


class Exported(NamedTuple):
    """The files that were written, and the report's content, whether or not it is one of them."""

    paths: list[Path]
    report: Json


Segmented = tuple[Segmentation, Image, Labels | None]
"""One plane's result, its image, and its truth if there is one."""


def export(
    result: Segmentation,
    image: Image,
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
        outputs: Names from `OUTPUTS`.
        overwrite: Whether existing files may be replaced. Inputs never are.
        tiff: Write TIFF, which keeps the pixel size and the placement, instead of PNG.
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
    """As `export`, with a TIFF page for each of `planes` and one report on them all.

    Each plane is written as it arrives, so pass a generator. If it raises, nothing is written.
    """
    return _export(iter(planes), folder, stem, outputs, overwrite, True, options)


def _export(
    planes: Iterator[Segmented],
    folder: PathLike,
    stem: str,
    outputs: Iterable[str],
    overwrite: bool,
    tiff: bool,
    options: ExportOptions,
) -> Exported:
    first = next(planes, None)
    if first is None:
        raise InputError("planes must hold at least one result, got none")
    result, image, _ = first
    classes = result.model.settings.classes
    legend = (options.get("legend") or Legend()).filled(classes)
    files = targets(folder, stem, outputs, classes, tiff)
    wanted = [target for target in files if result.has(target.output.needs)]
    paths, figures = [target.path for target in wanted], ReportFigures(result.model, legend)
    largest = 4 * classes * result.labels.size * image.planes
    with atomic_writes(paths, overwrite, [image.path, *options.get("inputs", ())]) as drafts:
        opened = dict(zip(paths, drafts, strict=True))
        with ExitStack() as stack:
            pictures = [
                (draw, label, stack.enter_context(picture_writer(opened[path], path, largest)))
                for path, output, label in wanted
                if (draw := output.draw) is not None
            ]
            for result, image, truth in chain([first], planes):
                result.compute({target.output.needs for target in wanted})
                figures.add(result, image, truth)
                for draw, label, write in pictures:
                    write(draw(Sheet(result, image, legend, label)), image)
        sizes = {t.path.name: opened[t.path].seek(0, os.SEEK_END) for t in wanted if t.output.draw}
        report = REPORT.dump(figures.report(paths, sizes, options.get("recipe")))
        for target in wanted:
            if target.output.draw is None:
                opened[target.path].write(report)
    return Exported(paths, REPORT.parse(report))
