"""What the panes show, and how they move together."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QToolButton

from peanoseg.app.state.views import VIEWS
from peanoseg.app.window.drawing.captions import PADDING
from peanoseg.core.internal import CLASS_COLOURS

BLUE, ORANGE = CLASS_COLOURS[:2]


def show_only(user, *views):
    for chip in user.window.views.findChildren(QToolButton, "chip"):
        if chip.isChecked() != (chip.text() in views):
            user.click(chip)
    user.wait()


def test_classes_have_one_colour_and_the_image_is_upright(opened):
    opened.segment("hmc", "hemc")
    for title in ("Truth", "HMC", "HEMC"):
        assert opened.colour_at(title, 12, 44) == ORANGE
        assert opened.colour_at(title, 44, 12) == BLUE


def test_panes_pan_and_zoom_together_without_drift(opened):
    opened.segment("hmc")
    spot = opened.spot(10, 50)
    opened.turn_wheel(spot, 5)
    assert (opened.spot(10, 50) - spot).manhattanLength() <= 4
    centre = opened.session.camera.centre
    opened.drag((10, 50), (12, 53))
    assert np.subtract(centre, opened.session.camera.centre) == pytest.approx((3, 2), abs=0.1)
    pose = opened.session.camera.pose
    for step in range(20):
        opened.window.resize(900 + 41 * (step % 7), 600 + 29 * (step % 5))
        opened.wait()
    assert opened.session.camera.pose == pose
    places = [pane.canvas.images[0].sceneBoundingRect() for pane in opened.window.grid.panes]
    assert places[0] == places[1] == places[2]
    assert opened.colour_at("Truth", 12, 48) == ORANGE
    assert opened.colour_at("Truth", 8, 52) == BLUE


def test_fit_and_actual_size(opened, truth):
    opened.press("Ctrl+1")
    assert (opened.seen("Truth") == (0xE6, 0x9F, 0)).all(axis=2).sum() == truth.sum()
    opened.press("Ctrl+0")
    canvas = opened.pane("Truth").canvas
    assert canvas.images[0].sceneBoundingRect().width() == pytest.approx(canvas.width())


@pytest.mark.parametrize("models", [("hmc",), ("hmc", "kmeans"), ("auto", "hmc", "shmc", "hemc")])
def test_images_fill_the_space(opened, models):
    opened.segment(*models)
    grid = opened.window.grid
    covered = len(grid.panes) * 48 * 64 * opened.session.camera.zoom**2
    assert covered > grid.width() * grid.height() / 3
    assert all(grid.rect().contains(pane.geometry()) for pane in grid.panes)


def test_a_large_map_is_thinned_but_never_blended(user, tmp_path):
    classes = (np.indices((3000, 3000)).sum(axis=0) // 7 % 2 * 2).astype(np.uint8)
    classes[1500:1520, 1500:1520] = 1
    np.save(tmp_path / "large.npy", classes)
    user.window.opener.open_path(tmp_path / "large.npy")
    user.wait()
    user.window.sidebar.classes.setValue(3)
    user.menu("Load Truth")
    user.choose_file(tmp_path / "large.npy")
    canvas = user.pane("Truth").canvas
    assert canvas.images[0].image.shape[1] < 1.5 * canvas.width()
    colours = np.unique(canvas.images[0].image.reshape(-1, 4), axis=0)
    assert {"#" + bytes(colour[:3]).hex() for colour in colours} == set(CLASS_COLOURS[:3])
    assert user.colour_at("Truth", 1510, 1510) == ORANGE


def test_the_crosshair_reads_every_pane(opened, noisy):
    opened.segment("hemc")
    show_only(opened, "Labels", "Weakening")
    plain = opened.seen("HEMC")
    opened.drag((20, 41))
    readings = [pane.canvas.reading() for pane in opened.window.grid.panes]
    assert readings[:3] == [str(noisy()[20, 41]), "Class 1", "Class 1"]
    weakening = opened.session.selected.result.weakening[20, 41]
    assert float(readings[3]) == pytest.approx(weakening, rel=1e-3)
    assert "x 41, y 20" in opened.window.status.place.text()
    assert (opened.seen("HEMC") != plain).any()


def test_double_click_enlarges_a_pane(opened):
    opened.segment("hmc")
    for expected in (["HMC"], ["Image", "Truth", "HMC"]):
        QTest.mouseDClick(opened.pane("HMC").canvas.viewport(), Qt.MouseButton.LeftButton)
        assert opened.titles == expected


def test_every_view(opened, truth):
    opened.segment("hemc", "kmeans")
    show_only(opened, *(view.title for view in VIEWS.values()))
    hemc, kmeans = (run.result for run in opened.session.runs)
    for title, expected in {
        "HEMC": hemc.labels,
        "HEMC: U map": hemc.auxiliary,
        "HEMC: Probability": hemc.probabilities[..., 1],
        "HEMC: Uncertainty": 1 - hemc.probabilities.max(axis=2),
        "HEMC: Weakening": hemc.weakening,
        "HEMC: Errors": hemc.labels != truth,
        "K-means: Disagreement": hemc.labels != kmeans.labels,
    }.items():
        pane = opened.pane(title)
        painted = pane.content.layer.colour_map.paint(
            expected.astype(np.uint8 if expected.dtype == bool else expected.dtype)
        )
        assert (pane.canvas.images[0].image == painted).all(), title
    assert "K-means: U map" not in opened.titles
    outlined = (opened.pane("HEMC: Outlines").canvas.images[0].image == (0xE6, 0x9F, 0)).all(axis=2)
    assert outlined.any()
    assert not outlined[18:23, 38:43].any()


def test_view_options(opened):
    opened.segment("hmc", "kmeans")
    show_only(opened, "Overlay", "Probability", "Disagreement")
    bar = opened.window.views
    for opacity, colour in ((100, ORANGE), (0, opened.colour_at("Image", 20, 40))):
        bar.opacity.setValue(opacity)
        opened.wait()
        assert opened.colour_at("HMC: Overlay", 20, 40) == colour
    QTest.keyClick(bar.probable_class, Qt.Key.Key_Up)
    assert float(opened.pane("HMC: Probability").content.layer.text_at(20, 40)) < 0.2
    QTest.keyClick(bar.reference, Qt.Key.Key_Down)
    assert opened.titles[-1] == "HMC: Disagreement"


def test_contrast_suits_deep_images_and_can_be_set(user, tmp_path, truth):
    pixels = (1000 + 50.0 * truth).astype(np.float32)
    pixels[0, :3] = np.nan, np.inf, 65535
    np.save(tmp_path / "deep.npy", pixels)
    user.open(tmp_path / "deep.npy")
    assert [user.colour_at("Image", *p) for p in ((40, 5), (20, 40))] == ["#000000", "#ffffff"]
    assert user.pane("Image").content.layer.text_at(0, 0) == "no data"
    section = user.window.sidebar.contrast
    user.click(section.heading)
    section.numbers[1].selectAll()
    QTest.keyClicks(section.numbers[1], "1250\r")
    user.wait()
    assert user.colour_at("Image", 20, 40) == "#333333"
    user.click(section.automatic)
    user.wait()
    assert user.colour_at("Image", 20, 40) == "#ffffff"


def test_the_keyboard_alone_reaches_the_panes(opened):
    opened.tick("hmc")
    opened.press("Ctrl+Return")
    for _ in range(60):
        if not opened.pane("HMC").canvas.hasFocus():
            opened.press("Tab")
    opened.press("Right")
    assert "x 34, y 24" in opened.window.status.place.text()
    opened.press("Return")
    assert opened.titles == ["HMC"]


def test_no_two_commands_share_a_key(user):
    menus = user.window.findChildren(QMenu)
    keys = [key.toString() for m in menus for action in m.actions() for key in action.shortcuts()]
    keys = list(filter(None, keys))
    assert "Ctrl+O" in keys
    assert len(keys) == len(set(keys))


def test_everything_fits_a_small_screen(opened):
    opened.segment()
    opened.menu("Compare")
    opened.menu("Brush")
    least = opened.window.minimumSizeHint()
    assert least.width() <= 1280
    assert least.height() <= 660


def test_about_cites_the_papers(user):
    user.menu("About peanoseg")
    assert "Boudaren" in user.dialog().text()
    assert "Ducinskas" in user.dialog().text()
    assert not user.window.windowIcon().pixmap(32).isNull()


def test_the_theme_follows_the_system_until_one_is_chosen(user):
    def lightness_after(scheme):
        QApplication.styleHints().colorSchemeChanged.emit(scheme)
        return QApplication.palette().window().color().lightness()

    assert lightness_after(Qt.ColorScheme.Dark) < 80
    assert lightness_after(Qt.ColorScheme.Light) > 200
    user.menu("Light")
    assert lightness_after(Qt.ColorScheme.Dark) > 200


def test_a_long_note_gets_the_lines_that_it_needs(user):
    user.window.resize(1280, 720 + user.window.alternatives.height())
    user.menu("Maze: uneven light")
    user.segment()
    pane = user.pane("Auto")
    room = pane.rect().adjusted(PADDING, 0, -PADDING, 0)
    text = pane.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, pane.content.note)
    assert pane.canvas.y() >= pane.fontMetrics().height() + text.height()
    assert user.pane("Auto: U map").content.note == "calm and busy areas"
