"""The project file: a ZIP of one JSON manifest, model files and arrays, of which none is run."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from peanoseg.core import FittedModel, InputError, Legend, Region, Settings, Steps
from peanoseg.core.internal import (
    Array,
    DocumentKind,
    atomic_write,
    dump_model,
    files_of,
    fingerprint,
    parse_model,
    reading,
    require_memory,
    software,
)

SUFFIX = ".peanoseg"

_PROJECT = DocumentKind("project", 1)
_MANIFEST = "project.json"


@dataclass(frozen=True)
class Link:
    """A file or a `folder`, by its path from the project's, and the SHA-256 of its content."""

    path: str
    sha256: str
    folder: bool

    @classmethod
    def to(cls, target: Path, project: Path, dataset: str | None, intact: bool) -> "Link":
        """Unless the file is `intact`, it gets no checksum, and is asked about on opening."""
        path, found = target.parent.resolve() / target.name, ""
        with suppress(ValueError):  # on another drive
            path = Path(os.path.relpath(path, project.parent.resolve()))
        with suppress(InputError, OSError):  # the work must be saved, even if its image has gone
            found = checksum(target, dataset) if intact else ""
        return cls(path.as_posix(), found, target.is_dir())

    def seen_from(self, project: Path) -> Path:
        """Where the file should be."""
        return Path(os.path.normpath(project.parent.resolve() / self.path))


@dataclass(frozen=True)
class Marks:
    """What is painted on one part: the arrays of its flat places, and of the marks on them."""

    part: int
    shape: tuple[int, ...]
    places: str
    marks: str


@dataclass(frozen=True)
class StoredImage:
    """A document of the window.

    Attributes:
        source: Equal for those that came from opening one file once.
        files: Its "image", "truth" and "mask", if files hold them.
        arrays: The names of its "pixels", "valid", "truth" and "delta", if no file holds them.
    """

    title: str
    stem: str
    source: int
    files: dict[str, Link]
    arrays: dict[str, str]
    dataset: str | None
    part: int
    channels: tuple[int, ...] | None
    pixel_size: str | None
    as_volume: bool | None
    region: Region | None


@dataclass(frozen=True)
class StoredRun:
    """A run, without its labels: its model gives them again.

    Attributes:
        image: Its place in the manifest's list.
        counts: The pixels that were decoded into each class, which show if that has changed.
    """

    image: int
    model: str
    strokes: tuple[Marks, ...]
    touch_ups: tuple[Marks, ...]
    steps: Steps
    seconds: float
    applied: bool
    kept: bool
    shown: bool
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Manifest:
    """The work as it stood. The first of `images` is on show, and `selected` is one of `runs`."""

    images: tuple[StoredImage, ...]
    runs: tuple[StoredRun, ...]
    selected: int | None
    strokes: tuple[Marks, ...]
    touch_ups: tuple[Marks, ...]
    steps: Steps
    settings: Settings
    legend: Legend
    models: tuple[str, ...]
    views: tuple[str, ...]
    levels: tuple[float, float] | None
    position: tuple[int, ...]


@dataclass
class Project:
    """A manifest, and the models and arrays that it names."""

    manifest: Manifest
    models: dict[str, FittedModel] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)


def write_project(project: Project, path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Whole or not at all, in the place of any file but one of `inputs`."""
    with (
        atomic_write(path, True, inputs) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        content = {"software": software(), **asdict(project.manifest)}
        archive.writestr(_MANIFEST, _PROJECT.dump(content))
        for name, model in project.models.items():
            archive.writestr(name, dump_model(model))
        for name, array in project.arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_project(path: Path) -> Project:
    """Undo `write_project`. The images' files are not looked at."""
    from cattrs import Converter

    with trusting(path), zipfile.ZipFile(path) as archive:
        require_memory(sum(member.file_size for member in archive.infolist()), 2)
        content = _PROJECT.parse(archive.read(_MANIFEST))
        project = Project(Converter(detailed_validation=False).structure(content, Manifest))
        if not project.manifest.images:
            raise ValueError("it has no image")
        for run in project.manifest.runs:
            project.models[run.model] = parse_model(archive.read(run.model))
        for name in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(name) as member:
                project.arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
    return project


@contextmanager
def trusting(path: Path) -> Iterator[None]:
    """Around code that takes a project's content at its word: if that fails, it is damaged."""
    with reading(path):
        try:
            yield
        except InputError:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            ArithmeticError,
            AttributeError,
            EOFError,
            LookupError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(f"it is not a project file, or is damaged ({error})") from error


def checksum(image: Path, dataset: str | None = None) -> str:
    """Of all the files that an image is read from."""
    files = files_of(image, dataset)
    return _checksum(*((each, stamp_of(each)) for each in files))


def stamp_of(path: Path) -> tuple[int, int] | None:
    """Changes when a file is written. A folder has none, since results may be put in it."""
    with suppress(OSError):
        return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None
    return None


@lru_cache(32)
def _checksum(*files: tuple[Path, object]) -> str:
    return fingerprint(*(path for path, _ in files))
