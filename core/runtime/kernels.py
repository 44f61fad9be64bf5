"""How every numba kernel is compiled and cached."""

import pickle
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., object])

# All of fast-math but the assumption that no value is NaN or infinite.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}

# numba notices edits to a kernel's own file only. Kernels therefore call into no other file but
# these, whose checksum names the cache folder.
_CALLED = ("runtime/lanes.py", "methods/chains/observing.py", "methods/chains/engine.py")
_CHECKSUM = zlib.crc32(b"".join((Path(__file__).parents[1] / at).read_bytes() for at in _CALLED))
_CACHE = numba.config.CACHE_DIR or platformdirs.user_cache_dir("peanoseg", appauthor=False)
_CONFIGURING = threading.Lock()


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


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the code in the user's cache folder."""
    compiled = numba.njit(
        nogil=True,
        fastmath=_FAST_MATH,
        error_model="numpy",
        no_cfunc_wrapper=True,
    )(function)
    with _CONFIGURING:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, f"{_CACHE}/kernels-{_CHECKSUM:x}"
        with suppress(RuntimeError, OSError):  # nowhere to write: run uncached
            compiled._cache = _Cache(function)
        numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a small helper of kernels into each of its callers."""
    helper = numba.njit(inline="always", fastmath=_FAST_MATH, error_model="numpy")(function)
    return cast(Function, helper)
