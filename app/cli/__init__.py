"""The `peanoseg` command."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence

from .interrupts import exit_at_once, interrupted


def main(arguments: Sequence[str] | None = None) -> int:
    """Do what the command line says, and return the exit status."""
    # numba makes a great many lasting objects, which the collector would go through in vain.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    # Inside an import, Ctrl-C would be swallowed or come out as some library's ImportError.
    previous = signal.signal(signal.SIGINT, exit_at_once)
    from .dispatch import dispatch

    try:
        signal.signal(signal.SIGINT, previous)
        return dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        return interrupted()
