"""The one path by which results become files."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack

from numpy.typing import ArrayLike

from ...arrays import Labels
from ...errors import InputError
from ...image import Image, ScannerPlacement
from ...result import Segmentation
from ..display import display_levels
from ..legend import Legend
from ..reading.opening import PathLike
from ..stored.documents import Json
from ..writing.atomic import atomic_writes
from ..writing.encoding import open_writer
from .object_table import ObjectTable
from .outputs import DEFAULT_OUTPUTS, OUTPUTS, Sheet, suffix_of, targets
from .report import REPORT, ReportFigures, describe_files, unchanged_files


class ExportOptions(TypedDict, total=False):
    """The keywords of `export` and `export_stack`.

    Attributes:
        legend: The names and colours of the classes.
        recipe: JSON values that tell how the result was made, for `was_made_by` to compare.
        inputs: Files besides the image that must never be replaced, such as its truth.
        nifti: Write NIfTI in the geometry of the input, which must be NIfTI too.
    """

    legend: Legend | None
    recipe: Json | None
    inputs: Iterable[PathLike | None]
    nifti: bool


class Exported(NamedTuple):
    """The files that were written, and the report's content, whether or not it is one of them."""

    paths: list[Path]
    report: Json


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
    items = ((result, result.as_image(image), truth) for result, image, truth in planes)
    if (item := next(items, None)) is None:
        raise InputError("planes must hold at least one result, got none")
    result, image, truth = item
    most = image.planes if stack else result.grid.box[0]
    if (nifti := options.get("nifti", False)) and not isinstance(image.placement, ScannerPlacement):
        raise InputError("NIfTI is written only for a NIfTI input, whose geometry it takes")
    classes = result.model.settings.classes
    legend = (options.get("legend") or Legend()).filled(classes)
    files = targets(
        folder, stem, outputs, classes, suffix_of(tiff or result.grid.box[0] > 1, nifti)
    )
    wanted = [target for target in files if result.has(target.output.needs)]
    paths, figures = [target.path for target in wanted], ReportFigures(result.model, legend)
    reports, tables = (
        [target.path for target in wanted if target.output is OUTPUTS[name]]
        for name in ("report", "table")
    )
    table = ObjectTable() if any(target.output.counts for target in wanted) else None
    outdated = [path for report in reports if overwrite for path in unchanged_files(report)]
    inputs = [image.path, *options.get("inputs", ())]
    with atomic_writes(paths, overwrite, inputs, outdated) as drafts:
        opened = dict(zip(paths, drafts, strict=True))
        with ExitStack() as writers:
            pictures = [
                (draw, label, writers.enter_context(open_writer(opened[path], path, image, most)))
                for path, output, label in wanted
                if (draw := output.draw) is not None
            ]
            while item is not None:
                result.compute({target.output.needs for target in wanted})
                figures.add(result, image, truth)
                objects = table.add(result, image) if table else None
                levels = cache(partial(display_levels, image))
                for z, plane in enumerate(image.slices()):
                    for draw, label, write in pictures:
                        write(draw(Sheet(result, plane, z, levels, legend, label, objects)), plane)
                del item, result, image, truth, levels, plane, objects  # before the next is made
                if (item := next(items, None)) is not None:
                    result, image, truth = item
        if table and tables:
            table.write(opened[tables[0]])
        written = describe_files({path: opened[path] for path in paths if path not in reports})
        written["objects"] = table and table.figures
        report = REPORT.dump(figures.report(paths, written, options.get("recipe")))
        for path in reports:
            opened[path].write(report)
    return Exported(paths, REPORT.parse(report))
