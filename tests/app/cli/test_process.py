"""The command as a process of its own: imports, terminals, pipes and signals."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile

COMMAND = [sys.executable, "-m", "peanoseg.app"]
ENDLESS = "--model hmc --tolerance 0 --max-iterations 100000000"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs terminals and signals")


@pytest.fixture
def start():
    """Starts the command, and makes sure that it does not outlive the test."""
    started = []

    def launch(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **variables):
        environment = os.environ | variables
        words = [*COMMAND, *line.split()]
        started.append(subprocess.Popen(words, stdout=stdout, stderr=stderr, env=environment))
        return started[-1]

    yield launch
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def terminal():
    """A terminal for the command, and a function that reads it up to some text or the end."""
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))

    def read(until=None):
        screen.close()  # the command holds it now, and reading ends when that lets go
        text = b""
        with suppress(OSError):
            while not (until and until in text) and (more := os.read(ours, 4096)):
                text += more
        return text

    with os.fdopen(theirs, "wb") as screen:
        yield screen, read
    os.close(ours)


def test_help_does_not_wait_for_the_compiler(start):
    process = start("segment --help", PYTHONPROFILEIMPORTTIME="1")
    _, imports = process.communicate()
    assert b"peanoseg.core.models" in imports
    assert b"numba" not in imports


def test_segment_never_imports_qt(start, save):
    save("in/é和.png")
    line = "segment in -o out --model kmeans --outputs all"
    process = start(line, PYTHONPROFILEIMPORTTIME="1", PYTHONIOENCODING="ascii")
    _, imports = process.communicate()
    assert process.returncode == 0
    assert b"peanoseg.core.files" in imports
    assert b"PySide6" not in imports
    assert b"pyqtgraph" not in imports


def test_a_closed_pipe_leaves_no_image_undone(start, save):
    for name in "abc":
        save(f"in/{name}.png")
    reader, writer = os.pipe()
    os.close(reader)
    process = start("segment in -o out --model kmeans", stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == b""
    assert process.returncode == 0
    assert len(list(Path("out").glob("*.labels.png"))) == 3


@posix_only
@pytest.mark.parametrize("compiling", [True, False])
def test_ctrl_c_ends_a_fit_under_its_progress_bar(peanoseg, start, save, terminal, compiling):
    save("a.png")
    peanoseg("segment a.png -o warm --model hmc")
    screen, read = terminal
    cache = {"NUMBA_CACHE_DIR": str(Path("cache").resolve())} if compiling else {}
    process = start(f"segment a.png -o out {ENDLESS}", stderr=screen, **cache)
    assert b"% |" in read(until=b"a.png: " if compiling else b"a.png: Fitting")
    time.sleep(1 if compiling else 0)
    process.send_signal(signal.SIGINT)
    rest = read()
    assert process.wait() == 130
    assert rest.rstrip().endswith(b"peanoseg: interrupted")
    assert b"Traceback" not in rest
    assert not Path("out").exists()


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_half_written_stack(start, noisy, number):
    tifffile.imwrite("stack.tif", np.array([noisy()] * 3000), photometric="minisblack")
    Path("out").mkdir()
    process = start("segment stack.tif -o out --model kmeans")
    while process.poll() is None and not any(Path("out").iterdir()):
        time.sleep(0.01)
    process.send_signal(number)
    assert process.communicate()[1] == b"peanoseg: interrupted\n"
    assert process.returncode == 130
    assert not any(Path("out").iterdir())
