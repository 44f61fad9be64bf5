"""Getting the library's kernels ready without slowing the window.

Compiling is mostly Python code, which would fight the window for the interpreter for several
seconds. A child process therefore fills the disk cache, and this one only loads from it.
Runs wait for the kernels that the default models need, but not for the rest.
"""

import gc
import subprocess
import sys
import threading
from contextlib import suppress

from peanoseg.core import warm_up

from .tasks import Task

_SCRIPT = "from peanoseg.core import warm_up; warm_up(False); print(flush=True); warm_up()"
_COMPILE = [sys.executable, "-P", "-c", _SCRIPT]


class Kernels:
    """Until `prepare` is called, kernels are simply compiled by the first run that needs them."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._thread: threading.Thread | None = None
        self._usable = threading.Event()
        self._stopped = False

    @property
    def preparing(self) -> bool:
        """Whether compiling or loading is under way."""
        return self._thread is not None and self._thread.is_alive()

    def prepare(self) -> None:
        """Start in the background."""
        with suppress(OSError):  # `warm_up` then compiles here
            quiet = subprocess.DEVNULL
            self._child = subprocess.Popen(
                _COMPILE, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet
            )
        self._thread = threading.Thread(target=self._load, name="peanoseg-kernels", daemon=True)
        self._thread.start()

    def wait(self, task: Task) -> None:
        """Hold up a worker's `task` until the usual kernels are ready, or it is cancelled."""
        title = task.title
        while self.preparing and not self._usable.is_set():
            task.title = "Getting ready, which takes a few seconds the first time"
            task.check()
            self._usable.wait(0.02)
        task.title = title

    def stop(self) -> None:
        """End the child process. What it has cached so far stays valid."""
        self._stopped = True
        if self._child is not None:
            self._child.kill()
            self._child.wait()

    def _load(self) -> None:
        """After each of the child's two stages."""
        if self._child is not None and self._child.stdout is not None:
            self._child.stdout.readline()
        self._warm_up(everything=False)
        self._usable.set()
        if self._child is not None:
            self._child.communicate()
        self._warm_up(everything=True)

    def _warm_up(self, everything: bool) -> None:
        if not self._stopped:
            with suppress(Exception):  # the first run will meet the same fault, and report it
                warm_up(everything)
            gc.freeze()  # The compiler's many objects would slow every full collection.
