"""How the command ends on Ctrl-C. This is needed before the library has loaded."""

import os
import sys
from contextlib import suppress
from typing import NoReturn


def interrupted() -> int:
    """Say so, and return the status that shells expect."""
    with suppress(OSError):
        print("peanoseg: interrupted", file=sys.stderr, flush=True)
    return 130


def exit_at_once(*_: object) -> NoReturn:
    """End the process without waiting for its threads. Also serves as a signal handler."""
    os._exit(interrupted())
