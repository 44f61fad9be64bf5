"""The terminal: lines of text, the progress bar and Ctrl-C."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TextIO, TypeVar

from peanoseg.core import Cancelled, InputError, Progress

from .interrupts import exit_at_once

Outcome = TypeVar("Outcome")

_PATIENCE = 0.2  # seconds that cancelled work has to stop by itself
_BAR = "{percentage:3.0f}% |{bar:24}| {elapsed} {desc}"


def say(text: str = "") -> None:
    """Print a result."""
    _write(sys.stdout, text)


def complain(reason: str) -> None:
    """Print, in one line, why something was not done."""
    with suppress(InputError):
        _write(sys.stderr, "peanoseg: " + " ".join(reason.splitlines()))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows in columns: the first flush left, the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        say("   ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))


def _write(stream: TextIO, text: str) -> None:
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        # Python would meet the same error again when it flushes the stream at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A reader that has seen enough, such as `head`, is no reason to leave images undone.
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot print the results: {error.strerror}") from error


class Watch:
    """Runs long work under a progress bar, and ends it promptly on Ctrl-C.

    The work has a thread of its own, because neither the compiler nor a decoder can be interrupted.

    Attributes:
        saving: The work holds this while it has a file half written, and is then waited for.
    """

    def __init__(self, quiet: bool = False) -> None:
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its own is a semaphore, which Ctrl-C would leak
        self.saving = threading.Lock()
        self._drawing = threading.Lock()
        self._cancelled = False
        hidden = quiet or not sys.stderr.isatty()
        self._bar = tqdm(total=1, bar_format=_BAR, leave=False, disable=hidden, dynamic_ncols=True)

    def report(self, progress: Progress) -> None:
        """A progress callback for the work."""
        if self._cancelled:
            raise Cancelled
        self._bar.n, self._bar.desc = min(progress.fraction, 1), progress.stage

    def show(self, write: Callable[[str], None], text: str) -> None:
        """Have `say` or `complain` print above the bar."""
        with self._drawing:
            self._bar.clear()
            write(text)

    def run(self, work: Callable[[], Outcome]) -> Outcome:
        """Return what `work` returns, or raise what it raises."""
        ending: Future[Outcome] = Future()

        def attempt() -> None:
            try:
                ending.set_result(work())
            except BaseException as error:
                ending.set_exception(error)

        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            threading.Thread(target=attempt, daemon=True).start()
            while not wait([ending], 0.1).done:
                with self._drawing:
                    self._bar.refresh()
            return ending.result()
        except KeyboardInterrupt:
            self._abandon(ending)
            raise
        finally:
            self._bar.close()
            signal.signal(signal.SIGTERM, previous)

    def _abandon(self, ending: Future[Outcome]) -> None:
        """Give the work a moment to stop, and failing that end the process without it."""
        self._cancelled = True
        with suppress(KeyboardInterrupt):  # a second Ctrl-C waits for nothing
            wait([ending], _PATIENCE)
            self.saving.acquire()
        if not ending.done():
            self._bar.close()
            exit_at_once()
