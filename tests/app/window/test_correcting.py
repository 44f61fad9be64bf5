"""Touch-ups, steps, regions and the table of objects."""

import csv
import shlex

import numpy as np
import pytest
import tifffile
from grain_images import HOLED, OTHER, PAIR, PLAIN, SPECK, disc, grain_pixels, write_grains
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from peanoseg.app.cli import main
from peanoseg.app.state.edits import Edits
from peanoseg.app.state.run_status import is_renumbered
from peanoseg.core import Steps
from peanoseg.core.internal import CLASS_COLOURS
from peanoseg.resources import SAMPLES

LEFT = Qt.MouseButton.LeftButton
HOLE = (HOLED[0], HOLED[1] + 7)


def labels(user):
    return user.session.selected.result.labels


def correct(user):
    """Deletes the plain grain, fills the hole, and paints a line on the ground."""
    user.press("D")
    user.click_on(*PLAIN, title="Auto")
    user.press("F")
    user.press("1")
    user.click_on(*HOLE, title="Auto")
    user.press("T")
    user.drag((88, 60), (88, 80), title="Auto")
    assert [labels(user)[at] for at in (PLAIN, HOLE, (88, 70))] == [0, 1, 1]


def test_touch_ups_fit_nothing_outlast_a_new_run_and_reach_every_export(grains, tmp_path):
    model = grains.session.selected.result.model
    correct(grains)
    assert grains.session.selected.result.model is model
    assert grains.session.painting.empty
    assert not grains.pane("Auto").content.stale
    grains.segment("hmc")
    assert grains.colour_at("HMC", *PLAIN) == CLASS_COLOURS[0]
    grains.menu("Export")
    grains.click(grains.dialog().outputs.boxes["probabilities"])
    grains.confirm()
    written = tifffile.imread(tmp_path / "grains.labels.tif")
    assert written[88, 70] == 1
    assert not written[disc(PLAIN, 15)].any()
    assert tifffile.imread(tmp_path / "grains.probabilities.tif")[0][PLAIN] == 1


def test_undo_goes_back_through_strokes_touch_ups_and_steps_in_turn(grains):
    session, first = grains.session, labels(grains)
    grains.press("D")
    grains.click_on(*PLAIN)
    grains.window.sidebar.count.smallest.setValue(60)
    grains.press("B")
    grains.drag((88, 60), (88, 80))

    def after(keys):
        grains.press(keys)
        return labels(grains)[PLAIN], labels(grains)[SPECK], session.painting.empty

    assert [after("Ctrl+Z") for _ in range(3)] == [(0, 0, True), (0, 1, True), (1, 1, True)]
    np.testing.assert_array_equal(labels(grains), first)
    assert [after("Ctrl+Y") for _ in range(3)] == [(0, 1, True), (0, 0, True), (0, 0, False)]


def test_a_click_beside_an_object_does_not_delete_the_ground(grains):
    grains.press("D")
    grains.click_on(90, 5)
    assert "most of the image" in grains.notice
    assert grains.session.retouching.empty


def test_classes_merge_and_part_again(grains):
    grains.window.sidebar.classes.setValue(3)
    grains.segment("kmeans")
    menu = grains.window.sidebar.correct.merges
    for present in ([0, 1], [0, 1, 2]):
        menu.aboutToShow.emit()
        last = menu.actions()[-1]
        (last.menu().actions()[-1] if last.menu() else last).trigger()
        grains.wait()
        assert np.unique(labels(grains)).tolist() == present


def test_a_row_and_its_object_select_each_other(grains):
    grains.menu("Count Objects")
    page, objects = grains.window.panel.objects, grains.session.selected.objects
    assert (page.model.rowCount(), page.histogram.name) == (6, "diameter")
    assert grains.session.selected.result.steps.guessed
    assert grains.pane("Auto: Objects").content.note == objects.description
    header, column = page.table.horizontalHeader(), list(objects.table).index("area")
    QTest.mouseClick(
        header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(column) + 15, 8)
    )
    assert (page.histogram.name, page.model.headerData(column, header.orientation())) == (
        "area",
        "area (µm²)",
    )
    areas = [float(page.model.index(row, column).data()) for row in range(6)]
    assert areas == sorted(areas)
    QTest.mouseClick(page.table.viewport(), LEFT, pos=QPoint(5, 5))
    assert grains.session.display.selected_object == objects.labels[SPECK]
    grains.click_on(*HOLED)
    assert page.table.currentIndex().row() == 5

    grains.press("D")  # takes one object, and not the one that it touches
    grains.click_on(*PAIR)
    assert (page.model.rowCount(), labels(grains)[OTHER]) == (5, 1)
    grains.window.opener.set_size("1 mm")
    grains.wait()
    assert page.model.headerData(column, header.orientation()) == "area (mm²)"


