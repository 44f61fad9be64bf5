"""The objects of an export: counted part by part, and listed in one CSV."""

from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO, NamedTuple

from ...arrays import Array
from ...image import Image
from ...objects import Objects, find_objects
from ...result import Segmentation
from ..stored.documents import Json
from ..writing.spreadsheet import csv_bytes

_ROWS = 10_000  # that are formatted at once


class _Rows(NamedTuple):
    """Those of one part. `place` has the column that tells it from the others, if there are any."""

    place: dict[str, int]
    table: dict[str, Array]


class ObjectTable:
    """Where the class of the objects is guessed, the first guess holds for all later parts.

    Attributes:
        figures: The report's field "objects".
    """

    def __init__(self) -> None:
        self._parts: list[_Rows] = []
        self._headings: list[str] = []
        self.figures: Json = {"counts": [], "of_class": None, "specks": 0}

    def add(self, result: Segmentation, image: Image) -> Objects:
        """Count one more plane or volume. Its objects are numbered from 1."""
        held = self.figures["of_class"] if result.steps.of_class is None else None
        found = find_objects(result, image, held)
        if held is not None:
            found = replace(found, guessed=self.figures["guessed"])
        self.add_counted(found, image)
        return found

    def add_counted(self, found: Objects, image: Image) -> None:
        """Those of one more part, which are counted already."""
        depth, place = image.grid.box[0], {}
        if image.planes > depth:
            place = {"frame": image.frame} if depth > 1 else {"plane": image.plane}
        self._parts.append(_Rows(place, found.table))
        self._headings = self._headings or [*place, *found.headings]
        counts = [*self.figures["counts"], len(found)]
        specks = self.figures["specks"] + found.specks
        self.figures = {
            "count": sum(counts),
            "counts": counts,
            "of_class": found.of_class,
            "guessed": found.guessed,
            "split": found.split,
            "specks": specks,
            "description": found.describe(sum(counts), specks),
        }

    def write(self, file: BinaryIO) -> None:
        """A row for each object."""
        file.write(csv_bytes(self._headings, []))
        for place, table in self._parts:
            start = "".join(f"{number}," for number in place.values())
            for first in range(0, len(table["object"]), _ROWS):
                columns = (
                    _figures(name, column[first : first + _ROWS]) for name, column in table.items()
                )
                rows = (f"{start}{','.join(row)}\r\n" for row in zip(*columns, strict=True))
                file.write("".join(rows).encode())


def _figures(name: str, column: Array) -> Iterable[str]:
    exact = column.dtype.kind != "f" or name.startswith("total")
    return map(("{:.15g}" if exact else "{:.7g}").format, column.tolist())
