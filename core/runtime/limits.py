"""The cores and the memory that this process may use, in a container or a SLURM job too."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ..errors import InputError

_MEMBERSHIP, _MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# In versions 2 and 1 of cgroups: the limit, the use, and the part of that which is only a cache.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)
_QUOTA_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
_WORKING_BYTES = 200e6  # compiled code, samples and the blocks under way
_THREAD_BYTES = 600 << 20  # the most that one thread holds, with the largest models

IN_PARTS = "only TIFF, OME-Zarr, HDF5, MRC and .npy files are read in parts"

_budget: int | None = None


def usable_cores() -> int:
    """The cores that the process may run on, or fewer if it has a quota of their time."""
    found = [
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ]
    for group in _cgroups("cpu"):
        for names in _QUOTA_FILES:
            with suppress(OSError, ValueError):  # the other version, or "max"
                quota, period = (int(word) for name in names for word in _words(group / name))
                found += [math.ceil(quota / period)] if quota > 0 else []
    return min(found)


def affordable_threads(wanted: int) -> int:
    """So many threads, or as many as the memory has room for."""
    return 1 if wanted == 1 else max(1, min(wanted, memory_budget() // _THREAD_BYTES))


def limit_memory(budget: int | None) -> None:
    """Have the whole process keep within so many bytes; None follows the machine."""
    global _budget
    _budget = budget


def memory_budget() -> int:
    """The bytes that the process may hold in all."""
    return free_memory() + psutil.Process().memory_info().rss


def free_memory() -> int:
    """The bytes left on the machine, or under the process's own limits if those are fewer."""
    found = [psutil.virtual_memory().available]
    found += [] if _budget is None else [_budget - psutil.Process().memory_info().rss]
    for group in _cgroups("memory"):
        for *names, cache in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                limit, used = (int(_words(group / name)[0]) for name in names)
                figures = _words(group / "memory.stat")
                found.append(limit - used + int(figures[figures.index(cache) + 1]))
    return min(found)


def require_memory(pixels: int, bytes_per_pixel: int) -> None:
    """Refuse, before it starts, a job that holds so much and cannot fit."""
    needed = _WORKING_BYTES + pixels * bytes_per_pixel
    if needed > 1.5 * _WORKING_BYTES and needed > (free := free_memory()):
        within = "" if _budget is None else f" of the {_budget / 2**30:.3g}G that --memory allows"
        raise InputError(
            f"segmenting {pixels / 1e6:,.0f} Mpixels needs about {needed / 1e9:,.1f} GB of memory, "
            f"but {max(free, 0) / 1e9:,.1f} GB{within} is free: crop the image, take a volume's "
            f"planes apart, or convert it, for {IN_PARTS}"
        )


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of the process's control group and of those above it, whose limits all hold."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(name.lstrip("/"))
                yield from (_MOUNT / controllers / each for each in (group, *group.parents))


def _words(path: Path) -> list[str]:
    return path.read_text().split()
