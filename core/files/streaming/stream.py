"""From a model and images of any size to their files."""

import hashlib
import math
import secrets
import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ...errors import InputError
from ...fitted import FittedModel, undecoded
from ...image import Image, MapPlacement
from ...measures.classes import ClassSums
from ...objects import Objects
from ...region import Region
from ...result import Segmentation
from ...runtime.lazy import Box, both
from ...runtime.work import ProgressCallback, begin_stage, working
from ...steps import Steps
from ..display import display_levels
from ..exporting.export import Exported, ExportOptions
from ..exporting.object_table import ObjectTable
from ..exporting.outputs import DEFAULT_OUTPUTS, OUTPUTS, ZARR, Sheet, Target, targets
from ..exporting.report import REPORT, ReportFigures, describe_files, unchanged_files
from ..legend import Legend
from ..reading.opening import PathLike, files_of
from ..reading.parts import file_part_of, glimpse, part_of
from ..stored.saved_model import dump_model
from ..writing.atomic import atomic_writes, check_targets
from ..writing.drafts import draft_for
from ..writing.encoding import Picture
from .joining import Joining, guess_class
from .pieces import Pieces
from .pyramids import Pyramid, write_geotiff, write_tiff, write_zarr


@dataclass
class _Part:
    """One picture or volume, once all its pieces are made."""

    result: Segmentation
    pieces: Pieces
    objects: Objects | None = None

    @cached_property
    def levels(self) -> tuple[float, float]:
        return display_levels(glimpse(self.pieces.image))


def stream(
    model: FittedModel,
    images: Image | Sequence[Image],
    folder: PathLike,
    stem: str,
    outputs: Iterable[str] = DEFAULT_OUTPUTS,
    overwrite: bool = False,
    *,
    zarr: bool = False,
    steps: Steps | None = None,
    region: Region | None = None,
    executor: Executor | None = None,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    **options: Unpack[ExportOptions],
) -> Exported:
    """Apply `model` piece by piece, and write what `export` would as tiled pyramids.

    Finished pieces wait in `folder/stem.unfinished-*`, and the same call carries on from them.

    Args:
        images: From `open_image`: one picture or volume, or several of one file.
        zarr: Write OME-Zarr instead of TIFF.
        steps: They may merge classes and say how to count, but cannot clean up.
        executor: Makes the pieces elsewhere, such as on the workers of `Client.get_executor()`.
    """
    images, steps = [images] if isinstance(images, Image) else list(images), steps or Steps()
    classes, folder = model.settings.classes, Path(folder).absolute()
    steps.require(classes)
    if steps.cleans or options.get("nifti"):
        raise InputError("clean-up steps and NIfTI need the whole image in memory")
    if len({(image.shape, image.channels) for image in images}) != 1:
        raise InputError("images must be one or more of one shape")
    wanted = targets(folder, stem, outputs, classes, ZARR if zarr else ".tif")
    wanted = [each for each in wanted if model.classifier.maker_of(each.output.needs)]
    inputs = [images[0].path, *options.get("inputs", ())]
    check_targets([each.path for each in wanted], overwrite, inputs)
    names = sorted({"labels", *(each.output.needs for each in wanted)}, key="labels".__ne__)
    counting = any(each.output.counts for each in wanted)
    scratch = (
        folder / f"{stem}.unfinished-{_key(model, images, sorted(names), region, steps.merged)}"
    )
    legend = (options.get("legend") or Legend()).filled(classes)
    figures, table, parts = ReportFigures(model, legend), ObjectTable(), []
    with working(progress, threads):
        for number, image in enumerate(images):
            begin_stage("Looking", 0.9 * (number + 0.03) / len(images))
            inside = (
                image.valid if region is None else both(image.valid, region.lazy_mask(image.shape))
            )
            result = undecoded(model, image := replace(image, valid=inside))
            pieces = Pieces(result.decoding(names), image, steps, scratch / str(number))
            left = sum(math.prod(map(len, cell)) for cell in pieces.missing)
            require_disk(folder, left * pieces.bytes_per_pixel + 4 * counting * image.grid.size)
            pieces.complete(0.9 * (number + 1 - counting / 2) / len(images), executor)
            parts.append(part := _Part(result, pieces))
            sums = pieces.sums()
            if counting:
                if steps.of_class is None:
                    steps = steps.holding(guess_class(pieces.map("labels"), classes))
                part.objects = _count(part, sums, steps, 0.9 * (number + 1) / len(images))
                table.enter(part.objects, image)
            remarks = (*result.remarks_given(sums.counts.sum(axis=0)), *steps.describe())
            figures.add_sums(sums, remarks, steps, image)
        files = [each for each in wanted if each.path.suffix != ".zarr"]
        reports = [each.path for each in files if each.output is OUTPUTS["report"]]
        outdated = [path for report in reports if overwrite for path in unchanged_files(report)]
        pyramids = {
            each.path: Pyramid(images, partial(_draw, parts, each, legend))
            for each in wanted
            if each.output.draw
        }
        stores = {
            path: draft_for(scratch / path.name) for path in pyramids if path.suffix == ".zarr"
        }
        begin_stage("Writing", 1, sum(each.steps for each in pyramids.values()) or 1)
        with atomic_writes(
            [each.path for each in files], overwrite, inputs, outdated, stores
        ) as drafts:
            opened = dict(zip((each.path for each in files), drafts, strict=True))
            for path, pyramid in pyramids.items():
                if path in stores:
                    write_zarr(stores[path], pyramid)
                elif isinstance(images[0].placement, MapPlacement) and pyramid.shape(1)[0:3:2] == (
                    1,
                    1,
                ):
                    write_geotiff(opened[path], pyramid, draft_for(scratch / path.name))
                else:
                    write_tiff(opened[path], pyramid)
            for each in (each for each in files if each.output is OUTPUTS["table"]):
                table.write(opened[each.path])
            written = describe_files(
                {path: file for path, file in opened.items() if path not in reports}
            )
            written["objects"] = table.figures if counting else None
            report = REPORT.dump(
                figures.report([each.path for each in wanted], written, options.get("recipe"))
            )
            for path in reports:
                opened[path].write(report)
    shutil.rmtree(scratch, ignore_errors=True)
    return Exported([each.path for each in wanted], REPORT.parse(report))


