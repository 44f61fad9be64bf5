"""The JSON report of an export."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import numpy as np

from ...arrays import Array, Labels
from ...fitted import FittedModel
from ...image import Image
from ...measures.agreement import count_pairs, pair_classes
from ...measures.classes import ClassSums, class_sums
from ...result import Segmentation
from ...steps import Steps
from ..legend import Legend
from ..reading.opening import PathLike, reading
from ..reading.sizes import TYPED
from ..stored.documents import DocumentKind, Json, software
from ..stored.values import to_json

REPORT = DocumentKind("report", 2)

_MOST_REMARKS = 4


class ReportFigures:
    """Adds up the figures of one model's results, plane by plane."""

    def __init__(self, model: FittedModel, legend: Legend) -> None:
        self._model, self._legend = model, legend
        self._classes = model.settings.classes
        self._planes: list[Json] = []
        self._sums = np.zeros((self._classes, model.units.channels))
        self._pairs: Array | None = None
        self._input: Json = {}
        self._results = 0
        self._steps = Steps()
        self._on_input: list[str] = []
        self._remarks: Counter[str] = Counter()

    def add(self, result: Segmentation, image: Image, truth: Labels | None) -> None:
        """Count one more plane or volume."""
        self.add_sums(
            class_sums(result.labels, self._classes, image), result.remarks, result.steps, image
        )
        if truth is not None:
            pairs = count_pairs(result.labels, truth)
            self._pairs = pairs + (0 if self._pairs is None else self._pairs)

    def add_sums(
        self, sums: ClassSums, remarks: tuple[str, ...], steps: Steps, image: Image
    ) -> None:
        """Likewise from its sums alone."""
        counts, area = sums.counts, math.prod(image.grid.frame)
        self._sums += sums.totals
        for plane, each in enumerate(counts.tolist(), image.plane):
            frame, z = divmod(plane, image.layout.slices)
            self._planes.append(
                {
                    "plane": plane,
                    "frame": frame,
                    "slice": z,
                    "pixels": each,
                    "fractions": [count / max(1, sum(each)) for count in each],
                    "no_data": area - sum(each),
                    "remarks": remarks,
                }
            )
        self._results += 1
        self._remarks.update(remarks * len(counts))
        self._input = self._input or _describe(image)
        self._on_input, self._steps = _remarks_on(image), steps

    def report(self, paths: Iterable[Path], written: Json, recipe: Json | None) -> Json:
        """The content of the report on the planes so far. `written` has further fields."""
        model = self._model
        return {
            "software": software(),
            "input": self._input,
            "recipe": recipe,
            "files": [path.name for path in paths],
            **written,
            "settings": _fields(model.settings),
            "steps": asdict(self._steps),
            "description": model.description,
            "remarks": self._commonest_remarks(),
            "classes": self._class_figures(),
            "frames": self._frame_figures(),
            "planes": self._planes,
            "truth": self._agreement(),
            "fit": _fields(model.record),
            "parameters": {"units": to_json(model.units), "classifier": to_json(model.classifier)},
        }

    def _commonest_remarks(self) -> list[str]:
        total = len(self._planes)
        counted = self._remarks.most_common(_MOST_REMARKS)
        found = [
            f"{text} in {count} of {total} planes" if self._results > 1 else text
            for text, count in counted
        ]
        return found + self._on_input

    def _frame_figures(self) -> list[Json]:
        frames = groupby(self._planes, lambda plane: plane["frame"])
        counts = {n: np.sum([each["pixels"] for each in own], axis=0).tolist() for n, own in frames}
        voxel = self._voxel()
        return [
            {"frame": frame, "pixels": each, "volumes": voxel and [n * voxel for n in each]}
            for frame, each in counts.items()
        ]

    def _voxel(self) -> float | None:
        size, slice_spacing = self._input["pixel_size"], self._input["depth"]
        known = size and slice_spacing and len({plane["slice"] for plane in self._planes}) > 1
        return size["width"] * size["height"] * slice_spacing if known else None

    def _class_figures(self) -> list[Json]:
        counts = np.sum([plane["pixels"] for plane in self._planes], axis=0).tolist()
        size = self._input["pixel_size"]
        voxel = self._voxel() if len({plane["frame"] for plane in self._planes}) == 1 else None
        return [
            {
                "label": label,
                "name": self._legend.names[label],
                "colour": self._legend.colours[label],
                "pixels": count,
                "fraction": count / max(1, sum(counts)),
                "area": size and count * size["width"] * size["height"],
                "area_unit": size and f"{size['unit']}²",
                "volume": voxel and count * voxel,
                "volume_unit": self._voxel() and f"{size['unit']}³",
                "mean": to_json((self._sums[label] / count).tolist()) if count else None,
            }
            for label, count in enumerate(counts)
        ]

    def _agreement(self) -> Json | None:
        if self._pairs is None:
            return None
        agreement = pair_classes(self._pairs, self._classes)
        present = np.flatnonzero(self._pairs.any(axis=1))
        return {
            "error_rate": agreement.error_rate,
            "mean_dice": agreement.mean_dice,
            "dice": [None if np.isnan(dice) else dice for dice in agreement.dice.tolist()],
            "confusion": agreement.confusion.tolist(),
            "pairing": {str(value): int(agreement.pairing[value]) for value in present},
        }


def _remarks_on(image: Image) -> list[str]:
    found = []
    if image.dataset:
        number, count = _dataset_number(image), len(image.datasets)
        found.append(f"data set {number} of the file's {count}, counted from 0")
    if image.layout.along_z and image.pixel_size and not image.slice_spacing:
        found.append("the distance between slices is unknown, and ImageJ will take it for 1")
    if image.placement and image.size_source == TYPED:
        found.append("GeoTIFF and NIfTI keep the file's own pixel size")
    return found


def _describe(image: Image) -> Json:
    height, width = (1, *image.shape)[-2:]
    return {
        "name": image.path and image.path.name,
        "width": width,
        "height": height,
        "planes": image.planes,
        "channels": image.channel_names,
        "type": image.pixels.dtype.name,
        "pixel_size": image.pixel_size and image.pixel_size._asdict(),
        "depth": image.pixel_size and image.slice_spacing,
        "size_source": image.size_source or None,
        "slices": image.layout.slices,
        "frames": image.frames,
        "interval": image.layout.interval,
        "value_unit": image.value_unit or None,
        "dataset": _dataset_number(image),  # its name may be private
        "datasets": len(image.datasets) or 1,
    }


def _dataset_number(image: Image) -> int:
    return image.datasets.index(image.dataset) if image.dataset else 0


def _fields(value: object) -> Json:
    return {name: field for name, field in to_json(value).items() if name != "$type"}


def read_report(path: PathLike) -> Json:
    """The content of a report that `export` wrote."""
    with reading(path):
        return REPORT.parse(Path(path).read_bytes())
