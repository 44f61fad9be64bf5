"""The objects of an export: counted part by part, and listed in one CSV."""

from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from ...arrays import Array
from ...image import Image
from ...objects import Objects, find_objects
from ...result import Segmentation
from ..stored.documents import Json
from ..writing.spreadsheet import csv_bytes

_ROWS = 10_000


class ObjectTable:
    """Where the class of the objects is guessed, the first guess holds for all later parts."""

    def __init__(self) -> None:
        self._parts: list[tuple[dict[str, int], list[str], dict[str, Array]]] = []
        self._counts: list[int] = []
        self._kind: Json = {"of_class": None}

    def add(self, result: Segmentation, image: Image) -> Objects:
        """Count one more plane or volume. Its objects are numbered from 1."""
        held = self._kind["of_class"] if result.steps.of_class is None else None
        found = find_objects(result, image, held)
        self.enter(found if held is None else replace(found, guessed=self._kind["guessed"]), image)
        return found

    def enter(self, found: Objects, image: Image) -> None:
        """Those of one more part, which are counted already."""
        depth = image.grid.box[0]
        part = {"frame": image.frame} if depth > 1 else {"plane": image.plane}
        self._parts.append((part if image.planes > depth else {}, found.headings, found.table))
        self._counts.append(len(found))
        specks = self._kind.get("specks", 0) + found.specks
        self._kind = {name: getattr(found, name) for name in ("of_class", "guessed", "split")}
        self._kind |= {"specks": specks, "description": found.describe(sum(self._counts), specks)}

    @property
    def figures(self) -> Json:
        """For the report."""
        return {"count": sum(self._counts), "counts": self._counts, **self._kind}

    def write(self, file: BinaryIO) -> None:
        """A row for each object."""
        file.write(csv_bytes([*self._parts[0][0], *self._parts[0][1]], []))
        for (part, _, table), count in zip(self._parts, self._counts, strict=True):
            for first in range(0, count, _ROWS):
                columns = (
                    _figures(name, column[first : first + _ROWS]) for name, column in table.items()
                )
                rows = (
                    ",".join((*map(str, part.values()), *row)) for row in zip(*columns, strict=True)
                )
                file.write("".join(f"{row}\r\n" for row in rows).encode())


def _figures(name: str, column: Array) -> Iterable[str]:
    exact = column.dtype.kind != "f" or name.startswith("total")
    return map(("{:.15g}" if exact else "{:.7g}").format, column.tolist())
