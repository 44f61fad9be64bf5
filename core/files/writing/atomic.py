"""Write files whole or not at all, and over nothing that the user wants to keep."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ...errors import InputError
from ..reading.formats import is_zarr
from ..reading.opening import PathLike
from .drafts import draft_for


class AlreadyExistsError(InputError):
    """Writing would replace `paths`, and needs the user's consent."""

    def __init__(self, paths: Sequence[Path]) -> None:
        more = f" and {len(paths) - 1} more already exist" if paths[1:] else " already exists"
        super().__init__(f"{paths[0]}{more}")
        self.paths = tuple(paths)


def check_targets(
    paths: Iterable[PathLike], overwrite: bool = False, inputs: Iterable[PathLike | None] = ()
) -> None:
    """Refuse to replace any of `inputs`, under whatever name, or anything without `overwrite`."""
    existing = [Path(path) for path in paths if os.path.lexists(path)]
    sources = list(inputs)
    for path in existing:
        if _is_among(path, sources):
            raise InputError(f"cannot write {path}: it is an input")
        if path.exists() and not (path.is_file() or (path.suffix == ".zarr" and is_zarr(path))):
            raise InputError(f"cannot write {path}: it is a folder or a device")
    if existing and not overwrite:
        raise AlreadyExistsError(existing)


@contextmanager
def atomic_write(
    path: PathLike, overwrite: bool = False, inputs: Iterable[PathLike | None] = ()
) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error."""
    with atomic_writes([Path(path)], overwrite, inputs) as (file,):
        yield file


@contextmanager
def atomic_writes(
    paths: Sequence[Path],
    overwrite: bool = False,
    inputs: Iterable[PathLike | None] = (),
    outdated: Iterable[Path] = (),
    stores: Mapping[Path, Path] | None = None,
) -> Iterator[list[BinaryIO]]:
    """A file for each of `paths`. None takes its place until all are safely on the disk.

    The `outdated` files go at the same moment, unless they are among the `inputs`. Any folders
    that the block fills are moved in then too: `stores` has each under the name that it is to take.
    """
    sources, drafts = list(inputs), [draft_for(path) for path in paths]
    moves = {**(stores or {}), **dict(zip(paths, drafts, strict=True))}
    try:
        check_targets(moves, overwrite, sources)
        with ExitStack() as stack:
            for path in paths:
                _prepare(path)
            files: list[BinaryIO] = [stack.enter_context(draft.open("x+b")) for draft in drafts]
            yield files
            for file in files:
                file.flush()
                os.fsync(file.fileno())
        check_targets(moves, overwrite, sources)  # a stack takes long enough for files to appear
        old = [path for path in outdated if not _is_among(path, sources)]
        _put_in_place(moves, [*old, *moves] if overwrite else [])
    except OSError as error:
        target = paths[0] if len(paths) == 1 else f"to {next(iter(moves)).parent}"
        # numpy reports a short write without its cause.
        reason = (error.strerror or f"the disk may be full ({error})").lower()
        raise InputError(f"cannot write {target}: {reason}") from error
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def _put_in_place(drafts: dict[Path, Path], old: list[Path]) -> None:
    """Move the `old` files aside and the drafts in, or else undo every move.

    The last file is the first to go and the last to come, so that even a killed run leaves no
    report beside the files of another.
    """
    for path, draft in drafts.items():
        with suppress(OSError):
            shutil.copymode(path, draft)
    old = list(dict.fromkeys(reversed(old)))
    aside = {
        path: draft_for(path)
        for path in old
        if (len(old) > 1 or path.is_dir()) and os.path.lexists(path)
    }
    with ExitStack() as undo:
        for source, target in [*aside.items(), *((each, path) for path, each in drafts.items())]:
            source.replace(target)
            undo.callback(target.rename, source)
        undo.pop_all()
    for moved in aside.values():
        with suppress(OSError):
            (shutil.rmtree if moved.is_dir() else Path.unlink)(moved)


def _is_among(path: Path, others: Iterable[PathLike | None]) -> bool:
    """Whether it is one of them or, as a store may be, a folder that holds one."""
    folder = os.path.realpath(path) if path.is_dir() else None
    for other in filter(None, others):
        with suppress(OSError):  # a file that has gone cannot be overwritten
            if path.samefile(other):
                return True
        if folder and Path(os.path.realpath(other)).is_relative_to(folder):
            return True
    return False


def _prepare(path: Path) -> None:
    if path.parent.is_file():
        raise InputError(f"cannot write {path}: {path.parent} is a file, not a folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Renaming would replace even a write-protected file.
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is write-protected")
