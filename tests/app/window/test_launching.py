"""Starting and quitting, in a process of its own."""

import os
import subprocess
import sys

import numpy as np
import pytest

# Clicks Segment once the image is open, and quits as soon as `ready` holds.
QUIT = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from peanoseg.app.window import launch, main_window

class Impatient(main_window.MainWindow):
    def showEvent(self, event):
        self.timer = QTimer(interval=10, timeout=self.act)
        self.timer.start()

    def act(self):
        session, kernels = self.hub.session, self.hub.kernels
        if session.document and not (session.requests or session.runs):
            self.sidebar.segment.click()
        elif {ready}:
            self.timer.stop()
            print("quitting", flush=True)
            self.commands["Quit"].trigger()

main_window.MainWindow = Impatient
sys.exit(launch(Path("image.npy")))
"""


def run(script, folder, **variables):
    environment = {**os.environ, "XDG_CONFIG_HOME": str(folder), **variables}
    return subprocess.run(
        [sys.executable, "-c", script],
        cwd=folder,
        env={name: value for name, value in environment.items() if value},
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize(
    ("ready", "cached"),
    [
        ("session.requests and kernels.preparing", False),
        ("session.requests and session.requests[0].likelihoods", True),
        ("session.runs and self.hub.tasks.idle", True),
    ],
    ids=["compiling", "fitting", "done"],
)
def test_quitting_is_clean(tmp_path, noisy, truth, ready, cached):
    np.save(tmp_path / "image.npy", noisy(classes=np.tile(truth, (8, 8))))
    cache = {} if cached else {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    ending = run(QUIT.format(ready=ready), tmp_path, **cache)
    assert (ending.returncode, ending.stdout) == (0, "quitting\n")
    assert "Traceback" not in ending.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_is_explained(tmp_path):
    script = "import sys; from peanoseg.app.window import launch; sys.exit(launch())"
    ending = run(script, tmp_path, QT_QPA_PLATFORM="", DISPLAY="", WAYLAND_DISPLAY="")
    assert ending.returncode == 1
    (line,) = ending.stderr.splitlines()
    assert "no display" in line
    assert "peanoseg segment" in line
