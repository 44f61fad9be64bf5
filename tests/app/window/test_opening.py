"""The ways in which an image comes into the window."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMenu

from peanoseg.app.window.drawing.qimages import from_qt, to_qt
from peanoseg.core import SETS, add_noise, sample_set, scan_order
from peanoseg.resources import SAMPLES


def test_samples_open_with_their_truth_and_classes(user):
    user.click(user.window.welcome.samples["sunset"])
    user.wait()
    assert user.titles == ["Image", "Truth"]
    for sample in SAMPLES.values():
        user.menu(sample.title)
        assert user.session.document.image.path == sample.image
        assert user.window.sidebar.classes.value() == sample.classes


# PySide6 6.8 takes only a QPoint, which later releases deprecate.
@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")
def test_a_dropped_file_opens(user, files):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(files[0]))])
    how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0))
    for event in (QDragEnterEvent(QPoint(600, 300), *how), QDropEvent(QPointF(600, 300), *how)):
        QApplication.sendEvent(user.window, event)
        assert event.isAccepted()
    user.wait()
    assert user.window.windowTitle().startswith("disc.png")


def test_paste_and_copy(user, noisy):
    user.menu("Paste Image")
    assert user.notice == "There is no image to paste"
    pixels = np.dstack([noisy()[:, :63]] * 3 + [np.full((48, 63), 255, np.uint8)])
    pixels[0, 0, 3] = 0
    QApplication.clipboard().setImage(to_qt(pixels))
    user.press("Ctrl+V")
    assert (user.session.document.image.pixels == pixels[..., 0]).all()
    user.segment("hmc")
    user.press("Ctrl+C")
    copied, opaque = from_qt(QApplication.clipboard().image())
    assert ((copied[..., 0] == 0xE6) == (user.session.selected.result.labels == 1)).all()
    assert np.argwhere(~opaque).tolist() == [[0, 0]]


def test_a_bad_file_is_named_and_loses_nothing(opened, tmp_path):
    opened.segment("hmc")
    (tmp_path / "<i>notes.png").write_text("not an image")
    opened.open(tmp_path / "<i>notes.png")
    assert "<i>notes.png" in opened.notice
    assert opened.window.notice.message.textFormat() == Qt.TextFormat.PlainText
    assert opened.titles == ["Image", "Truth", "HMC"]


def test_a_truth_of_another_size_is_refused(user, files):
    user.open(files[0], SAMPLES["fish"].truth)
    assert "256" in user.notice
    assert "48" in user.notice
    assert user.titles == ["Image"]


def test_a_mask_leaves_pixels_out(opened, tmp_path):
    mask = np.zeros((48, 64), bool)
    mask[:, 10:] = True
    Image.fromarray(mask).save(tmp_path / "mask.png")
    opened.menu("Load Mask")
    opened.choose_file(tmp_path / "mask.png")
    opened.segment("hmc")
    assert ((opened.session.selected.result.labels != 255) == mask).all()
    opened.menu("Remove Mask")
    assert opened.pane("HMC").content.stale


def test_planes_and_channels(user, tmp_path, noisy):
    stack = np.array([[noisy(2 * z), noisy(2 * z + 1)] for z in range(3)])
    tifffile.imwrite(tmp_path / "z.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    user.open(tmp_path / "z.tif")
    box = user.window.sidebar.image
    user.segment("hmc")
    assert user.session.selected.result.labels.shape == (3, 48, 64)
    assert (np.moveaxis(user.session.document.image.pixels, 3, 1) == stack).all()
    box.channel_menu.actions()[0].trigger()
    user.wait()
    assert (user.session.document.image.pixels == stack[:, 1]).all()
    assert user.pane("HMC").content.stale
    assert not box.channel_menu.actions()[1].isEnabled()


def test_recent_files_and_layout_are_remembered(new_user, files):
    first = new_user()
    first.open(files[0])
    first.menu("Compare")
    first.menu("Dark")
    first.window.resize(700, 560)
    first.window.close()
    second = new_user()
    (recent,) = (m for m in second.window.findChildren(QMenu) if m.title() == "Open &Recent")
    recent.aboutToShow.emit()
    recent.actions()[0].trigger()
    second.wait()
    assert second.session.document.image.path == files[0]
    assert second.window.panel.isVisible()
    assert second.window.normalGeometry().isValid()
    assert QApplication.palette().window().color().lightness() < 80


@pytest.mark.parametrize("kind", ["white", "correlated", "speckle"])
def test_noise_over_a_clean_image(user, files, truth, kind):
    user.open(files[1])
    user.menu("Add Noise")
    dialog = user.dialog()
    dialog.kind.setCurrentText(kind.capitalize())
    dialog.level.setValue(0.3)
    dialog.seed.setValue(5)
    user.click(dialog.go)
    user.wait()
    assert (user.session.document.truth == truth).all()
    assert (user.session.document.image.pixels == add_noise(truth, kind, 0.3, 5)).all()


def test_noise_needs_a_map_of_classes(user, files):
    user.open(files[0])
    user.menu("Add Noise")
    user.confirm()
    assert "different values" in user.notice


def test_a_sampled_set_shows_weakening_beside_delta(user):
    user.menu("Sample a Set")
    user.dialog().name.setCurrentIndex(list(SETS).index("B.3"))
    user.confirm()
    assert user.window.sidebar.classes.value() == 3
    user.segment("hemc")
    user.menu("Compare")
    page = user.window.panel.pages["Scan"]
    user.window.panel.tabs.setCurrentWidget(page)
    user.wait()
    weakening, delta = (curve.yData for curve in page.plot.listDataItems())
    assert page.map.currentText() == "HEMC: Weakening"
    assert (delta == sample_set("B.3").delta).all()
    assert (weakening == user.session.selected.result.weakening.flat[scan_order(64, 64)]).all()
    page.map.textActivated.emit("Truth")
    assert (page.plot.listDataItems()[0].yData == sample_set("B.3").truth).all()
