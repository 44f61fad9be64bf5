"""Redraw the guide's pictures from the bundled samples: python docs/screenshots.py [FOLDER]."""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from peanoseg.app.state.document import from_set
from peanoseg.app.window.drawing.qimages import from_qt
from peanoseg.app.window.main_window import MainWindow
from peanoseg.resources import SAMPLES

# On the shell sample: the class, then x and y of each end.
STROKES = [
    *[(0, 10, 8, 70, 8), (0, 176, 10, 230, 30), (0, 8, 176, 8, 230), (0, 228, 176, 228, 230)],
    *[(1, 80, 31, 120, 30), (1, 180, 91, 180, 120), (1, 26, 176, 55, 205), (1, 133, 180, 133, 209)],
]


def settle(window):
    window.hub.update()
    while not window.hub.tasks.idle:
        QApplication.processEvents()
        time.sleep(0.02)  # Unlike `qWait`, this leaves the interpreter to the workers.
    QTest.qWait(50)


def do(window, *commands):
    for name in commands:
        window.commands[name].trigger()
        settle(window)


def show_page(window, title):
    window.panel.tabs.setCurrentWidget(window.panel.pages[title])
    settle(window)


def scenes(window):
    """Works through the guide, and yields the name and the widget of each picture."""
    session = window.hub.session
    do(window, SAMPLES["fish"].title, "Segment")
    yield "window", window

    do(window, "Export")
    dialog = window.findChild(QDialog)
    dialog.folder.text.setText("results")
    yield "guide-export", dialog
    dialog.reject()

    session.models = {"auto", "hemc"}
    do(window, SAMPLES["rock"].title, "Remove Truth", "Segment", "U map")
    yield "guide-volume", window
    session.models = {"auto"}
    do(window, "Segment", "Count Objects")
    window.sidebar.count.heading.setChecked(True)
    table = window.panel.objects.table
    table.sortByColumn(4, Qt.SortOrder.DescendingOrder)
    table.selectRow(1)
    settle(window)
    yield "guide-count", window
    window.sidebar.count.heading.setChecked(False)
    show_page(window, "Classes")
    do(window, "Objects", "U map", "Compare")

    session.models = {"auto", "hmc", "kmeans"}
    do(window, SAMPLES["sunset"].title, "Segment", "U map", "Errors", "Compare")
    show_page(window, "Histogram")
    yield "guide-compare", window

    session.models = {"hmc", "shmc", "hemc"}
    window.opener.open("Sampling", lambda: from_set("B.1", 0))
    settle(window)
    do(window, "Segment", "Errors", "U map", "Weakening")
    show_page(window, "Scan")
    yield "guide-experiment", window

    session.models = {"auto"}
    do(window, "Compare", "U map", "Weakening", "Dark", SAMPLES["shell"].title)
    for label, *ends in STROKES:
        session.painting.draw(ends[:2], ends[2:], 3, label, session.pointed)
        session.painting.lift()
    do(window, "Remove Truth", "Brush", "Live Update")
    yield "guide-paint", window


def save(widget, path):
    """With 256 colours, which keeps the files small."""
    picture = Image.fromarray(from_qt(widget.grab().toImage())[0]).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


def main(folder):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QApplication([])
    application.setStyle("Fusion")
    with TemporaryDirectory() as scratch:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        window = MainWindow()
        window.showNormal()
        window.resize(1280, 720)
        window.hub.kernels.prepare()
        for name, widget in scenes(window):
            save(widget, folder / f"{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("images"))
