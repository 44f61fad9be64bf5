"""The table of what can be exported. A new output is one function and one line here."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...arrays import NO_LABEL, Array, Floats, Labels
from ...errors import InputError
from ...fitted import FittedModel
from ...measures.classes import uncertainty
from ...settings import require_choice
from ..display import AUXILIARY_COLOURS, Bytes, overlay
from ..legend import Legend
from ..reading.opening import PathLike
from ..writing.encoding import LABELS, Picture


class ResultPlane(NamedTuple):
    """What one plane of an output, or a part of one, is drawn from.

    Attributes:
        read: Gives (H, W, ...) of one of the result's maps, or of its "objects".
        shown: Gives the image as `display_pixels` shows it.
        label: The class, for an output with a file for each.
    """

    read: Callable[[str], Array]
    shown: Callable[[], Bytes]
    model: FittedModel
    legend: Legend
    label: int = 0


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
    draw: Callable[[ResultPlane], Picture] | None
    suffixes: tuple[str, ...] = (".png", ".tif", ".nii.gz")
    per_class: str | None = None
    needs: str = "labels"
    counts: bool = False


def _labels(plane: ResultPlane) -> Picture:
    return Picture(plane.read("labels"), plane.legend.colours, LABELS.dump(asdict(plane.legend)))


def _mask(plane: ResultPlane) -> Picture:
    return Picture((plane.read("labels") == plane.label) * np.uint8(255))


def _probabilities(plane: ResultPlane) -> Picture:
    return Picture(np.moveaxis(plane.read("probabilities"), -1, 0))


def _uncertainty(plane: ResultPlane) -> Picture:
    return _where_data(uncertainty(plane.read("probabilities")), plane.read("labels"))


def _overlay(plane: ResultPlane) -> Picture:
    return Picture(overlay(plane.shown(), plane.read("labels"), plane.legend.colours))


def _auxiliary(plane: ResultPlane) -> Picture:
    notes = LABELS.dump({"names": plane.model.auxiliary_names})
    return Picture(plane.read("auxiliary"), AUXILIARY_COLOURS, notes)


def _weakening(plane: ResultPlane) -> Picture:
    return _where_data(plane.read("weakening").copy(), plane.read("labels"))


def _objects(plane: ResultPlane) -> Picture:
    return Picture(plane.read("objects"))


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
        "The U map: each pixel's regime, or whether it is in Ω",
        _auxiliary,
        needs="auxiliary",
    ),
    "weakening": Output(
        "Weakening coefficient",
        "How little an HEMC or SHEMC trusts each pixel's neighbours",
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

    def draw(self, plane: ResultPlane) -> Picture:
        """One plane of it. It must not be the table or the report."""
        assert self.output.draw is not None
        return self.output.draw(plane._replace(label=self.label))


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
        if name not in wanted:
            continue
        fits = suffix in output.suffixes or (suffix == ZARR and output.draw is not None)
        ending = suffix if fits else output.suffixes[0]
        titles = [f"{output.per_class}-{k}" for k in range(classes)] if output.per_class else [name]
        for label, title in enumerate(titles):
            found.append(Target(Path(folder, f"{stem}.{title}{ending}"), output, label))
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
    if nifti:
        return ".nii.gz"
    return ".tif" if tiff else ".png"
