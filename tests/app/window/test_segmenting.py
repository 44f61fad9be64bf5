"""The main job: open, segment, compare, export."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from PySide6.QtWidgets import QComboBox, QMessageBox, QSpinBox

from peanoseg.core import OUTPUTS, segment
from peanoseg.core.internal import MODELS


def export_dialog(user, folder):
    user.menu("Export")
    dialog = user.dialog()
    dialog.folder.text.setText(str(folder))
    return dialog


def test_from_open_to_export(user, files, truth, tmp_path):
    assert user.window.welcome.isVisible()
    user.click(user.window.welcome.open)
    user.choose_file(files[0])
    user.segment()
    assert user.titles[:5] == ["Image", "Auto", "HMC", "SHMC", "HEMC"]
    assert {"SHMC: U map", "HEMC: U map"} < set(user.titles)
    assert user.pane("Auto").content.note == user.session.runs[0].result.model.description
    export_dialog(user, tmp_path / "out")
    user.confirm()

    for model in ("auto", "hmc", "shmc", "hemc"):
        labels = np.asarray(Image.open(tmp_path / f"out/disc.{model}.labels.png"))
        assert (labels != truth).mean() < 0.05  # a threshold gets 16% wrong
    hemc = user.session.runs[3].result
    assert (
        np.asarray(Image.open(tmp_path / "out/disc.hemc.auxiliary.png")) == hemc.auxiliary
    ).all()
    figure = np.asarray(Image.open(tmp_path / "out/disc.comparison.png").convert("RGB"))
    orange = (figure == (0xE6, 0x9F, 0)).all(axis=2).sum()
    assert orange == pytest.approx(4 * truth.sum() * 7**2, rel=0.1)


def test_options_reach_the_fit(opened, noisy):
    sidebar = opened.window.sidebar
    opened.click(sidebar.options.heading)
    for name, text in (("noise", "Per-class"), ("lighting", "Correct"), ("outliers", "None")):
        sidebar.findChild(QComboBox, name).setCurrentText(text)
    for name, value in (("scans", 2), ("regimes", 2), ("max_iterations", 7), ("seed", 3)):
        sidebar.findChild(QSpinBox, name).setValue(value)
    sidebar.classes.setValue(3)
    opened.segment("shmc")
    options = {"noise": "per-class", "lighting": True, "outliers": False, "scans": 2, "seed": 3}
    expected = segment(noisy(), 3, model="shmc", regimes=2, max_iterations=7, **options)
    assert opened.session.selected.settings == expected.model.settings
    assert (opened.session.selected.result.labels == expected.labels).all()
    assert "SHMC(2)" in opened.titles


def test_fitting_and_decoding_reach_the_chains_alone(opened, noisy):
    sidebar = opened.window.sidebar
    opened.click(sidebar.options.heading)
    for name, text in (("fitting", "SEM"), ("decoding", "MAP")):
        sidebar.findChild(QComboBox, name).setCurrentText(text)
    sidebar.models.regimes.setValue(2)
    opened.segment("shemc", "kmeans")
    chain, other = opened.session.runs
    expected = segment(noisy(), model="shemc", regimes=2, fitting="sem", decoding="map")
    assert chain.settings == expected.model.settings
    assert (chain.result.labels == expected.labels).all()
    assert other.settings == segment(noisy(), model="kmeans").model.settings


def test_every_model_is_offered_and_explained(opened):
    for name, box in opened.window.sidebar.models.boxes.items():
        assert MODELS[name].summary[:12] in box.toolTip()
    assert list(opened.window.sidebar.models.boxes) == list(MODELS)


def test_failures_are_explained(user, tmp_path):
    Image.new("L", (9, 9), 7).save(tmp_path / "flat.png")
    user.open(tmp_path / "flat.png")
    user.segment()
    assert user.notice.count("constant") == 1
    assert user.titles == ["Image"]
    user.tick()
    user.segment()
    assert user.notice == "Tick at least one model"


@pytest.mark.parametrize("interruption", ["cancel", "classes", "open"])
def test_an_interrupted_run_is_dropped(user, tmp_path, noisy, truth, interruption):
    np.save(tmp_path / "large.npy", noisy(classes=np.tile(truth, (30, 30))))
    user.open(tmp_path / "large.npy")
    user.click(user.window.sidebar.segment)
    assert user.titles == ["Image", "Auto", "HMC", "SHMC", "HEMC"]
    assert user.window.status.progress.isVisible()
    if interruption == "cancel":
        user.click(user.window.status.cancel)
        assert not user.window.status.progress.isVisible()
    elif interruption == "classes":
        user.window.sidebar.classes.setValue(3)
    else:
        user.menu("Cell: phase microscope")
    user.wait()
    assert (user.titles, user.session.runs, user.notice) == (["Image"], [], "")


def test_export_replaces_only_with_consent(opened, files):
    opened.segment("hmc")
    old = files[0].with_name("disc.labels.png")
    old.write_bytes(b"mine")
    opened.export()
    assert "disc.labels.png" in opened.dialog(QMessageBox).text()
    opened.answer("Cancel")
    assert old.read_bytes() == b"mine"
    assert not old.with_name("disc.report.json").exists()
    opened.export()
    opened.answer("Replace")
    assert (np.asarray(Image.open(old)) == opened.session.selected.result.labels).all()


def test_export_never_replaces_an_input(user, files):
    truth = files[1].rename(files[1].with_name("disc.labels.png"))
    before = truth.read_bytes()
    user.open(files[0], truth)
    user.segment("hmc")
    user.export()
    assert "it is an input" in user.notice
    assert truth.read_bytes() == before


def test_export_says_why_it_cannot_write(opened, files):
    opened.segment("hmc")
    dialog = export_dialog(opened, files[0])
    dialog.stem.setText("../up")
    assert not dialog.go.isEnabled()
    dialog.stem.setText("disc")
    opened.confirm()
    assert "Cannot write" in opened.notice


def test_every_output(opened, tmp_path):
    opened.segment("hemc")
    dialog = export_dialog(opened, tmp_path / "out")
    for box in dialog.outputs.boxes.values():
        box.setChecked(True)
    opened.confirm()
    names = {path.name.split(".")[1] for path in (tmp_path / "out").iterdir()}
    assert names == {*OUTPUTS, "mask-0", "mask-1", "comparison"} - {"masks"}
    report = json.loads((tmp_path / "out/disc.report.json").read_text())
    assert report["truth"]["error_rate"] == opened.session.selected.agreement.error_rate


def test_a_stack_is_exported_with_one_fit(user, tmp_path, truth, noisy):
    truths = np.array([truth, 1 - truth, truth[::-1]])
    tifffile.imwrite(tmp_path / "z.tif", noisy(classes=truths), photometric="minisblack")
    user.open(tmp_path / "z.tif")
    user.segment("hmc")
    user.export()
    assert (tifffile.imread(tmp_path / "z.labels.tif") != truths).mean() < 0.05


@pytest.mark.parametrize("writable", [True, False])
def test_quitting_waits_for_an_export_and_stays_if_it_fails(opened, files, tmp_path, writable):
    opened.segment("hmc")
    opened.click(export_dialog(opened, tmp_path if writable else files[0]).go)
    opened.menu("Quit")
    assert (tmp_path / "disc.comparison.png").exists() == writable
    assert opened.window.isVisible() != writable


def test_a_number_counts_as_soon_as_it_is_typed(opened):
    opened.tick("kmeans")
    opened.window.sidebar.classes.setFocus()
    for keys in ("Ctrl+A", "3", "F5"):
        opened.press(keys)
    assert opened.session.selected.settings.classes == 3


def test_changing_k_says_why_the_run_stopped(opened):
    opened.click(opened.window.sidebar.segment)
    opened.window.sidebar.classes.stepUp()
    opened.wait()
    assert opened.window.status.currentMessage().startswith("Stopped, because K has changed")


def test_an_export_says_what_it_wrote(opened, tmp_path):
    opened.segment("hmc")
    export_dialog(opened, tmp_path / "out")
    opened.confirm()
    assert opened.window.status.currentMessage() == f"Exported 3 files to {tmp_path / 'out'}"


@pytest.mark.parametrize(
    ("sample", "option", "choice"),
    [("Coast: speckle", "noise", "Speckle"), ("Maze: uneven light", "lighting", "Correct")],
)
def test_a_hard_sample_says_what_to_set_and_that_works(user, sample, option, choice):
    user.menu(sample)
    user.segment("hemc")
    advice = user.window.views.advice
    assert advice.isVisible()
    assert f"set {option.capitalize()} to {choice}" in advice.text()
    assert user.session.selected.agreement.error_rate > 0.2
    user.window.findChild(QComboBox, option).setCurrentText(choice)
    user.segment()
    assert user.session.selected.agreement.error_rate < 0.05
    heading = user.window.sidebar.options.heading
    assert heading.text() == "Noise and fitting (changed)"
    user.menu("Fish: white noise")
    user.segment()
    assert not advice.isVisible()
    assert heading.text() == "Noise and fitting"
    assert user.window.findChild(QComboBox, option).currentText() == "Default"
    assert getattr(user.session.selected.settings, option) is None
