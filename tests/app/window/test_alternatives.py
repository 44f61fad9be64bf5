"""Auto's other answers, Auto in the K box, and the switch for margins."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox
from soft_images import framed, three_levels

from peanoseg.app.state.run_status import stale_reason
from peanoseg.core import alternatives

CLASSES, PIXELS = three_levels()


@pytest.fixture(scope="module")
def answers():
    return alternatives(PIXELS)


@pytest.fixture
def show(user, tmp_path):
    def open_pixels(pixels, name="image.png"):
        Image.fromarray(pixels).save(tmp_path / name)
        user.open(tmp_path / name)

    return open_pixels


def thumbnails(user):
    return [button for button in user.window.alternatives.buttons if button.isVisible()]


def checked(user):
    return [number for number, button in enumerate(thumbnails(user)) if button.isChecked()]


def test_thumbnails_appear_after_autos_result_and_no_other(user, show, answers):
    show(PIXELS)
    assert not user.window.alternatives.isVisible()
    user.segment("hmc")
    assert not user.window.alternatives.isVisible()
    user.segment("auto")
    buttons = thumbnails(user)
    assert len(buttons) == len(answers) > 1
    assert checked(user) == [0]
    for button, answer in zip(buttons[1:], answers[1:], strict=True):
        assert not button.icon().isNull()
        assert answer.description.startswith(button.text().splitlines()[0])


def test_a_click_adopts_an_answer_and_another_goes_back(user, show, answers):
    show(PIXELS)
    user.segment("auto", "hmc")
    hmc, pictures = user.session.runs[1], []
    for number in (1, 0):
        user.click(thumbnails(user)[number])
        user.wait()
        auto, other = user.session.runs
        np.testing.assert_array_equal(auto.result.labels, answers[number].labels)
        assert other is hmc
        assert checked(user) == [number]
        assert len(thumbnails(user)) == len(answers)
        assert user.window.grid.panes[1].content.note == answers[number].description
        pictures.append(user.seen(user.titles[1]))
    assert not np.array_equal(*pictures)


def test_the_adopted_answer_outlasts_segmenting_again_but_not_the_image(user, show, answers):
    show(PIXELS)
    user.segment("auto")
    user.click(thumbnails(user)[1])
    user.wait()
    user.segment()
    np.testing.assert_array_equal(user.session.selected.result.labels, answers[1].labels)
    show(three_levels(1)[1], "next.png")
    assert not user.window.alternatives.isVisible()
    user.segment()
    assert user.session.selected.settings.alternative == 0
    assert checked(user) == [0]


def test_changing_k_takes_the_thumbnails_away(user, show):
    show(PIXELS)
    user.segment("auto")
    assert thumbnails(user)
    QTest.keyClick(user.window.sidebar.classes, Qt.Key.Key_Up)
    user.wait()
    assert not thumbnails(user)


def test_auto_in_the_k_box_counts_the_classes(user, show):
    show(PIXELS)
    box = user.window.sidebar.classes
    QTest.keyClick(box, Qt.Key.Key_Down)
    assert box.text() == "Auto"
    user.segment("auto")
    run = user.session.selected
    assert np.mean(run.result.labels != CLASSES) < 0.06
    assert (box.text(), run.settings.classes) == ("Auto", 3)
    assert not stale_reason(user.session, run)
    QTest.keyClick(box, Qt.Key.Key_Up)
    user.segment("kmeans")
    assert (box.text(), user.session.selected.result.labels.max()) == ("2", 1)


def test_margins_are_left_out_and_mentioned_until_the_switch_keeps_them(user, show):
    pixels, frame = framed(PIXELS)
    show(pixels)
    user.segment("hmc")
    colours = user.session.legend.filled(2).colours
    np.testing.assert_array_equal(user.session.selected.result.labels == 255, frame)
    assert "left out" in user.pane("HMC").content.note
    assert user.colour_at("HMC", 3, 60) not in [each.lower() for each in colours]

    user.click(user.window.sidebar.options.heading)
    switch = user.window.sidebar.findChild(QComboBox, "keep_margins")
    QTest.keyClick(switch, Qt.Key.Key_Down)
    assert switch.currentText() == "Keep"
    user.segment()
    assert "left out" not in user.pane("HMC").content.note
    assert user.colour_at("HMC", 3, 60) == colours[0].lower()
