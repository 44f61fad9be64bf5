"""The table of what can be exported. A new output is one function and one line here."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...arrays import NO_LABEL, Array, Floats, Labels
from ...errors import InputError
from ...image import Image
from ...measures.classes import uncertainty
from ...objects import Objects
from ...result import Segmentation
from ...settings import require_choice
from ..display import AUXILIARY_COLOURS, display_pixels, overlay
from ..legend import Legend
from ..reading.opening import PathLike
from ..writing.encoding import LABELS, Picture


class Sheet(NamedTuple):
    """What one plane of an output is drawn from.

    Attributes:
        image: That plane.
        z: Its place in the result, if that is a volume.
        levels: Gives the values to show as black and white.
        label: The class, for an output with a file for each.
        objects: Those of the result, if any output `counts` them.
    """

    result: Segmentation
    image: Image
    z: int
    levels: Callable[[], tuple[float, float]]
    legend: Legend
    label: int
    objects: Objects | None

    def plane(self, values: Any) -> Array:
        """(H, W, ...) its part of one of the result's maps, also for a signal."""
        grid = self.result.grid
        return np.asarray(values.reshape(*grid.box, *values.shape[grid.ndim :])[self.z])

    @property
    def labels(self) -> Labels:
        """(H, W)."""
        return self.plane(self.result.labels)


@dataclass(frozen=True)
class Output:
    """One kind of exported file.

    Attributes:
        title: Its name on screen.
        summary: What it holds, in a user's words.
        draw: Makes its picture; None for the table and the report.
        suffixes: The types of file that can hold it. The first stands in for any other.
        per_class: What its files are called, if it has one for each class.
        needs: The map that it is drawn from.
        counts: Whether it is made of the result's objects.
    """

    title: str
    summary: str
    draw: Callable[[Sheet], Picture] | None
    suffixes: tuple[str, ...] = (".png", ".tif", ".nii.gz")
    per_class: str | None = None
    needs: str = "labels"
    counts: bool = False


def _labels(sheet: Sheet) -> Picture:
    return Picture(sheet.labels, sheet.legend.colours, LABELS.dump(asdict(sheet.legend)))


def _mask(sheet: Sheet) -> Picture:
    return Picture((sheet.labels == sheet.label) * np.uint8(255))


def _probabilities(sheet: Sheet) -> Picture:
    return Picture(np.moveaxis(sheet.plane(sheet.result.probabilities), -1, 0))


def _uncertainty(sheet: Sheet) -> Picture:
    return _where_data(uncertainty(sheet.plane(sheet.result.probabilities)), sheet.labels)


def _overlay(sheet: Sheet) -> Picture:
    shown = display_pixels(sheet.image, sheet.levels())
    return Picture(overlay(shown, sheet.labels, sheet.legend.colours))


def _auxiliary(sheet: Sheet) -> Picture:
    notes = LABELS.dump({"names": sheet.result.model.auxiliary_names})
    return Picture(sheet.plane(sheet.result.auxiliary), AUXILIARY_COLOURS, notes)


def _weakening(sheet: Sheet) -> Picture:
    return _where_data(sheet.plane(sheet.result.weakening).copy(), sheet.labels)


def _objects(sheet: Sheet) -> Picture:
    assert sheet.objects is not None
    return Picture(sheet.plane(sheet.objects.labels))


def _where_data(values: Floats, labels: Labels) -> Picture:
    values[labels == NO_LABEL] = np.nan
    return Picture(values)


OUTPUTS = {
    "labels": Output("Labels", "The class of each pixel, in the classes' colours", _labels),
    "masks": Output("Masks", "A white-on-black image of each class", _mask, per_class="mask"),
    "probabilities": Output(
        "Probabilities",
        "A float TIFF with one channel for each class",
        _probabilities,
        (".tif",),
        needs="probabilities",
    ),
    "uncertainty": Output(
        "Uncertainty", "The chance that each label is wrong", _uncertainty, needs="probabilities"
    ),
    "overlay": Output("Overlay", "The classes' colours over the image", _overlay, (".tif", ".png")),
    "auxiliary": Output(
        "U map",
        "The regime of each pixel, for models that have regimes",
        _auxiliary,
        needs="auxiliary",
    ),
    "weakening": Output(
        "Weakening coefficient",
        "How little the HEMC trusts each pixel's neighbours",
        _weakening,
        needs="weakening",
    ),
    "objects": Output(
        "Numbered objects",
        "Each object's number, as a 32-bit TIFF",
        _objects,
        (".tif", ".nii.gz"),
        counts=True,
    ),
    "table": Output(
        "Table of objects",
        "A CSV with each object's size, shape and brightness",
        None,
        (".csv",),
        counts=True,
    ),
    "report": Output("Report", "Settings, parameters, class counts and areas", None, (".json",)),
}

ZARR = ".ome.zarr"

DEFAULT_OUTPUTS = ("labels", "report")


class Target(NamedTuple):
    """One file of an export."""

    path: Path
    output: Output
    label: int


def targets(
    folder: PathLike, stem: str, outputs: Iterable[str], classes: int, suffix: str
) -> list[Target]:
    """The files of `outputs` in the table's order, which puts the report last."""
    wanted = [outputs] if isinstance(outputs, str) else list(outputs)
    for name in wanted:
        require_choice("output", name, OUTPUTS)
    if not stem or "\0" in stem or Path(f"{stem}.png").name != f"{stem}.png":
        raise InputError(f"stem must be a file's name without a folder, got {stem!r}")
    found = []
    for name, output in OUTPUTS.items():
        if name in wanted:
            fits = suffix in output.suffixes or (suffix == ZARR and output.draw)
            own = suffix if fits else output.suffixes[0]
            parts = (
                [f"{output.per_class}-{k}" for k in range(classes)] if output.per_class else [name]
            )
            for label, part in enumerate(parts):
                found.append(Target(Path(folder, f"{stem}.{part}{own}"), output, label))
    return found


def output_paths(
    folder: PathLike,
    stem: str,
    outputs: Iterable[str] = DEFAULT_OUTPUTS,
    classes: int = 2,
    *,
    tiff: bool = False,
    nifti: bool = False,
    zarr: bool = False,
) -> list[Path]:
    """Every file that `export` may write. Pass `tiff=True` for a stack or a volume."""
    suffix = ZARR if zarr else suffix_of(tiff, nifti)
    return [each.path for each in targets(folder, stem, outputs, classes, suffix)]


def suffix_of(tiff: bool, nifti: bool) -> str:
    """That of the outputs which can be in any type of file."""
    return ".nii.gz" if nifti else ".tif" if tiff else ".png"