def require_disk(folder: Path, needed: int) -> None:
    """Refuse work whose pieces would not fit."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if needed > (free := shutil.disk_usage(nearest).free):
        raise InputError(
            f"the pieces need {needed / 1e9:,.1f} GB in {folder}, but {free / 1e9:,.1f} GB is free"
        )


def _key(model: FittedModel, images: Sequence[Image], *more: object) -> str:
    """Equal only for runs that would make the same pieces."""
    parts = [file_part_of(image) for image in images]
    if parts[0] is None or not all(parts):
        return secrets.token_hex(6)
    files = files_of(parts[0].file.header.path, dataset := parts[0].file.options.get("dataset"))
    stamps = [(each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files]
    rest = ascii((parts, dataset, stamps, images[0].grid, more)).encode()
    return hashlib.sha256(dump_model(model) + rest).hexdigest()[:12]


def _count(part: _Part, sums: ClassSums, steps: Steps, stop: float) -> Objects:
    pieces, own = part.pieces, steps.of_class
    several = np.count_nonzero(sums.counts.sum(axis=0)) > 1  # an object needs a ground
    steps = replace(
        steps, of_class=steps.after_merging(own) if own is not None and several else None
    )
    return Joining(part.result, pieces.image, pieces.map("labels"), steps, pieces.folder).objects(
        stop
    )


def _draw(parts: list[_Part], target: Target, legend: Legend, number: int, box: Box) -> Picture:
    """The output's own drawing of a small result, which holds just this box."""
    part, output = parts[number], target.output
    maps = {name: part.pieces.map(name).read(box)[0] for name in {"labels", output.needs}}
    if "probabilities" in maps:
        maps["probabilities"] = np.moveaxis(maps["probabilities"], -1, 0)
    image = Image(maps["labels"], maps["labels"].view(bool))
    if output is OUTPUTS["overlay"]:
        image = part_of(part.pieces.image, box).slices()[0]
    objects: Any = part.objects
    if output.counts:
        objects = replace(objects, labels=objects.labels.read(box)[0])
    assert output.draw is not None
    sheet = Sheet(
        part.result.showing(maps, image),
        image,
        0,
        lambda: part.levels,
        legend,
        target.label,
        objects,
    )
    return output.draw(sheet)
