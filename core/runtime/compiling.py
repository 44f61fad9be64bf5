"""How numba compiles a kernel, and where it keeps the code."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache, IndexDataCacheFile

from . import lowering  # noqa: F401 - teaches numba the lanes

# All of fast-math but the assumption that no value is NaN or infinite.
_OPTIONS = {"fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"}, "error_model": "numpy"}

# numba notices edits to a kernel's own file only. Kernels therefore take code and constants from no
# other file but these, whose checksum names the cache folder.
_CALLED = (
    "arrays.py",
    "numerics/neighbours.py",
    "runtime/compiling.py",
    "runtime/lanes.py",
    "runtime/lowering.py",
    "methods/chains/engine.py",
    "methods/chains/observing.py",
)
_CHECKSUM = zlib.crc32(b"".join((Path(__file__).parents[1] / at).read_bytes() for at in _CALLED))
_CACHE = numba.config.CACHE_DIR or platformdirs.user_cache_dir("peanoseg", appauthor=False)


class _CheckedFile(IndexDataCacheFile):  # type: ignore[misc]
    """Keeps machine code under zlib's checksum, for damaged code would crash the process."""

    def _save_data(self, name: str, data: object) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), 1))

    def _load_data(self, name: str) -> Any:
        return pickle.loads(zlib.decompress(super()._load_data(name)))


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache whose every failure costs a recompilation. numba's own raises."""

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFile

    def load_overload(self, signature: object, context: object) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle raises every kind of error
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def cached_kernel(function: Callable[..., object]) -> Any:
    """numba's dispatcher for `function`, with a cache in the user's folder."""
    # Without numba's allocator there are no reference counts, which take much of the compiling.
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, _nrt=False, **_OPTIONS)(function)
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, f"{_CACHE}/kernels-{_CHECKSUM:x}"
    with suppress(RuntimeError, OSError):  # nowhere to write: run uncached
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = theirs
    return compiled


def inlined_helper(function: Callable[..., object]) -> Any:
    """numba's dispatcher for a function that is compiled only as part of its callers."""
    return numba.njit(inline="always", **_OPTIONS)(function)
