"""The table of what can be exported. A new output is one function and one line here."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import NO_LABEL, Floats, Labels
from ..errors import InputError
from ..image import Image
from ..measures.classes import uncertainty
from ..result import Segmentation
from ..settings import require_choice
from .display import AUXILIARY_COLOURS, display_pixels, overlay
from .encoding import LABELS, Picture
from .legend import Legend
from .reading import PathLike


class Sheet(NamedTuple):
    """What an output is drawn from. `label` is the class, for an output with a file for each."""

    result: Segmentation
    image: Image
    legend: Legend
    label: int

    @property
    def labels(self) -> Labels:
        """(H, W), also for a signal."""
        return np.atleast_2d(self.result.labels)


@dataclass(frozen=True)
class Output:
    """One kind of exported file.

    Attributes:
        title: Its name on screen.
        summary: What it holds, in a user's words.
        draw: Makes its picture; None for the report.
        suffix: Its type of file, unless that is PNG for one plane and TIFF for a stack.
        per_class: What its files are called, if it has one for each class.
        needs: The map that it is drawn from.
    """

    title: str
    summary: str
    draw: Callable[[Sheet], Picture] | None
    suffix: str | None = None
    per_class: str | None = None
    needs: str = "labels"


def _labels(sheet: Sheet) -> Picture:
    return Picture(sheet.labels, sheet.legend.colours, LABELS.dump(asdict(sheet.legend)))


def _mask(sheet: Sheet) -> Picture:
    return Picture((sheet.labels == sheet.label) * np.uint8(255))


def _probabilities(sheet: Sheet) -> Picture:
    return Picture(np.moveaxis(sheet.result.probabilities, -1, 0).reshape(-1, *sheet.labels.shape))


def _uncertainty(sheet: Sheet) -> Picture:
    return _where_data(uncertainty(sheet.result.probabilities), sheet.labels)


def _overlay(sheet: Sheet) -> Picture:
    return Picture(overlay(display_pixels(sheet.image), sheet.labels, sheet.legend.colours))


def _auxiliary(sheet: Sheet) -> Picture:
    notes = LABELS.dump({"names": sheet.result.model.auxiliary_names})
    return Picture(np.atleast_2d(np.asarray(sheet.result.auxiliary)), AUXILIARY_COLOURS, notes)


def _weakening(sheet: Sheet) -> Picture:
    return _where_data(np.array(sheet.result.weakening), sheet.labels)


def _where_data(values: Floats, labels: Labels) -> Picture:
    values = values.reshape(labels.shape)
    values[labels == NO_LABEL] = np.nan
    return Picture(values)


OUTPUTS = {
    "labels": Output("Labels", "The class of each pixel, in the classes' colours", _labels),
    "masks": Output("Masks", "A white-on-black image of each class", _mask, per_class="mask"),
    "probabilities": Output(
        "Probabilities",
        "A float TIFF with one band for each class",
        _probabilities,
        ".tif",
        needs="probabilities",
    ),
    "uncertainty": Output(
        "Uncertainty", "The chance that each label is wrong", _uncertainty, needs="probabilities"
    ),
    "overlay": Output("Overlay", "The classes' colours over the image", _overlay),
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
    "report": Output("Report", "Settings, parameters, class counts and areas", None, ".json"),
}

DEFAULT_OUTPUTS = ("labels", "report")


class Target(NamedTuple):
    """One file of an export."""

    path: Path
    output: Output
    label: int


def targets(
    folder: PathLike, stem: str, outputs: Iterable[str], classes: int, tiff: bool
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
            suffix = output.suffix or (".tif" if tiff else ".png")
            parts = (
                [f"{output.per_class}-{k}" for k in range(classes)] if output.per_class else [name]
            )
            for label, part in enumerate(parts):
                found.append(Target(Path(folder, f"{stem}.{part}{suffix}"), output, label))
    return found


def output_paths(
    folder: PathLike,
    stem: str,
    outputs: Iterable[str] = DEFAULT_OUTPUTS,
    classes: int = 2,
    *,
    tiff: bool = False,
) -> list[Path]:
    """Every file that `export` may write. Pass `tiff=True` for those of `export_stack`."""
    return [target.path for target in targets(folder, stem, outputs, classes, tiff)]
