"""Volumes and stacks, from opening to export."""

import json

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from peanoseg.app.cli import main
from peanoseg.core import read_scribbles, read_volume
from peanoseg.core.internal import CLASS_COLOURS

XY, XZ, YZ = range(3)
Z, Y, X = np.ogrid[:20, :40, :56]
BALL = (np.sqrt((2 * Z - 18) ** 2 + (Y - 18) ** 2 + (X - 34) ** 2) < 14).astype(np.uint8)


@pytest.fixture
def scan(tmp_path, noisy):
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 5}
    path = tmp_path / "ball.tif"
    tifffile.imwrite(path, noisy(0, BALL), imagej=True, resolution=(0.4, 0.4), metadata=metadata)
    return path


def test_from_opening_through_painting_in_two_views_to_export(user, scan, tmp_path):
    user.open(scan)
    assert user.session.sections.position == (10, 20, 28)
    user.press("0")
    user.drag((14, 30, XY), (22, 38, XY))
    user.drag((7, 30, XZ), (11, 38, XZ))
    user.press("1")
    user.drag((4, 4, XY), (34, 8, XY))
    user.drag((2, 6, XZ), (17, 8, XZ))
    marks = user.session.painting.marks
    assert (marks[10, 14, 30], marks[7, 20, 30], marks[17, 20, 8]) == (0, 0, 1)
    user.segment("auto")
    assert np.mean(user.session.selected.result.labels == BALL) < 0.02  # numbered as painted

    user.menu("Save Strokes")
    user.choose_file(tmp_path / "ball.strokes.tif")
    np.testing.assert_array_equal(read_scribbles(tmp_path / "ball.strokes.tif").marks, marks)
    user.export()
    exported = read_volume(tmp_path / "ball.labels.tif")
    assert (exported.spacing, exported.unit) == ((5, 2.5, 2.5), "µm")
    labels = tifffile.imread(tmp_path / "ball.labels.tif")
    np.testing.assert_array_equal(labels, user.session.selected.result.labels)
    report = json.loads((tmp_path / "ball.report.json").read_bytes())
    assert report["classes"][0]["volume"] == pytest.approx(BALL.sum() * 31.25, rel=0.1)

    user.menu("Copy as Command")
    assert main(QApplication.clipboard().text().split()[1:]) == 0
    np.testing.assert_array_equal(tifffile.imread("results/ball.labels.tif"), labels)
    user.menu("Copy as Python")
    exec(QApplication.clipboard().text(), names := {})
    np.testing.assert_array_equal(names["result"].labels, labels)


def test_three_views_in_true_proportions_follow_one_crosshair(user, scan):
    user.open(scan)
    user.segment("hmc")
    user.drag((15, 32, XY))
    assert user.session.sections.position == (10, 15, 32)
    for section, inside, outside in (
        (XY, (21, 37), (4, 4)),
        (XZ, (8, 37), (8, 4)),
        (YZ, (21, 8), (37, 8)),
    ):
        assert user.colour_at("HMC", *inside, section) == CLASS_COLOURS[1]
        assert user.colour_at("HMC", *outside, section) == CLASS_COLOURS[0]
    across = user.spot(0, 38, XZ).x() - user.spot(0, 0, XZ).x()
    assert user.spot(19, 0, XZ).y() - user.spot(0, 0, XZ).y() == pytest.approx(across, abs=2)
    user.drag((30, 3, YZ))
    assert user.session.sections.position == (3, 30, 32)
    assert user.window.sidebar.image.slice.value() == 3


