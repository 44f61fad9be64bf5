"""The JSON report of an export, and how a later run recognises its own work from it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..arrays import Array, Labels
from ..errors import InputError
from ..image import Image
from ..measures.agreement import count_pairs, pair_classes
from ..measures.classes import class_counts, class_means
from ..result import FittedModel, Segmentation
from .legend import Legend
from .reading import PathLike, reading
from .stored.documents import DocumentKind, Json, software
from .stored.values import to_json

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
        self._remarks: Counter[str] = Counter()

    def add(self, result: Segmentation, image: Image, truth: Labels | None) -> None:
        """Count one more plane."""
        labels = result.labels
        if labels.shape != image.shape or image.channels != self._model.units.channels:
            raise InputError(
                f"the result is of another image: it has shape {labels.shape} and "
                f"{self._model.units.channels} channel(s), but the image has {image.pixels.shape}"
            )
        counts = class_counts(labels, self._classes)
        self._sums += np.nan_to_num(class_means(labels, self._classes, image)) * counts[:, None]
        no_data = labels.size - int(counts.sum())
        self._planes.append({"plane": image.plane, "pixels": counts.tolist(), "no_data": no_data})
        self._planes[-1]["remarks"] = result.remarks
        self._remarks.update(result.remarks)
        if truth is not None:
            self._pairs = count_pairs(labels, truth) + (0 if self._pairs is None else self._pairs)
        self._input = self._input or _describe(image)

    def report(self, paths: Iterable[Path], sizes: dict[str, int], recipe: Json | None) -> Json:
        """The content of the report on the planes so far. `sizes` are of the picture files."""
        model = self._model
        return {
            "software": software(),
            "input": self._input,
            "recipe": recipe,
            "files": [path.name for path in paths],
            "bytes": sizes,
            "settings": _fields(model.settings),
            "description": model.description,
            "remarks": self._commonest_remarks(),
            "classes": self._class_figures(),
            "planes": self._planes,
            "truth": self._agreement(),
            "fit": _fields(model.record),
            "parameters": {"units": to_json(model.units), "classifier": to_json(model.classifier)},
        }

    def _commonest_remarks(self) -> list[str]:
        total = len(self._planes)
        counted = self._remarks.most_common(_MOST_REMARKS)
        return [text + f" in {count} of {total} planes" * (total > 1) for text, count in counted]

    def _class_figures(self) -> list[Json]:
        counts = np.sum([plane["pixels"] for plane in self._planes], axis=0).tolist()
        size = self._input["pixel_size"]
        return [
            {
                "label": label,
                "name": self._legend.names[label],
                "colour": self._legend.colours[label],
                "pixels": count,
                "fraction": count / max(1, sum(counts)),
                "area": size and count * size["width"] * size["height"],
                "area_unit": size and f"{size['unit']}²",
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
    }


def _fields(value: object) -> Json:
    return {name: field for name, field in to_json(value).items() if name != "$type"}


def read_report(path: PathLike) -> Json:
    """The content of a report that `export` wrote."""
    with reading(path):
        return REPORT.parse(Path(path).read_bytes())


def fingerprint(path: PathLike) -> str:
    """The SHA-256 of a file's content, to put in a recipe."""
    with reading(path), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def was_made_by(report: PathLike, recipe: Json) -> bool:
    """Whether the file `report` records this `recipe`, and its files still have their sizes."""
    try:
        found = read_report(report)
        sizes = {name: Path(report).with_name(name).stat().st_size for name in found["bytes"]}
    except (OSError, LookupError, TypeError, ValueError):  # missing, foreign or damaged
        return False
    return bool(sizes == found["bytes"] and found.get("recipe") == json.loads(json.dumps(recipe)))
