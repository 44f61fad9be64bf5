"""Saving the work, coming back to it, and getting it back after a kill."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from grain_images import GRAINS, PLAIN, grain_pixels, write_grains
from PIL import Image
from PySide6.QtWidgets import QMessageBox, QSpinBox

from peanoseg.app.cli import main
from peanoseg.app.state.run_status import named_runs, note_on, stale_reason
from peanoseg.app.state.saving import is_unsaved, work_of
from peanoseg.app.window.widgets.locations import recovery_folder
from peanoseg.core import Region, Steps

STORED = Path(__file__).with_name("project-format-1.zip")

# Paints one stroke, says when its copy is on the disk, and then waits to be killed.
PAINT = """
import sys
from pathlib import Path
from PySide6.QtCore import QPoint, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from peanoseg.app.window.launching import start_application
from peanoseg.app.window.main_window import MainWindow

QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(Path.cwd() / ".qt"))
application, window = start_application(), MainWindow()
window.show()
window.opener.open_path(Path("grains.tif"))

def act():
    if window.recovery.path.exists():
        print(int((window.hub.session.painting.marks == 0).sum()), flush=True)
        timer.stop()
    elif window.grid.panes and window.hub.session.painting.empty:
        window.commands["Brush"].trigger()
        QTest.mouseClick(window.grid.panes[0].canvas.viewport(), Qt.MouseButton.LeftButton)

