"""The table of runs, their figures and their plots."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


def rows(user):
    table = user.window.panel.table
    columns = [c for c in range(table.columnCount()) if not table.isColumnHidden(c)]
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return {i.text(0): {table.headerItem().text(c): i.text(c) for c in columns} for i in items}


def page(user, title):
    if not user.window.panel.isVisible():
        user.menu("Compare")
    user.window.panel.tabs.setCurrentWidget(user.window.panel.pages[title])
    user.wait()
    return user.window.panel.pages[title]


def click_row(user, index, x=60):
    table = user.window.panel.table
    spot = table.visualItemRect(table.topLevelItem(index)).center()
    spot.setX(x)
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=spot)


def test_the_table_marks_the_best(opened, truth):
    opened.segment("hmc", "kmeans")
    opened.press("Ctrl+T")
    hmc, kmeans = (run.result for run in opened.session.runs)
    found = rows(opened)
    assert found["HMC"]["Error"] == f"★ {(hmc.labels != truth).mean():.2%}"
    assert found["K-means"]["Error"] == f"{(kmeans.labels != truth).mean():.2%}"
    assert found["HMC"]["Dice"].startswith("★ 0.9")
    assert found["HMC"]["Iter."] == str(hmc.iterations)
    assert (found["HMC"]["BIC"], found["K-means"]["BIC"]) == (f"{hmc.bic:.0f}", "")
    opened.menu("Remove Truth")
    assert "Error" not in rows(opened)["HMC"]


def test_selecting_a_run_shows_its_figures(opened, truth, noisy):
    opened.segment("hmc", "kmeans")
    hmc, kmeans = (run.result for run in opened.session.runs)
    (matrix,) = hmc.model.transition_matrices.values()
    assert f"{matrix[0, 1]:.4f}" in page(opened, "Transitions").toPlainText()
    click_row(opened, 1)
    missed = np.count_nonzero((truth == 0) & (kmeans.labels == 1))
    assert f"\n{missed:,}\n" in page(opened, "Confusion").toPlainText()
    assert f"{noisy()[kmeans.labels == 1].mean():.4g}" in page(opened, "Classes").toPlainText()


def test_transitions_are_headed_by_regimes_classes_and_omega(opened):
    opened.window.sidebar.models.regimes.setValue(3)
    opened.segment("shemc")
    words = " ".join(page(opened, "Transitions").toPlainText().split())
    assert "Regimes 1 2 3 1 " in words
    assert "in regime 3 0 1 Ω 0 " in words


def test_segmenting_shows_a_kept_run_that_was_hidden(opened):
    opened.segment("hmc")
    opened.menu("Keep These Results")
    opened.menu("Compare")
    click_row(opened, 0, x=10)
    assert "HMC" not in opened.titles
    opened.segment("hmc", "kmeans")
    assert opened.titles[2:4] == ["HMC", "K-means"]


def test_areas_are_in_real_units(user, tmp_path, noisy):
    tifffile.imwrite(
        tmp_path / "a.tif", noisy(), imagej=True, resolution=(0.5, 0.5), metadata={"unit": "um"}
    )
    user.open(tmp_path / "a.tif")
    user.segment("hmc")
    text = page(user, "Classes").toPlainText()
    assert "Area (µm²)" in text
    assert str(4 * np.count_nonzero(user.session.selected.result.labels)) in text


def test_kept_runs_stand_beside_new_ones(opened):
    sidebar = opened.window.sidebar
    for regimes in (2, 3):
        opened.press("Ctrl+K")
        sidebar.models.regimes.setValue(regimes)
        opened.segment("shmc")
    assert list(rows(opened)) == ["SHMC(2)", "SHMC(3)"]
    sidebar.classes.setValue(3)
    opened.segment()
    assert opened.titles[2:4] == ["SHMC(2), K=2", "SHMC(3), K=3"]
    opened.menu("Compare")
    click_row(opened, 0, x=10)
    assert "SHMC(2), K=2" not in opened.titles
    opened.press("Del")
    assert list(rows(opened)) == ["SHMC(3)"]


def test_a_kept_run_of_another_image_is_marked(opened):
    opened.segment("hmc")
    opened.menu("Keep These Results")
    opened.menu("Fish: white noise")
    assert rows(opened)["HMC of disc.png"]["Notes"] == "Out of date: made from disc.png"
    assert opened.titles == ["Image", "Truth"]
    opened.segment()
    assert opened.titles == ["Image", "Truth", "HMC"]
    assert rows(opened)["HMC of disc.png"]["BIC"] == ""


def test_a_kept_run_of_another_image_is_selected_only_by_hand(opened):
    opened.segment("hmc")
    opened.menu("Keep These Results")
    opened.menu("Fish: white noise")
    opened.segment("hemc")
    assert opened.session.selected is opened.pane("HEMC").content.run
    opened.menu("Compare")
    click_row(opened, 1)
    assert opened.session.selected.document.title == "disc.png"


def test_live_update_does_not_follow_a_run_of_another_image(opened):
    opened.segment("kmeans")
    opened.menu("Keep These Results")
    opened.menu("Fish: white noise")
    opened.tick("hmc", "kmeans")
    opened.menu("Brush")
    opened.menu("Live Update")
    opened.drag((5, 100), (5, 200))
    assert opened.titles == ["Image", "Truth", "HMC"]


def test_runs_of_one_model_stand_together(opened):
    for regimes in (2, 3):
        opened.press("Ctrl+K")
        opened.window.sidebar.models.regimes.setValue(regimes)
        opened.segment("shmc", "hemc")
    assert opened.titles[2:5] == ["SHMC(2)", "SHMC(3)", "HEMC"]


def test_figures_that_read_the_same_share_the_star(opened):
    opened.window.sidebar.models.regimes.setValue(1)
    opened.segment("hmc", "shmc")
    run = opened.session.selected
    nudged = replace(run.agreement, confusion=run.agreement.confusion + 1e-6)
    run.measures = replace(run.measures, agreement=nudged)
    opened.menu("Compare")
    hmc, shmc = (row["Error"] for row in rows(opened).values())
    assert hmc == shmc
    assert hmc.startswith("★")


def test_the_histogram_has_the_fitted_densities(opened):
    opened.segment("hmc")
    total, dark, bright = page(opened, "Histogram").plot.listDataItems()
    assert total.yData @ np.diff(total.xData) == pytest.approx(1, abs=0.01)
    for curve, mean in ((dark, 100), (bright, 140)):
        assert curve.xData[curve.yData.argmax()] == pytest.approx(mean, abs=4)
    assert np.abs(dark.yData + bright.yData - total.yData).sum() < 0.2 * total.yData.sum()


def test_the_likelihood_is_plotted_during_and_after_em(user, tmp_path, noisy, truth):
    np.save(tmp_path / "large.npy", noisy(classes=np.tile(truth, (12, 12))))
    user.open(tmp_path / "large.npy")
    plot, live = page(user, "Likelihood").plot, []

    def look():
        if user.session.requests:
            live.extend(curve for curve in plot.listDataItems() if curve.yData is not None)

    user.window.hub.progressed.connect(look)
    user.segment("shmc")
    assert live
    assert tuple(plot.listDataItems()[0].yData) == user.session.selected.result.model.record.history


def test_no_star_recommends_a_run_over_one_that_lacks_the_figure(opened):
    table, bic = opened.window.panel.table, 4
    for models, stars in ((("hmc", "shmc"), 1), (("hmc", "shmc", "kmeans"), 0)):
        opened.segment(*models)
        assert sum("★" in table.topLevelItem(at).text(bic) for at in range(len(models))) == stars


def test_one_click_enlarges_a_pane_and_help_opens_the_guide(opened):
    opened.segment("hmc")
    opened.click(opened.pane("HMC").corner)
    assert opened.titles == ["HMC"]
    opened.menu("Guide")
    assert "porosity" in opened.dialog().text.toPlainText()
