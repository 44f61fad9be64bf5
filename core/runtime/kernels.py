"""Marking the functions that numba compiles. numba is slow to import, so it waits for a call."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])

_LOADING = threading.RLock()


class _Deferred:
    """Stands for numba's dispatcher, to Python and to numba alike."""

    def __init__(self, function: Callable[..., object], inline: bool) -> None:
        self._function, self._inline = function, inline
        self._made: Any = None

    def __call__(self, *arguments: object) -> object:
        return self._dispatcher()(*arguments)

    def __getattr__(self, name: str) -> object:
        return getattr(self._dispatcher(), name)

    def _dispatcher(self) -> Any:
        if self._made is None:
            with _LOADING:
                from .compiling import cached_kernel, inlined_helper

                make = inlined_helper if self._inline else cached_kernel
                self._made = self._made or make(self._function)
        return self._made


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the code in the user's cache folder."""
    return cast(Function, _Deferred(function, inline=False))


def inlined(function: Function) -> Function:
    """Compile a helper into each kernel that calls it, which is quicker than linking it in."""
    return cast(Function, _Deferred(function, inline=True))
