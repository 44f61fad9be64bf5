"""From a model and images of any size to their files."""

import hashlib
import secrets
import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Unpack, cast

import numpy as np

from ...arrays import Array
from ...errors import InputError
from ...fitted import FittedModel, undecoded
from ...image import Image, MapPlacement
from ...region import Region
from ...runtime.lazy import Box, Lazy, both
from ...runtime.work import ProgressCallback, begin_stage, working
from ...steps import Steps
from ..display import Bytes, display_levels, display_pixels
from ..exporting.exporter import Exported, Exporter, ExportOptions
from ..exporting.outputs import DEFAULT_OUTPUTS, ZARR, ResultPlane, Target, targets
from ..legend import Legend
from ..reading.opening import PathLike, files_of
from ..reading.parts import file_part_of, glimpse, part_of
from ..stored.saved_model import dump_model
from ..writing.drafts import draft_for
from ..writing.encoding import Picture
from .joining import Joining, guess_class
from .pieces import Pieces
from .pyramids import Pyramid, write_geotiff, write_tiff, write_zarr

_MAKING_SHARE = 0.9  # of the progress; writing has the rest
_LOOKING_SHARE = 0.03  # of that of each image


@dataclass
class _Part:
    """One picture or volume, once all its pieces are made."""

    model: FittedModel
    pieces: Pieces
    objects: Lazy | None = None

    def plane(self, box: Box, legend: Legend) -> ResultPlane:
        """For a box of one plane."""
        return ResultPlane(partial(self._read, box), partial(self._shown, box), self.model, legend)

    def _read(self, box: Box, name: str) -> Array:
        values = self.objects if name == "objects" else self.pieces.map(name)
        assert values is not None
        return np.asarray(values.read(box)[0])

    def _shown(self, box: Box) -> Bytes:
        return display_pixels(part_of(self.pieces.image, box).slices()[0], self._levels)

    @cached_property
    def _levels(self) -> tuple[float, float]:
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
    exporter = Exporter(model, images[0].path, wanted, overwrite, options)
    exporter.check()
    key = _key(model, images, sorted(exporter.maps), region, steps.merged)
    scratch, share, parts = folder / f"{stem}.unfinished-{key}", _MAKING_SHARE / len(images), []
    with working(progress, threads):
        for number, image in enumerate(images):
            begin_stage("Looking", share * (number + _LOOKING_SHARE))
            if region is not None:
                image = replace(image, valid=both(image.valid, region.lazy_mask(image.shape)))
            result = undecoded(model, image)
            pieces = Pieces(result.decoding(exporter.maps), image, steps, scratch / str(number))
            number_bytes = 4 * image.grid.size if exporter.table else 0
            require_disk(folder, pieces.missing_bytes + number_bytes)
            pieces.complete(share * (number + (0.5 if exporter.table else 1)), executor)
            parts.append(part := _Part(model, pieces))
            sums = pieces.sums()
            counts = sums.counts.sum(axis=0)
            if exporter.table:
                labels = pieces.map("labels")
                if steps.of_class is None:
                    steps = steps.holding(guess_class(labels, classes))
                joining = Joining(result, image, labels, _counting(steps, counts), pieces.folder)
                objects = joining.objects(share * (number + 1))
                exporter.table.add_counted(objects, image)
                part.objects = cast(Lazy, objects.labels)
            remarks = (*result.remarks_given(counts), *steps.describe())
            exporter.figures.add_sums(sums, remarks, steps, image)
        exported = _write(exporter, images, parts, scratch, zarr)
    shutil.rmtree(scratch, ignore_errors=True)
    return exported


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
    dataset = parts[0].file.options.get("dataset")
    files = files_of(parts[0].file.header.path, dataset)
    stamps = [(each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files]
    rest = ascii((parts, dataset, stamps, images[0].grid, more)).encode()
    return hashlib.sha256(dump_model(model) + rest).hexdigest()[:12]


def _counting(steps: Steps, counts: Array) -> Steps:
    """With the class that holds the objects after merging; none if they would have no ground."""
    if steps.of_class is None or np.count_nonzero(counts) < 2:
        return replace(steps, of_class=None)
    return replace(steps, of_class=steps.after_merging(steps.of_class))


def _write(
    exporter: Exporter, images: Sequence[Image], parts: Sequence[_Part], scratch: Path, zarr: bool
) -> Exported:
    def draw(target: Target, number: int, box: Box) -> Picture:
        return target.draw(parts[number].plane(box, exporter.legend))

    pyramids = {each.path: Pyramid(images, partial(draw, each)) for each in exporter.pictures}
    drafts = {path: draft_for(scratch / path.name) for path in pyramids}
    one_plane = len(images) == images[0].grid.box[0] == 1
    begin_stage("Writing", 1, sum(each.steps for each in pyramids.values()) or 1)
    with exporter.open(drafts if zarr else None) as files:
        for path, pyramid in pyramids.items():
            if zarr:
                write_zarr(drafts[path], pyramid)
            elif one_plane and isinstance(images[0].placement, MapPlacement):
                write_geotiff(files[path], pyramid, drafts[path])
            else:
                write_tiff(files[path], pyramid)
        return exporter.finish(files)
