"""The objects of an export: counted part by part, and listed in one CSV."""

from dataclasses import replace

from ..image import Image
from ..objects import Objects, find_objects
from ..result import Segmentation
from .spreadsheet import csv_bytes
from .stored.documents import Json


class ObjectTable:
    """Where the class of the objects is guessed, the first guess holds for all later parts."""

    def __init__(self) -> None:
        self._header: list[str] = []
        self._rows: list[tuple[object, ...]] = []
        self._counts: list[int] = []
        self._kind: Json = {"of_class": None}

    def add(self, result: Segmentation, image: Image) -> Objects:
        """Count one more plane or volume. Its objects are numbered from 1."""
        held = self._kind["of_class"] if result.steps.of_class is None else None
        found = find_objects(result, image, held)
        found = found if held is None else replace(found, guessed=self._kind["guessed"])
        self._kind = {name: getattr(found, name) for name in ("of_class", "guessed", "split")}
        volume = result.grid.box[0] > 1
        part = {"frame": image.frame} if volume else {"plane": image.plane}
        part = part if image.planes > result.grid.box[0] else {}
        self._header = [*part, *found.headings]
        columns = (
            [float(f"{value:.7g}") for value in column.tolist()]
            if column.dtype.kind == "f" and not name.startswith("total")
            else (1 * column).tolist()
            for name, column in found.table.items()
        )
        self._rows += [(*part.values(), *row) for row in zip(*columns, strict=True)]
        self._counts.append(len(found))
        self._kind["description"] = found.describe(sum(self._counts))
        return found

    @property
    def figures(self) -> Json:
        """For the report."""
        return {"count": sum(self._counts), "counts": self._counts, **self._kind}

    def to_csv(self) -> bytes:
        """A row for each object."""
        return csv_bytes(self._header, self._rows)
