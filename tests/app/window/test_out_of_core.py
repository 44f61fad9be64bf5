"""Images that are too large for memory."""

import numpy as np
import pytest
import tifffile

from peanoseg.app.jobs import stack
from peanoseg.app.state.views import VIEWS
from peanoseg.core import draw_classes
from peanoseg.core.internal import CLASS_COLOURS, NO_LABEL

TRUTH = draw_classes("coast", 3072, 4096)


@pytest.fixture(autouse=True)
def _no_room(monkeypatch):
    monkeypatch.setattr(stack, "_SMALL", 0)
    monkeypatch.setattr(stack, "free_memory", lambda: 1)


@pytest.fixture
def slide(user, tmp_path, noisy):
    """Its smaller copy is white, which tells when that is drawn."""
    with tifffile.TiffWriter(tmp_path / "slide.tif") as file:
        file.write(pixels := noisy(0, TRUTH), tile=(256, 256), subifds=1)
        file.write(np.full_like(pixels[::4, ::4], 255), tile=(256, 256), subfiletype=1)
    user.open(tmp_path / "slide.tif")
    return pixels


def look_at(user, x, y):
    user.session.camera.pose = 2.0, (x, y)
    user.window.hub.moved.emit()
    user.wait()


def test_only_what_is_in_view_is_read_and_labelled_and_export_does_the_whole(user, slide):
    assert user.colour_at("Image", 1500, 2000) == "#ffffff"
    look_at(user, 300, 300)
    np.testing.assert_array_equal(
        user.session.document.image.pixels[290:310, 290:310], slide[290:310, 290:310]
    )
    user.segment("hmc")
    result = user.session.selected.result
    whole = result.model.apply(slide).labels
    assert user.colour_at("HMC", 300, 300) == CLASS_COLOURS[whole[300, 300]]
    assert result.labels[2800, 3800] == NO_LABEL
    look_at(user, 3800, 2800)
    np.testing.assert_array_equal(result.labels[2780:2820, 3780:3820], whole[2780:2820, 3780:3820])
    user.export()
    np.testing.assert_array_equal(tifffile.imread("slide.labels.tif"), whole)


def test_every_view_and_page_works_or_says_why_not(user, slide, new_user, tmp_path):
    look_at(user, 300, 300)
    user.menu("Rectangle")
    user.drag((260, 260), (330, 330))
    user.segment("hemc", "kmeans")
    user.session.display.views.update(VIEWS)
    user.menu("Compare")
    for page in user.window.panel.pages.values():
        user.window.panel.tabs.setCurrentWidget(page)
        user.wait()
    user.click_on(300, 300)
    assert 0 <= float(user.pane("HEMC: Probability").canvas.reading()) <= 1
    assert user.session.selected.result.labels[300, 335] == NO_LABEL
    assert not user.notice
    user.press("B")
    user.click_on(300, 300)
    assert "too large to hold" in user.notice
    user.press("Ctrl+S")
    user.choose_file(tmp_path / "work")
    later = new_user()
    later.open(tmp_path / "work.peanoseg")
    assert (len(later.session.runs), later.notice) == (2, "")


def test_cancel_stops_the_labelling_until_the_view_changes(user, slide):
    look_at(user, 300, 300)
    user.segment("hmc")
    user.window.commands["Fit to Window"].trigger()
    user.qtbot.waitUntil(user.window.commands["Cancel"].isEnabled)
    user.menu("Cancel")
    labels = user.session.selected.result.labels
    assert NO_LABEL in labels[::8, ::8]
    user.menu("Zoom In")
    assert labels[1500, 2000] != NO_LABEL


def test_a_volume_is_labelled_in_its_three_sections(user, tmp_path, noisy):
    pixels = noisy(0, np.array([TRUTH[z : z + 1600 : 10, :1800:10] for z in range(140)]))
    tifffile.imwrite(tmp_path / "z.tif", pixels, imagej=True, metadata={"axes": "ZYX"})
    user.open(tmp_path / "z.tif")
    user.segment("hmc")
    user.menu("Next Plane")
    result, (z, y, x) = user.session.selected.result, user.session.sections.position
    whole = result.model.apply(pixels, axes="ZYX").labels
    for section in (np.s_[z], np.s_[:, y], np.s_[:, :, x]):
        np.testing.assert_array_equal(result.labels[section], whole[section])
