"""The `peanoseg` command."""

import sys
from collections.abc import Sequence

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Do what the command line says, and return the exit status."""
    try:
        # The library takes a moment to load, and Ctrl-C must be clean then too.
        from .dispatch import dispatch

        return dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        print("peanoseg: interrupted", file=sys.stderr)
        return INTERRUPTED
