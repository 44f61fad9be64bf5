"""Brushes, undo, live update, and never losing strokes."""

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from peanoseg.app.state.camera import Camera
from peanoseg.app.state.cross_sections import CrossSection
from peanoseg.app.state.painting import Painting, strokes_of
from peanoseg.app.state.saving import is_unsaved
from peanoseg.core.internal import CLASS_COLOURS, IGNORED


def test_the_brush_marks_the_pixel_under_it(user, tmp_path):
    np.save(tmp_path / "small.npy", np.random.default_rng(0).random((30, 50)))
    user.open(tmp_path / "small.npy")
    user.press("B")
    user.window.sidebar.paint.brush_width.setValue(1)
    user.drag((0, 49))
    assert np.argwhere(user.session.painting.marks == 0).tolist() == [[0, 49]]
    assert user.colour_at("Image", 0, 49) == CLASS_COLOURS[0]


def test_brush_eraser_undo_and_redo(opened):
    marks = opened.session.painting.marks
    opened.press("1")
    opened.press("]")
    assert opened.window.sidebar.paint.brush_width.value() == 8
    opened.drag((10, 10), (10, 30), (30, 30))
    assert (marks[6:15, 10:31] == 1).all()
    assert marks[20, 20] == 255
    painted = marks.copy()
    opened.press("E")
    opened.drag((10, 20))
    assert marks[10, 20] == 255
    opened.press("Ctrl+Z")
    assert (marks == painted).all()
    opened.menu("Clear Strokes")
    assert (marks == 255).all()
    opened.press("Ctrl+Z")
    opened.press("Ctrl+Z")
    assert (marks == 255).all()
    opened.press("Ctrl+Shift+Z")
    assert (marks == painted).all()


def test_the_right_button_pans_while_painting(opened):
    opened.press("B")
    opened.drag((10, 10), (10, 20), button=Qt.MouseButton.RightButton)
    assert opened.session.painting.empty
    assert opened.session.camera.centre[0] == pytest.approx(22, abs=0.2)


def test_painting_by_keyboard(opened):
    opened.press("B")
    opened.pane("Image").canvas.setFocus()
    opened.press("Shift+Right")
    assert opened.session.painting.marks[24, 33] == 0
    assert len(opened.session.painting.history) == 1


def test_strokes_decide_the_classes_and_ignored_pixels_get_none(opened, truth):
    opened.paint_reversed()
    opened.press("I")
    opened.drag((5, 5))
    opened.segment("auto")
    labels = opened.session.selected.result.labels
    assert ((labels == 255) == (opened.session.painting.marks == IGNORED)).all()
    assert labels[5, 5] == 255
    assert (labels == 1 - truth).mean() > 0.9
    assert opened.colour_at("Truth", 12, 44) == CLASS_COLOURS[0]


def test_a_result_is_marked_until_the_strokes_match_again(opened):
    opened.segment("hmc")
    opened.press("B")
    opened.drag((40, 10))
    assert opened.pane("HMC").content.stale
    opened.press("Ctrl+Z")
    assert not opened.pane("HMC").content.stale


def test_live_update(opened, truth):
    opened.press("B")
    opened.click(opened.window.sidebar.paint.live)
    opened.paint_reversed()
    assert not opened.pane("Auto").content.stale
    assert (opened.session.selected.result.labels == 1 - truth).mean() > 0.9
    opened.drag((20, 40))
    assert opened.session.selected.result.labels[20, 40] == 1


def test_strokes_beyond_k_are_explained(opened):
    opened.window.sidebar.classes.setValue(3)
    opened.press("2")
    opened.drag((5, 5))
    opened.window.sidebar.classes.setValue(2)
    opened.segment("hmc")
    assert "strokes use 3 classes" in opened.notice


def test_strokes_names_and_colours_survive_saving(opened, new_user, files, tmp_path):
    paint = opened.window.sidebar.paint
    opened.window.sidebar.classes.setValue(3)
    opened.press("2")
    opened.drag((5, 5), (9, 30))
    paint.classes.editItem(paint.classes.item(2))
    QTest.keyClicks(QApplication.focusWidget(), "<b>pore\r")
    opened.wait()
    opened.click(paint.colour)
    opened.dialog().setCurrentColor(QColor("#123456"))
    opened.dialog().accept()
    opened.menu("Save Strokes")
    opened.choose_file(tmp_path / "strokes")
    assert not is_unsaved(opened.session)

    other = new_user()
    other.open(files[0])
    other.menu("Load Strokes")
    other.choose_file(tmp_path / "strokes.png")
    assert (other.session.painting.marks == opened.session.painting.marks).all()
    assert other.window.sidebar.paint.classes.item(2).text() == "<b>pore"
    assert other.colour_at("Image", 5, 5) == "#123456"


@pytest.mark.parametrize(
    ("command", "went_on"),
    [
        ("Quit", lambda user: not user.window.isVisible()),
        ("Fish: white noise", lambda user: user.session.painting.empty),
        ("Load Strokes", lambda user: user.dialogs(QFileDialog)),
    ],
    ids=["quit", "open", "load"],
)
def test_unsaved_strokes_are_asked_about(opened, command, went_on):
    opened.paint_reversed()
    opened.menu(command)
    opened.answer("Cancel")
    assert not went_on(opened)
    assert is_unsaved(opened.session)
    opened.menu(command)
    opened.answer("Discard")
    assert went_on(opened)


def test_each_plane_has_its_own_strokes(user, tmp_path, noisy):
    tifffile.imwrite(tmp_path / "z.tif", np.array([noisy(0), noisy(1)]), photometric="minisblack")
    user.open(tmp_path / "z.tif")
    user.paint_reversed()
    user.window.sidebar.image.slice.setValue(1)
    user.wait()
    assert user.session.painting.empty
    user.menu("Quit")
    assert user.dialogs(QMessageBox)
    assert user.window.isVisible()


@pytest.mark.parametrize("seed", range(5))
def test_history_always_replays_to_the_marks(seed):
    random, painting = np.random.default_rng(seed), Painting((17, 23))
    for action in random.integers(4, size=60):
        if action < 2:
            mark, width = random.choice([0, 1, IGNORED, 255]), random.integers(1, 12)
            for start, end in random.uniform(-30, 50, (3, 2, 2)):
                painting.draw(
                    tuple(start),
                    tuple(end),
                    width,
                    mark,
                    CrossSection(Camera((17, 23)), (0, 1), ()),
                )
        (painting.lift, painting.lift, painting.undo, painting.redo)[action]()
        assert (strokes_of(painting.history, painting.shape).marks == painting.marks).all()
        assert painting.empty == (painting.marks == 255).all()


def test_shortcuts_work_from_a_number_field(opened):
    opened.press("B")
    opened.paint_reversed()
    opened.window.sidebar.paint.brush_width.setFocus()
    opened.press("Ctrl+Z")
    assert not (opened.session.painting.marks == 1).any()
