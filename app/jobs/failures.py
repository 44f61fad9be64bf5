"""What to tell the user about an exception."""

import sys
import traceback

from peanoseg.core import AlreadyExistsError, InputError


def explain(error: BaseException) -> str:
    """One line that says what went wrong. With PYTHONDEVMODE=1, a bug prints its traceback."""
    if isinstance(error, AlreadyExistsError):
        return f"{error}: write elsewhere, or allow replacing (--overwrite)"
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for this"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"cannot use {error.filename}: {error.strerror.lower()}"
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    return f"something unexpected went wrong ({type(error).__name__}: {error})"
