"""How the window responds at its largest sizes.

It uses the screen if there is one, and otherwise draws the same frames off screen.
"""

import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.ndimage import gaussian_filter

from peanoseg.app.window.dialogs.export import ExportDialog
from peanoseg.app.window.launching import start_application
from peanoseg.app.window.main_window import MainWindow
from peanoseg.core import warm_up
from peanoseg.core.internal import MODELS
from processes import in_new_process, peak_bytes
from timing import TARGET_HEADER, at_least, at_most, reported, side_of

# The real command, but for a window that reports its first idle moment and closes.
LAUNCH = """
import sys
from PySide6.QtCore import QTimer
from peanoseg.app.cli import main
from peanoseg.app.window.main_window import MainWindow

def show(window, show=MainWindow.show):
    show(window)
    QTimer.singleShot(0, lambda: (window.repaint(), print(flush=True), window.close()))

MainWindow.show = show
sys.exit(main([]))
"""

LEFT = Qt.MouseButton.LeftButton


def launch_seconds():
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", LAUNCH], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        return time.perf_counter() - started


def write_image(folder, side):
    """Discs two noise levels brighter than their ground, as float32."""
    wave = np.sin(np.arange(side, dtype=np.float32) * (25 / side))
    pixels = np.random.default_rng(0).standard_normal((side, side), np.float32)
    pixels += np.float32(2) * (wave * wave[:, None] > 0.3)
    np.save(folder / f"{side}.npy", pixels)
    return folder / f"{side}.npy"


def run_until(condition):
    loop, timer = QEventLoop(), QTimer(interval=2)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()


@contextmanager
def watching(gaps):
    """Adds to `gaps` the time between turns of the event loop."""
    timer, last = QTimer(interval=5), time.perf_counter()

    def beat():
        nonlocal last
        gaps.append(time.perf_counter() - last)
        last += gaps[-1]

    timer.timeout.connect(beat)
    timer.start()
    yield
    beat()
    timer.stop()


def frame(action):
    """The seconds that `action` and the redraw after it take."""
    started = time.perf_counter()
    action()
    for _ in range(3):  # fetch the crops, update the scenes, paint
        QApplication.processEvents()
    return time.perf_counter() - started


def drag(window, steps):
    """The seconds of each frame of a drag around the middle of the first pane."""
    viewport = window.grid.panes[0].canvas.viewport()
    turns = np.exp(1j * np.linspace(0, 6, steps)) * viewport.height() / 4
    spots = [viewport.rect().center() + QPoint(int(z.real), int(z.imag)) for z in turns]
    times = [frame(lambda: QTest.mousePress(viewport, LEFT, pos=spots[0]))]
    times += [frame(lambda spot=spot: QTest.mouseMove(viewport, spot)) for spot in spots]
    return [*times, frame(lambda: QTest.mouseRelease(viewport, LEFT, pos=spots[-1]))]


def responsiveness(options):
    """The window"""
    yield TARGET_HEADER
    yield from in_new_process(work_window, options)


def from_click_to_result(options):
    """Every model, through the window

    Seconds from a click on Segment until the result is drawn and the window is idle.
    """
    names = options.models or [name for name, model in MODELS.items() if not model.needs_strokes]
    yield "Image", *(MODELS[name].title for name in names)
    yield from in_new_process(work_models, names, options)


def work_models(names, options):
    warm_up()
    rows = []
    with new_window() as (window, folder):
        hub = window.hub

        def click():
            window.commands["Segment"].trigger()
            run_until(lambda: hub.tasks.idle)

        for side in 256, 1024, 4096:
            window.opener.open_path(write_image(folder, side_of(side, options)))
            run_until(lambda: hub.tasks.idle)
            rows.append([f"{side}×{side}"])
            for name in names:
                hub.session.models = {name}
                rows[-1].append(f"{frame(click):.2f}")
    return rows


def large_volume(options):
    """512³ voxels of 16 bits in the window, which is opened, segmented by Auto and exported"""
    yield TARGET_HEADER
    with TemporaryDirectory() as scratch:
        for name, blur in ("White noise", 0), ("Blurred and grainy", 0.7):
            path = write_volume(Path(scratch), side_of(512, options), blur)
            yield from in_new_process(work_volume, name, path)


def write_volume(folder, side, blur):
    wave, rng = np.sin(np.arange(side, dtype=np.float32) / 6), np.random.default_rng(0)
    planes = (
        2 * (each + wave * wave[:, None] > 0.3) + rng.standard_normal((side, side)) for each in wave
    )
    voxels = np.array([np.uint16(9000 + 1000 * gaussian_filter(each, blur)) for each in planes])
    tifffile.imwrite(folder / f"{blur}.tif", voxels, imagej=True, metadata={"axes": "ZYX"})
    return folder / f"{blur}.tif"


