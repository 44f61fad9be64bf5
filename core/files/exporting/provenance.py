"""How a later run recognises earlier work, from the checksums and the recipe in its report."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

from ...settings import Settings
from ..reading.formats import is_zarr
from ..reading.opening import PathLike, reading
from ..stored.documents import Json
from .outputs import ZARR
from .report import read_report

_MOST_HASHED = 8 << 30  # bytes
_UNUSABLE = (AttributeError, OSError, LookupError, TypeError, ValueError)  # missing or damaged


def fingerprint(*paths: PathLike) -> str:
    """The SHA-256 of the content of these files, one after another, to put in a recipe.

    Files that would take minutes to read count by their sizes and times instead.
    """
    digest, stamps = hashlib.sha256(), []
    for path in paths:
        with reading(path):
            stamps.append(((status := Path(path).stat()).st_size, int(status.st_mtime)))
    if sum(size for size, _ in stamps) > _MOST_HASHED:
        return hashlib.sha256(repr(stamps).encode()).hexdigest()
    for path in paths:
        with reading(path), Path(path).open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def describe_files(files: Mapping[Path, BinaryIO]) -> Json:
    """The fields of a report by which these files, just written, are later known again."""
    found: Json = {"bytes": {}, "sha256": {}}
    for path, file in files.items():
        file.seek(0)
        found["sha256"][path.name] = hashlib.file_digest(cast(Any, file), "sha256").hexdigest()
        found["bytes"][path.name] = file.tell()
    return found


def was_made_by(report: PathLike, recipe: Json) -> bool:
    """Whether the file `report` records this `recipe`, and its files still have their sizes."""
    with suppress(*_UNUSABLE):
        found = read_report(report)
        sizes = {name: Path(report).with_name(name).stat().st_size for name in found["bytes"]}
        whole = all(Path(report).with_name(name).exists() for name in found["files"])
        return whole and bool(
            sizes == found["bytes"] and _stated(found["recipe"]) == _stated(recipe)
        )
    return False


def _stated(recipe: Json) -> Json:
    """As it is stored, in a form that stays the same when a release adds options or settings."""
    stored = json.loads(json.dumps(recipe))
    if stored.get("settings"):
        stored["settings"] = asdict(Settings()) | stored["settings"]
    return {name: each for name, each in stored.items() if each is not None and each is not False}


def unchanged_files(report: Path) -> list[Path]:
    """The files and Zarr stores that were exported with `report`, and that nobody has edited."""
    found, stem = [], report.name.removesuffix("report.json")
    with suppress(*_UNUSABLE):
        content = read_report(report)
        for name in content["files"]:
            with suppress(*_UNUSABLE):
                path = report.with_name(name)
                ours = path != report and name.startswith(stem)
                if ours and _is_unchanged(path, report, content):
                    found.append(path)
    return found


def _is_unchanged(path: Path, report: Path, content: Json) -> bool:
    """Stores and the files of older reports have no checksum, but precede their report in time."""
    written = report.stat().st_mtime
    if path.name.endswith(ZARR):
        members = chain([path], path.rglob("*"))
        ours = is_zarr(path) and not path.is_symlink()
        return ours and all(each.lstat().st_mtime <= written for each in members)
    if path.stat().st_size != content["bytes"][path.name]:
        return False
    if "sha256" in content:
        return bool(content["sha256"][path.name] == fingerprint(path))
    return path.stat().st_mtime <= written
