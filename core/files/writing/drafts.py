"""The temporary names of files being written, which tell whose they are and what they will be."""

import os
import platform
import re
import secrets
import shutil
import time
import zlib
from contextlib import suppress
from pathlib import Path

import psutil

_NAME = re.compile(r"\.peanoseg-\w{8}-(?P<host>\w{8})-(?P<process>\d{1,9})-\w+\.part")
_IDLE = 86_400  # seconds, after which the draft of another machine is taken for abandoned


def draft_for(path: Path) -> Path:
    """A short name beside `path`, whose own may already be as long as a name can be."""
    owner = f"{_code(platform.node())}-{os.getpid()}"
    return path.parent / f".peanoseg-{_code(path.name)}-{owner}-{secrets.token_hex(4)}.part"


def is_being_written(path: Path) -> bool:
    """Whether a running program has a draft of `path`."""
    return not all(map(_is_abandoned, path.parent.glob(f".peanoseg-{_code(path.name)}-*.part")))


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete what killed runs left half written."""
    for draft in filter(_is_abandoned, folder.glob(".peanoseg-*.part")):
        with suppress(OSError):
            (shutil.rmtree if draft.is_dir() else Path.unlink)(draft)


def _is_abandoned(draft: Path) -> bool:
    with suppress(OSError, psutil.NoSuchProcess):
        if name := _NAME.fullmatch(draft.name):
            if name["host"] != _code(platform.node()):
                return time.time() - draft.stat().st_ctime > _IDLE
            return psutil.Process(int(name["process"])).status() == psutil.STATUS_ZOMBIE
    return True


def _code(text: str) -> str:
    return f"{zlib.crc32(os.fsencode(text)):08x}"