@contextmanager
def new_window():
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        application = start_application()
        application.setOrganizationName("peanoseg-benchmark")
        window = MainWindow()
        window.showNormal()
        window.resize(1440, 900)
        yield window, Path(scratch)
        window.hub.shut_down(10)


def work_volume(name, path):
    with new_window() as (window, _), watching(gaps := []):
        hub, session = window.hub, window.hub.session
        session.models = {"auto"}
        window.opener.open_path(path)
        run_until(lambda: hub.tasks.idle)
        window.commands["Segment"].trigger()
        run_until(lambda: hub.tasks.idle)
        window.commands["Export"].trigger()
        window.findChild(ExportDialog).go.click()
        run_until(lambda: hub.tasks.idle)
        rows = [
            reported(f"{name}: Auto", session.selected.seconds, " s"),
            at_most(
                16,
                f"{name}: peak memory",
                peak_bytes() / session.document.image.valid.size,
                " bytes a voxel",
            ),
            stall(f"{name}: longest stall", gaps),
        ]
        for session.display.section, axis in enumerate("ZYX"):
            frames = [frame(lambda: hub.step(1)) for _ in range(40)]
            rows.append(rate(f"{name}: {len(window.grid.panes)} panes, along {axis}", frames))
    return rows


def work_window(options):
    with new_window() as (window, scratch):
        launch = statistics.median(launch_seconds() for _ in range(1 if options.quick else 3))
        return [
            at_most(1.5, "Launch to a usable window", launch, " s"),
            *measure(window, scratch, options),
        ]


def stall(what, gaps):
    return at_most(100, what, 1e3 * max(gaps), " ms")


def rate(what, frames):
    return at_least(30, what, 1 / statistics.mean(frames), " frames/s")


def measure(window, folder, options):
    hub, session, commands = window.hub, window.hub.session, window.commands

    def finish():
        run_until(lambda: hub.tasks.idle)
        if window.notice.isVisible():
            raise RuntimeError(window.notice.message.text())

    def open_image(side):
        session.paintings.clear()
        window.opener.open_path(write_image(folder, side_of(side, options)))

    with watching(gaps := []):
        hub.kernels.prepare()
        run_until(lambda: not hub.kernels.preparing)
    yield stall("Longest stall while the kernels get ready", gaps)

    open_image(8000)
    session.models = {"auto", "hemc"}
    session.display.views ^= {"auxiliary", "overlay", "weakening"}
    with watching(gaps := []):
        finish()
        commands["Segment"].trigger()
        finish()
    yield stall("64 Mpixels: longest stall, opening and segmenting", gaps)

    panes = f"64 Mpixels, {len(window.grid.panes)} panes"
    zooms = [frame(commands[f"Zoom {way}"].trigger) for way in ["In"] * 12 + ["Out"] * 11]
    yield rate(f"{panes}: zoom", zooms)
    yield rate(f"{panes}: pan", drag(window, 60))

    with watching(gaps := []):
        commands["Export"].trigger()
        window.findChild(ExportDialog).go.click()
        finish()
    yield stall("64 Mpixels: longest stall, exporting", gaps)

    commands["Segment"].trigger()
    deadline = time.perf_counter() + 1
    run_until(lambda: time.perf_counter() > deadline)
    answered, stopped = frame(window.status.cancel.click), frame(finish)
    yield at_most(300, "64 Mpixels: Cancel is answered", 1e3 * answered, " ms")
    yield reported("64 Mpixels: its worker has stopped", 1e3 * (answered + stopped), " ms")

    open_image(4000)
    finish()
    commands["Brush"].trigger()
    session.brush.width = 40
    frames = drag(window, 100)
    yield rate("16 Mpixels: painting", frames)
    yield stall("16 Mpixels: slowest frame of a stroke", frames)

    open_image(1000)
    finish()
    session.brush.live, waits, scale = True, [], side_of(1000, options) / 1000
    for label, x, y in [(0, 190, 60), (1, 60, 60), (0, 440, 60), (1, 310, 310), (0, 60, 190)]:
        session.painting.draw(
            (scale * (x - 15), scale * y), (scale * (x + 15), scale * y), 7, label, session.pointed
        )
        session.painting.lift()
        waits.append(frame(lambda: (hub.strokes_changed(), finish())))
    yield at_most(1, "1 Mpixel: live update of Auto", statistics.median(waits[1:]), " s")