def test_stepping_never_makes_a_result_out_of_date(user, scan):
    user.open(scan)
    user.segment("hmc")
    result, sections = user.session.selected.result, user.session.sections
    user.turn_wheel(user.spot(5, 5, XZ), -2)
    user.turn_wheel(user.spot(5, 5, XY), 8)
    user.press("PgUp")
    assert sections.position == (1, 22, 28)
    assert user.colour_at("HMC", 15, 34) == CLASS_COLOURS[0]
    user.window.sidebar.image.slice.setValue(9)
    user.wait()
    assert user.colour_at("HMC", 15, 34) == CLASS_COLOURS[1]
    user.turn_wheel(user.spot(5, 5), 1, Qt.KeyboardModifier.ControlModifier)
    assert (sections.position[0], user.session.camera.pose is None) == (9, False)
    assert user.session.selected.result is result
    assert user.pane("HMC").content.layer.colour_map.shares[1] == f"{result.labels.mean():.1%}"
    user.menu("Compare")
    for index in range(user.window.panel.tabs.count()):
        user.window.panel.tabs.setCurrentIndex(index)
        user.wait()
    curve = user.window.panel.pages["By Depth"].plot.listDataItems()[1]
    assert curve.yData == pytest.approx(100 * result.labels.mean(axis=(1, 2)))
    assert "Volume (µm³)" in user.window.panel.pages["Classes"].toPlainText()


def test_strokes_on_any_page_train_one_model_that_follows(user, tmp_path, noisy, truth):
    tifffile.imwrite(tmp_path / "pages.tif", [noisy(seed) for seed in range(5)], metadata=None)
    user.open(tmp_path / "pages.tif")
    box = user.window.sidebar.image
    user.press("0")
    user.drag((20, 34), (20, 46))
    box.slice.setValue(2)
    user.wait()
    user.press("1")
    user.drag((40, 4), (10, 8))
    box.slice.setValue(1)
    user.wait()
    user.segment("hmc")
    model = user.session.selected.result.model
    for page in (1, 4, 0):
        box.slice.setValue(page)
        user.wait()
        run = user.session.selected
        assert (run.document.part, run.result.model) == (page, model)
        assert np.mean(run.result.labels == truth) < 0.1
        assert not user.pane("HMC").content.stale
    user.menu("Save Strokes")
    user.choose_file(tmp_path / "s.tif")
    user.click(box.volume)
    user.wait()
    assert user.session.document.shape == (5, 48, 64)
    assert user.session.painting.marks[2, 40, 4] == 1
    user.menu("Clear Strokes")
    user.menu("Load Strokes")
    user.choose_file(tmp_path / "s.tif")
    assert (user.session.painting.marks[0, 20, 40], user.session.painting.marks[2, 40, 4]) == (0, 1)


def test_time_has_a_slider_of_its_own(user, tmp_path, noisy):
    series = np.array([noisy(0, BALL), noisy(1, BALL[..., ::-1])])
    tifffile.imwrite(tmp_path / "a.tif", series, imagej=True, metadata={"axes": "TZYX"})
    user.open(tmp_path / "a.tif")
    user.segment("auto")
    user.window.sidebar.image.slice.setValue(8)
    user.press("Shift+PgDown")
    assert (user.window.sidebar.image.frame.value(), user.session.sections.position[0]) == (1, 8)
    assert np.mean(user.session.selected.result.labels != BALL[..., ::-1]) < 0.02
    user.export()
    assert tifffile.imread(tmp_path / "a.labels.tif").shape == series.shape


def test_a_volume_opens_where_there_is_something_to_see(user, tmp_path, noisy):
    pixels = noisy(0, BALL)
    pixels[6:] = 0
    tifffile.imwrite(tmp_path / "a.tif", pixels, imagej=True, metadata={"axes": "ZYX"})
    user.open(tmp_path / "a.tif")
    assert user.session.sections.position[0] == 5


def test_a_late_truth_and_a_late_size_reach_the_export(user, tmp_path, noisy, truth):
    tifffile.imwrite(tmp_path / "a.tif", [noisy(0), noisy(1)], metadata=None)
    tifffile.imwrite(tmp_path / "truth.tif", truth)
    user.open(tmp_path / "a.tif")
    user.tick("hmc")
    user.window.commands["Segment"].trigger()
    user.window.opener.set_size("3 um")
    user.wait()
    user.menu("Load Truth")
    user.choose_file(tmp_path / "truth.tif")
    user.export()
    report = json.loads((tmp_path / "a.report.json").read_bytes())
    assert report["truth"]["error_rate"] < 0.1
    assert sum(each["area"] for each in report["classes"]) == 9 * 2 * truth.size
