"""A real window, a user who works it, and small images whose classes are known."""

import os
import threading

import numpy as np
import pytest
from grain_images import write_grains
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QMessageBox

from peanoseg.app.state.saving import work_of
from peanoseg.app.window.drawing.qimages import from_qt
from peanoseg.app.window.main_window import MainWindow

os.environ["QT_QPA_PLATFORM"] = "offscreen"

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works the window with the mouse and the keys, and reads what it shows."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = MainWindow()
        self.session = self.window.hub.session
        self.window.showNormal()
        self.window.resize(1280, 720)
        self.activate()

    def activate(self):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    def wait(self):
        """Until all background work has ended, and been drawn."""
        self.qtbot.waitUntil(lambda: self.window.hub.tasks.idle, timeout=120_000)
        self.qtbot.wait(1)

    def menu(self, name):
        action = self.window.commands[name]
        assert action.isEnabled(), name
        action.trigger()
        self.wait()

    def click(self, widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))

    def press(self, keys):
        self.activate()
        QTest.keySequence(QApplication.focusWidget() or self.window, keys)
        self.wait()

    def dialogs(self, kind=QDialog):
        return [dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()]

    def dialog(self, kind=QDialog):
        (dialog,) = self.dialogs(kind)
        return dialog

    def choose_file(self, path):
        dialog = self.dialog(QFileDialog)
        # Qt would show a warning, and wait for ever.
        assert dialog.acceptMode() == dialog.AcceptMode.AcceptSave or os.path.lexists(path)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.wait()

    def answer(self, text):
        (button,) = (b for b in self.dialog(QMessageBox).buttons() if text in b.text())
        self.click(button)
        self.wait()

    def open(self, path, truth=None):
        self.menu("Open")
        self.choose_file(path)
        if truth:
            self.menu("Load Truth")
            self.choose_file(truth)

    def tick(self, *models):
        for name, box in self.window.sidebar.models.boxes.items():
            if box.isChecked() != (name in models):
                self.click(box)

    def segment(self, *models):
        if models:
            self.tick(*models)
        self.click(self.window.sidebar.segment)
        self.wait()

    @property
    def titles(self):
        return [pane.content.title for pane in self.window.grid.panes]

    @property
    def notice(self):
        return self.window.notice.message.text() if self.window.notice.isVisible() else ""

    def pane(self, title):
        return self.window.grid.panes[self.titles.index(title)]

    def spot(self, row, column, section=0):
        """Where the middle of a pixel is in every pane; in a volume, of XY, XZ or YZ."""
        x, y = self.session.sections.all()[section].camera.to_pane((column + 0.5, row + 0.5))
        return QPoint(int(x), int(y))

    def seen(self, title):
        """What is on the screen in a pane, as RGB."""
        pixels, _ = from_qt(self.pane(title).canvas.grab().toImage())
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels

    def colour_at(self, title, *place):
        self.session.display.pointer = None
        spot = self.spot(*place)
        return "#" + bytes(self.seen(title)[spot.y(), spot.x()]).hex()

    def drag(self, *pixels, button=LEFT, title="Image"):
        viewport = self.pane(title).canvas.viewport()
        spots = [self.spot(*pixel) for pixel in pixels]
        QTest.mousePress(viewport, button, pos=spots[0])
        for spot in spots[1:]:
            QTest.mouseMove(viewport, spot)
        QTest.mouseRelease(viewport, button, pos=spots[-1])
        self.wait()

    def click_on(self, *place, title="Image"):
        QTest.mouseClick(self.pane(title).canvas.viewport(), LEFT, pos=self.spot(*place))
        self.wait()

    def turn_wheel(self, spot, notches, keys=Qt.KeyboardModifier.NoModifier):
        """Away from the user for `notches` above 0, which zooms in, or goes to earlier planes."""
        at, turn = QPointF(spot), QPoint(0, 120 * notches)
        no_button, no_phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(at, at, QPoint(), turn, no_button, keys, no_phase, False)
        QApplication.sendEvent(self.pane("Image").canvas.viewport(), event)
        self.wait()

    def paint_reversed(self):
        """Class 0 on the bright disc and class 1 around it: the reverse of the natural order."""
        self.press("0")
        self.drag((20, 32), (20, 48))
        self.press("1")
        self.drag((42, 4), (42, 60))

    def confirm(self):
        """Click the button that carries out the open dialog."""
        self.click(self.dialog().go)
        self.wait()

    def export(self):
        self.menu("Export")
        self.confirm()

    def leave(self):
        for dialog in self.dialogs():
            dialog.done(0)
        self.session.saved.work = work_of(self.session)
        self.window.close()
        assert self.window.hub.shut_down(60)
        self.window.deleteLater()
        self.qtbot.wait(1)


@pytest.fixture
def new_user(qtbot, tmp_path, monkeypatch):
    """Starts windows that share settings of their own. Fails if a thread outlives them."""
    QApplication.setOrganizationName("peanoseg")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / ".qt"))
    monkeypatch.chdir(tmp_path)
    users = []

    def start():
        users.append(User(qtbot))
        return users[-1]

    yield start
    for user in users:
        user.leave()
    QApplication.clipboard().clear()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("peanoseg")]


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def truth():
    """48 × 64, with a bright disc off the centre."""
    rows, columns = np.mgrid[:48, :64]
    return (np.hypot(rows - 20, columns - 40) < 15).astype(np.uint8)


@pytest.fixture
def noisy(truth):
    """Makes grey pixels of the truth's classes."""

    def make(seed=0, classes=truth):
        values = np.random.default_rng(seed).normal(100 + 40.0 * classes, 20)
        return values.clip(0, 255).astype(np.uint8)

    return make


@pytest.fixture
def files(tmp_path, truth, noisy):
    """An image and its truth, in a folder with an awkward name."""
    folder = tmp_path / "é和 & <b>"
    folder.mkdir()
    Image.fromarray(noisy()).save(folder / "disc.png")
    Image.fromarray(truth * 255).save(folder / "truth.png")
    return folder / "disc.png", folder / "truth.png"


@pytest.fixture
def grains(user, tmp_path):
    """The user, with Auto's result for the drawn grains in "grains.tif", of 0.5 µm pixels."""
    write_grains(tmp_path / "grains.tif")
    user.open(tmp_path / "grains.tif")
    user.segment("auto")
    return user


@pytest.fixture
def opened(user, files):
    """The user, with that image and its truth open."""
    user.open(*files)
    return user