timer = QTimer(interval=50, timeout=act)
timer.start()
application.exec()
"""


def work_on(user):
    """A region, a kept run, and then strokes, a run, a touch-up, a step and a pixel size."""
    user.menu("Ellipse")
    user.drag((0, 0), (95, 127))
    user.segment("hemc")
    user.menu("Keep These Results")
    for label, row in (("0", 47), ("1", 25)):
        user.press(label)
        user.drag((row, 20), (row, 50))
    user.window.sidebar.paint.classes.item(1).setText("=grain")
    user.segment("auto")
    user.press("D")
    user.click_on(*PLAIN, title="Auto")
    user.window.sidebar.count.smallest.setValue(60)
    user.window.opener.set_size("3 nm")
    user.wait()


def save(user, path):
    user.press("Ctrl+S")
    user.choose_file(path)
    assert not is_unsaved(user.session)


def test_save_quit_reopen_and_export_the_same_labels(grains, new_user, tmp_path):
    work_on(grains)
    grains.export()
    before = tifffile.imread("grains.labels.tif")
    Path("grains.labels.tif").unlink()
    grains.menu("Quit")
    grains.answer("Save")
    grains.choose_file(tmp_path / "work")
    assert not grains.window.isVisible()

    later = new_user()
    assert later.session.models == {"auto"}
    later.click(later.window.welcome.recent[0])
    later.wait()
    old, new = grains.session, later.session
    assert (is_unsaved(new), new.saved.project_path, later.titles) == (
        False,
        tmp_path / "work.peanoseg",
        grains.titles,
    )
    assert (new.legend, new.settings, new.steps.now) == (old.legend, old.settings, old.steps.now)
    assert [(run.kept, note_on(new, run)) for run in new.runs] == [
        (run.kept, note_on(old, run)) for run in old.runs
    ]
    assert (new.document.size_text, new.document.region) == ("3 nm", old.document.region)
    np.testing.assert_array_equal(new.painting.marks, old.painting.marks)
    later.export()
    later.answer("Replace")
    np.testing.assert_array_equal(tifffile.imread("grains.labels.tif"), before)
    later.press("D")
    later.click_on(25, 25)
    assert is_unsaved(new)
    later.press("Ctrl+S")
    assert not is_unsaved(new)
    assert not later.dialogs()


def test_the_sidebar_shows_a_projects_numbers(grains, new_user, tmp_path):
    numbers = {"regimes": 3, "scans": 2, "max_iterations": 7, "seed": 5}
    for name, value in numbers.items():
        grains.window.findChild(QSpinBox, name).setValue(value)
    grains.segment("shmc")
    save(grains, tmp_path / "work.peanoseg")
    later = new_user()
    later.open(tmp_path / "work.peanoseg")
    assert {name: later.window.findChild(QSpinBox, name).value() for name in numbers} == numbers


def test_a_kill_loses_no_stroke(new_user, tmp_path):
    write_grains(tmp_path / "grains.tif")
    with subprocess.Popen(
        [sys.executable, "-c", PAINT], stdout=subprocess.PIPE, env=os.environ
    ) as other:
        try:
            painted = int(other.stdout.readline())
            user = new_user()
            user.window.recovery.offer()
            assert not user.dialogs()  # that window is still open
        finally:
            other.kill()
    user.window.recovery.offer()
    user.answer("Recover")
    assert np.count_nonzero(user.session.painting.marks == 0) == painted > 0
    user.menu("Quit")
    user.answer("Discard")
    assert not list(recovery_folder().iterdir())


def test_a_project_moves_with_its_image_and_asks_if_they_part(grains, new_user, tmp_path):
    save(grains, tmp_path / "work.peanoseg")
    (moved := tmp_path / "é和").mkdir()
    for name in ("work.peanoseg", "grains.tif"):
        (tmp_path / name).rename(moved / name)
    user = new_user()
    user.open(moved / "work.peanoseg")
    assert user.session.document.image.path == moved / "grains.tif"

    (moved / "grains.tif").rename(tmp_path / "renamed.tif")
    write_grains(tmp_path / "other.tif", 1)
    user.open(moved / "work.peanoseg")
    assert "no longer there" in user.dialog(QMessageBox).text()
    user.answer("Find")
    user.choose_file(tmp_path / "other.tif")
    assert "not the one" in user.dialog(QMessageBox).text()
    user.answer("Find")
    user.choose_file(tmp_path / "renamed.tif")
    assert (user.session.document.title, is_unsaved(user.session)) == ("renamed.tif", True)


def test_an_image_that_was_overwritten_while_it_was_open_is_asked_about(grains, new_user, tmp_path):
    write_grains(tmp_path / "grains.tif", grains=~GRAINS)
    save(grains, tmp_path / "work.peanoseg")
    user = new_user()
    user.open(tmp_path / "work.peanoseg")
    user.answer("Anyway")
    assert "not those that it had" in user.notice


def test_quitting_asks_about_kept_runs(grains):
    grains.menu("Keep These Results")
    grains.menu("Quit")
    grains.answer("Cancel")
    assert grains.window.isVisible()


def test_strokes_are_not_put_on_an_image_of_another_size(grains, new_user, tmp_path):
    work_on(grains)
    save(grains, tmp_path / "work.peanoseg")
    write_grains(tmp_path / "grains.tif", grains=GRAINS[:, 1:])
    user = new_user()
    user.open(tmp_path / "work.peanoseg")
    user.answer("Anyway")
    assert "shape (96, 128)" in user.notice
    assert user.session.document is None


def test_an_image_without_a_file_and_a_mask_and_a_run_of_another_image(grains, new_user, tmp_path):
    grains.menu("Keep These Results")
    grains.menu("Sample a Set")
    grains.confirm()
    document = grains.session.document
    Image.fromarray(np.tri(*document.shape, dtype=bool)).save("mask.png")
    grains.menu("Load Mask")
    grains.choose_file(tmp_path / "mask.png")
    save(grains, tmp_path / "work.peanoseg")
    user = new_user()
    user.open(tmp_path / "work.peanoseg")
    np.testing.assert_array_equal(user.session.document.image.pixels, document.image.pixels)
    np.testing.assert_array_equal(user.session.document.truth, document.truth)
    np.testing.assert_array_equal(user.session.document.mask, np.tri(*document.shape))
    assert list(named_runs(user.session)) == ["Auto of grains.tif"]


@pytest.mark.parametrize("apart", [False, True])
def test_strokes_on_every_plane_come_back(user, new_user, tmp_path, apart):
    tifffile.imwrite(
        "z.tif",
        np.array([grain_pixels(z) for z in range(6)]),
        imagej=True,
        metadata={"axes": "ZYX"},
    )
    user.open(tmp_path / "z.tif")
    if apart:
        user.click(user.window.sidebar.image.volume)
        user.wait()
    for label, row in (("0", 47), ("1", 25)):
        user.menu("Next Plane")
        user.press(label)
        user.drag((row, 20), (row, 50))
    user.segment("auto")
    save(user, tmp_path / "work.peanoseg")
    later = new_user()
    later.open(tmp_path / "work.peanoseg")
    assert (later.session.plane, len(later.session.strokes)) == (5, 1 + apart)
    for part in later.session.strokes:
        np.testing.assert_array_equal(
            later.session.paintings[part].marks, user.session.paintings[part].marks
        )
    np.testing.assert_array_equal(
        later.session.selected.result.labels, user.session.selected.result.labels
    )
    assert not stale_reason(later.session, later.session.selected)


def test_the_command_runs_a_projects_model_and_steps_on_a_folder(grains, tmp_path):
    work_on(grains)
    save(grains, tmp_path / "work.peanoseg")
    write_grains(tmp_path / "more" / "a.tif", 1)
    options = ["--project", "work.peanoseg", "--region", "none", "--count"]
    assert main(["segment", "more", "-o", "out", *options]) == 0
    report = json.loads(Path("out/a.report.json").read_bytes())
    assert (report["objects"]["count"], report["classes"][1]["name"]) == (5, "=grain")
    assert report["input"]["pixel_size"]["unit"] == "nm"


@pytest.mark.parametrize(
    ("member", "change", "reason"),
    [
        ("project.json", lambda old: old.replace(b'"version": 1', b'"version": 99'), "newer"),
        ("project.json", lambda old: old.replace(b'"image": 0', b'"image": 7'), "damaged"),
        ("project.json", lambda old: old[:99], "damaged"),
        ("models/0.json", lambda old: old.replace(b'"seed": 0', b'"seed": 1'), "checksum"),
        ("arrays/0.npy", lambda old: old.replace(b"'<i8'", b"'|O8'"), "allow_pickle"),
    ],
)
def test_a_damaged_project_is_refused_and_costs_nothing(grains, tmp_path, member, change, reason):
    grains.press("B")
    grains.drag((47, 20), (47, 50))
    save(grains, tmp_path / "work.peanoseg")
    with zipfile.ZipFile("work.peanoseg") as good, zipfile.ZipFile("bad.peanoseg", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, change(good.read(name)) if name == member else good.read(name))
    work = work_of(grains.session)
    grains.open(tmp_path / "bad.peanoseg")
    assert reason in grains.notice
    assert work_of(grains.session) == work


def test_format_1_opens_whole(user, tmp_path):
    with zipfile.ZipFile(STORED) as archive:
        archive.extractall(tmp_path)
    user.open(tmp_path / "work.peanoseg")
    session, expected = user.session, np.load("expected.npz")
    assert (session.steps.now, session.legend.filled(2).names) == (
        Steps(smallest=60),
        ("Class 0", "=grain"),
    )
    assert session.document.region == Region.parse("ellipse 0,0 127,95")
    np.testing.assert_array_equal(session.painting.marks, expected["strokes"])
    np.testing.assert_array_equal(session.retouching.marks, expected["touch_ups"])
    for run, labels in zip(session.runs, expected["labels"], strict=True):
        assert np.mean(run.result.labels == labels) > 0.998
