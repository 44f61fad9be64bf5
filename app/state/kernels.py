"""Getting the library's kernels ready without slowing the window.

Compiling is mostly Python code, which would fight the window for the interpreter for several
seconds. A child process therefore fills the disk cache, and this one only loads from it.
"""

import gc
import subprocess
import sys
import threading
from contextlib import suppress

from peanoseg.core import warm_up

from .tasks import Task

_COMPILE = [sys.executable, "-P", "-c", "from peanoseg.core import warm_up; warm_up()"]


class Kernels:
    """Until `prepare` is called, kernels are simply compiled by the first run that needs them."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._thread: threading.Thread | None = None
        self._stopped = False

    @property
    def preparing(self) -> bool:
        """Whether compiling or loading is under way."""
        return self._thread is not None and self._thread.is_alive()

    def prepare(self) -> None:
        """Start in the background."""
        with suppress(OSError):  # `warm_up` then compiles here
            quiet = subprocess.DEVNULL
            self._child = subprocess.Popen(_COMPILE, stdin=quiet, stdout=quiet, stderr=quiet)
        self._thread = threading.Thread(target=self._load, name="peanoseg-kernels", daemon=True)
        self._thread.start()

    def wait(self, task: Task) -> None:
        """Hold up a worker's `task` until the kernels are ready, or it is cancelled."""
        title = task.title
        while self._thread is not None and self._thread.is_alive():
            task.title = "Getting ready, which takes a few seconds the first time"
            task.check()
            self._thread.join(0.02)
        task.title = title

    def stop(self) -> None:
        """End the child process. What it has cached so far stays valid."""
        self._stopped = True
        if self._child is not None:
            self._child.kill()
            self._child.wait()

    def _load(self) -> None:
        if self._child is not None:
            self._child.wait()
        if not self._stopped:
            with suppress(Exception):  # the first run will meet the same fault, and report it
                warm_up()
            gc.freeze()  # The compiler's many objects would slow every full collection.