@pytest.mark.parametrize(
    ("tool", "share"), [("Rectangle", 1), ("Ellipse", np.pi / 4), ("Polygon", 0.5)]
)
def test_the_work_is_limited_to_a_drawn_region(grains, tool, share):
    grains.menu(tool)
    if tool == "Polygon":
        grains.click_on(5, 5)
        grains.click_on(5, 105)
        grains.click_on(85, 5)
        QTest.mouseDClick(grains.pane("Image").canvas.viewport(), LEFT, pos=grains.spot(85, 5))
        grains.wait()
    else:
        grains.drag((5, 5), (40, 40), (85, 105))
    assert grains.pane("Auto").content.stale
    grains.segment()
    assert np.count_nonzero(labels(grains) != 255) == pytest.approx(share * 80 * 100, rel=0.04)
    grains.menu("Remove Region")
    assert grains.session.document.mask is None


def test_a_command_and_a_script_repeat_a_corrected_run(grains, tmp_path):
    grains.menu("Ellipse")
    grains.drag((0, 0), (95, 127))
    grains.segment()
    correct(grains)
    grains.window.sidebar.count.switches["clear_border"].setChecked(True)
    grains.menu("Copy as Command")
    grains.answer("Save")
    grains.choose_file(tmp_path / "grains.touch-ups.png")
    assert main([*shlex.split(QApplication.clipboard().text())[1:], "--tiff"]) == 0
    np.testing.assert_array_equal(tifffile.imread("results/grains.labels.tif"), labels(grains))
    grains.menu("Copy as Python")
    exec(QApplication.clipboard().text(), names := {})
    np.testing.assert_array_equal(names["result"].labels, labels(grains))


def test_a_batch_repeats_the_steps_but_not_the_touch_ups(grains, tmp_path):
    write_grains(tmp_path / "more.tif", 1)
    correct(grains)
    grains.window.sidebar.count.smallest.setValue(60)
    grains.menu("Count Objects")
    grains.menu("Batch")
    grains.confirm()
    with (tmp_path / "results/summary.csv").open(encoding="utf-8-sig") as summary:
        assert [row["objects"] for row in csv.DictReader(summary)] == ["5", "5"]


def test_each_plane_keeps_its_touch_ups_in_a_whole_export(user, tmp_path):
    tifffile.imwrite(
        "two.tif", np.array([grain_pixels(0), grain_pixels(1)]), photometric="minisblack"
    )
    user.open(tmp_path / "two.tif")
    user.segment("hmc")
    for place in (PLAIN, SPECK):
        user.press("D")
        user.click_on(*place)
        user.menu("Next Plane")
    user.menu("Previous Plane")
    assert (labels(user)[PLAIN], labels(user)[SPECK]) == (0, 1)
    user.export()
    written = tifffile.imread("two.labels.tif")
    assert (written[:, *PLAIN].tolist(), written[:, *SPECK].tolist()) == ([0, 1], [1, 0])


def test_steps_are_asked_about_before_another_image_drops_them(grains, new_user, tmp_path):
    section = grains.window.sidebar.count
    grains.click(section.heading)
    grains.click(section.switches["fill_holes"])
    grains.menu("Fish: white noise")
    grains.answer("Cancel")
    assert grains.session.document.title == "grains.tif"
    assert section.switches["fill_holes"].isChecked()

    grains.menu("Fish: white noise")
    grains.answer("Save Project")
    grains.choose_file(tmp_path / "work.peanoseg")
    assert grains.session.document.image.path == SAMPLES["fish"].image
    assert not section.switches["fill_holes"].isChecked()
    later = new_user()
    later.open(tmp_path / "work.peanoseg")
    assert later.session.steps.now == Steps(fill_holes=True)


def test_steps_that_were_put_back_are_not_asked_about(grains):
    section = grains.window.sidebar.count
    grains.click(section.heading)
    for _ in range(2):
        grains.click(section.switches["fill_holes"])
    grains.menu("Fish: white noise")
    assert grains.session.document.image.path == SAMPLES["fish"].image


def segment_into_three(user):
    """Class 1 then lies between the ground and the grains, which it was before."""
    user.window.sidebar.classes.setValue(3)
    user.segment("kmeans", "hmc")


def test_another_k_offers_to_clear_what_names_a_class(grains):
    count = grains.window.sidebar.count
    correct(grains)
    count.smallest.setValue(5)
    for _ in range(2):
        QTest.keyClick(count.of_class, Qt.Key.Key_Down)
    made = grains.session.edits
    assert made.steps == Steps(of_class=1, smallest=5)
    segment_into_three(grains)
    grains.answer("Clear")
    assert grains.session.edits == Edits(Steps(smallest=5))
    assert [run.result.labels[PLAIN] for run in grains.session.runs] == [2, 2]
    for _ in range(2):
        grains.menu("Undo")
    assert grains.session.edits == made


@pytest.mark.parametrize(("answer", "marked"), [("Keep", False), ("Cancel", True)])
def test_corrections_for_another_k_are_pointed_out_until_they_are_kept(grains, answer, marked):
    correct(grains)
    segment_into_three(grains)
    grains.answer(answer)
    assert labels(grains)[HOLE] == 1
    run = grains.pane("HMC").content.run
    assert is_renumbered(grains.session, run) == marked
    assert (grains.pane("HMC").content.note != run.result.description) == marked
    grains.segment()
    assert bool(grains.dialogs()) == marked


def test_another_k_asks_nothing_if_no_correction_names_a_class(grains):
    grains.window.sidebar.count.smallest.setValue(5)
    segment_into_three(grains)
    assert not grains.dialogs()
