"""How every numba kernel is compiled and cached."""

import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., object])

# All of fast-math but the assumption that no value is NaN or infinite.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}

# numba notices edits to a kernel's own file only. Kernels therefore call into no other file but
# these, whose checksum names the cache folder.
_CALLED = ("lanes.py", "chains/observing.py")
_CHECKSUM = zlib.crc32(b"".join((Path(__file__).parent / name).read_bytes() for name in _CALLED))
_CACHE = numba.config.CACHE_DIR or platformdirs.user_cache_dir("peanoseg", appauthor=False)
_CONFIGURING = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the code in the user's cache folder."""
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with _CONFIGURING:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, f"{_CACHE}/kernels-{_CHECKSUM:x}"
        with suppress(RuntimeError):  # nowhere to write: run uncached
            compiled.enable_caching()
        numba.config.CACHE_DIR = theirs
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a small helper of kernels into each of its callers."""
    helper = numba.njit(inline="always", fastmath=_FAST_MATH, error_model="numpy")(function)
    return cast(Function, helper)
