"""CSV that a spreadsheet shows as it is, and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .atomic import atomic_write

# Where a cell may begin, also for spreadsheets that split at semicolons or tabs.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=\s*[-+=@])")


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Text that would be taken for a formula gets an apostrophe before it; numbers stay numbers."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in (header, *rows))
    table = text.getvalue()
    # Excel reads UTF-8 only after a byte order mark.
    return table.encode("ascii" if table.isascii() else "utf-8-sig", "backslashreplace")


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], overwrite: bool = False
) -> None:
    """Write `csv_bytes` whole or not at all."""
    with atomic_write(path, overwrite) as file:
        file.write(csv_bytes(header, rows))


def _cell(value: object) -> object:
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
