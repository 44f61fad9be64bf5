"""A batch's two CSV files: a row for each image, from its report, and a row for each object."""

import codecs
import csv
import io
import re
from collections.abc import Sequence
from itertools import count, zip_longest
from pathlib import Path

from peanoseg.core.internal import atomic_write, csv_bytes, numbered

from .job import Outcome
from .recipe import Destination

_COLUMNS = (
    *("status", "image", "folder", "reason", "results", "model", "description"),
    *("width", "height", "planes", "error_rate", "mean_dice", "area_unit", "remarks"),
)
_CLASS_COLUMNS = ("name", "pixels", "fraction", "area", "mean")
_SOMETIMES = re.compile(r"volume|_mean_\d|^object")  # only with volumes, channels or counting


def write_summary(
    outcomes: Sequence[Outcome], least_classes: int, destination: Destination
) -> Path | None:
    """Write `summary.csv`, and give its path unless an earlier one stays the only one."""
    classes = max(least_classes, *(len(each.report.get("classes", ())) for each in outcomes))
    header = [*_COLUMNS, *(f"class_{k}_{name}" for k in range(classes) for name in _CLASS_COLUMNS)]
    rows = [_row(outcome) for outcome in outcomes]
    header += sorted(
        {name for row in rows for name in row if _SOMETIMES.search(name)}, key=numbered
    )
    return _write(
        "summary", csv_bytes(header, (map(row.get, header) for row in rows)), outcomes, destination
    )


def write_objects(outcomes: Sequence[Outcome], destination: Destination) -> None:
    """Join the images' tables of objects, if they have any, in `objects.csv`."""
    columns: dict[str, None] = {}
    rows: list[dict[str, object]] = []
    for image, _, report, _ in outcomes:
        source = {"image": image.name, "folder": str(image.parent.resolve())}
        for name in report.get("files", ()):
            if name.endswith(".csv"):
                text = (destination.folder / name).read_text("utf-8-sig")
                header, *lines = csv.reader(text.splitlines())
                columns |= dict.fromkeys(header)
                for line in lines:
                    rows.append({**dict(zip(header, map(_number, line), strict=True)), **source})
    if columns:
        header = ["image", *columns, "folder"]
        table = csv_bytes(header, (map(row.get, header) for row in rows))
        _write("objects", table, outcomes, destination)


def _number(cell: str) -> float:
    """So that a negative one is not escaped as a formula."""
    return int(cell) if cell.isdecimal() else float(cell)


def _write(
    name: str, table: bytes, outcomes: Sequence[Outcome], destination: Destination
) -> Path | None:
    """As `name.csv`, or `name-2.csv` and so on where that would lose another run's rows."""
    for number in count(1):
        path = destination.folder / (f"{name}.csv" if number == 1 else f"{name}-{number}.csv")
        old = path.read_bytes() if path.exists() else b""
        if old == table:
            break
        if old and all(outcome.status == "failed" for outcome in outcomes):
            return None
        if not old or destination.overwrite or _content(old) <= _content(table):
            with atomic_write(path, overwrite=True) as file:
                file.write(table)
            break
    return path


def _content(table: bytes) -> set[str]:
    """The headings, and each row's filled cells. A later run supersedes the news of failures."""
    # An edited file may be in any encoding, and this one tells all bytes apart.
    text = table.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    rows = csv.reader(io.StringIO(text, newline=""))
    header = next(rows, [])
    return set(header) | {
        "\n".join(f"{name}={cell}" for name, cell in zip_longest(header, row) if cell)
        for row in rows
        if any(row) and row[0] != "failed"
    }


def _row(outcome: Outcome) -> dict[str, object]:
    image, status, report, reason = outcome
    row: dict[str, object] = {"image": image.name, "folder": str(image.parent.resolve())}
    if status == "failed":
        return {**row, "status": "failed", "reason": reason}
    row |= {name: report["input"][name] for name in ("width", "height")}
    row |= report["truth"] or {}
    if objects := report.get("objects"):
        row |= {"objects": objects["count"], "object_class": objects["of_class"]}
        row["object_class_is"] = "guessed" if objects["guessed"] else "chosen"
    for k, figures in enumerate(report["classes"]):
        row |= {f"class_{k}_{name}": figures[name] for name in _CLASS_COLUMNS}
        means = [float(mean) for mean in figures["mean"] or ()]
        row[f"class_{k}_mean"] = sum(means) / len(means) if means else None
        row |= {f"class_{k}_mean_{at}": mean for at, mean in enumerate(means) if means[1:]}
        if figures.get("volume") is not None:
            row |= {f"class_{k}_volume": figures["volume"], "volume_unit": figures["volume_unit"]}
    return {
        **row,
        "status": "done",
        "results": report["files"][0],
        "model": report["settings"]["model"],
        "description": report["description"],
        "remarks": "; ".join(report.get("remarks", ())),
        "planes": len(report["planes"]),
        "area_unit": report["classes"][0]["area_unit"],
    }
