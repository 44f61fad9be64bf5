"""Saved models, batches, and runs copied as text."""

import csv
import shlex

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

from peanoseg.app.cli import main
from peanoseg.app.window.dialogs.batch import BatchDialog


def check_copies(user, tmp_path):
    """Both copied texts give the selected run's labels."""
    labels = user.session.selected.result.labels
    user.menu("Copy as Python")
    names = {}
    exec(QApplication.clipboard().text(), names)
    assert (names["result"].labels == labels).all()
    user.menu("Copy as Command")
    assert main(shlex.split(QApplication.clipboard().text())[1:]) == 0
    (written,) = (tmp_path / "results").glob("*.labels.png")
    assert (np.asarray(Image.open(written)) == labels).all()


def test_a_saved_model_gives_the_same_labels(opened, new_user, files, tmp_path):
    opened.segment("auto")
    opened.menu("Save Model")
    opened.choose_file(tmp_path / "model.json")
    other = new_user()
    other.open(files[0])
    other.menu("Apply Saved Model")
    other.choose_file(tmp_path / "model.json")
    assert (other.session.selected.result.labels == opened.session.selected.result.labels).all()
    check_copies(other, tmp_path)


def test_a_model_for_other_channels_is_refused(opened, tmp_path, noisy):
    opened.segment("hmc")
    opened.menu("Save Model")
    opened.choose_file(tmp_path / "model.json")
    Image.fromarray(np.dstack([noisy(seed) for seed in range(3)])).save(tmp_path / "rgb.png")
    opened.open(tmp_path / "rgb.png")
    opened.menu("Apply Saved Model")
    opened.choose_file(tmp_path / "model.json")
    assert "1 channel(s), but the image has 3" in opened.notice


def test_copies_repeat_the_run(opened, tmp_path):
    opened.window.sidebar.models.regimes.setValue(2)
    opened.segment("shmc")
    opened.window.sidebar.classes.setValue(4)
    check_copies(opened, tmp_path)


def test_copies_first_save_what_no_file_holds(opened, tmp_path):
    opened.menu("Add Noise")
    opened.confirm()
    opened.paint_reversed()
    opened.press("I")
    opened.drag((5, 5))
    opened.segment("hmc")
    opened.menu("Copy as Command")
    for name in ("noisy.npy", "strokes.png"):
        opened.answer("Save")
        opened.choose_file(tmp_path / name)
    check_copies(opened, tmp_path)


@pytest.fixture
def folder(tmp_path, noisy):
    (tmp_path / "many").mkdir()
    for seed, name in enumerate(("a.png", "a.tif", "=b.png"), 1):
        Image.fromarray(noisy(seed)).save(tmp_path / "many" / name)
    (tmp_path / "many/broken.png").write_text("no")
    return tmp_path / "many"


def start_batch(user, folder):
    user.menu("Batch")
    dialog = user.dialog(BatchDialog)
    dialog.source.text.setText(str(folder))
    user.click(dialog.go)
    return dialog


def test_a_painted_model_does_a_folder(opened, folder, truth):
    opened.paint_reversed()
    opened.segment("auto")
    dialog = start_batch(opened, folder)
    opened.wait()
    assert dialog.verdict.text().startswith("3 of 4 done, 1 failed")
    assert "broken.png" in dialog.log.toPlainText()
    written = list((folder / "results").glob("*.labels.png"))
    assert len(written) == 3
    for path in written:
        assert (np.asarray(Image.open(path)) == 1 - truth).mean() > 0.9
    with (folder / "results/summary.csv").open(encoding="utf-8-sig") as file:
        assert [row["status"] for row in csv.DictReader(file)].count("done") == 3


def test_a_second_batch_resumes_or_asks(opened, folder):
    opened.segment("hmc")
    dialog = start_batch(opened, folder)
    opened.wait()
    opened.click(dialog.go)
    opened.wait()
    assert dialog.log.toPlainText().count("already done") == 3
    report = folder / "results/=b.report.json"
    before = report.read_bytes()
    opened.click(dialog.refit)
    for answer, unchanged in (("Cancel", True), ("Replace", False)):
        opened.click(dialog.go)
        opened.wait()
        opened.answer(answer)
        assert (report.read_bytes() == before) == unchanged


def test_a_batch_can_be_cancelled(opened, folder, noisy):
    for index in range(60):
        Image.fromarray(noisy(index)).save(folder / f"{index}.png")
    opened.segment("hmc")
    dialog = start_batch(opened, folder)
    opened.click(dialog.stop)
    opened.wait()
    assert dialog.isVisible()
    assert dialog.verdict.text().startswith("Cancelled")
    assert len(list(folder.glob("results/*.labels.png"))) < 60


def test_a_batch_scores_against_the_truths_beside_the_images(opened, files, truth):
    folder = files[0].parent
    opened.segment("hmc")
    files[1].rename(folder / "disc.truth.png")
    opened.menu("Batch")
    dialog = opened.dialog(BatchDialog)
    opened.click(dialog.score)
    opened.click(dialog.go)
    opened.wait()
    with (folder / "results/summary.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    labels = np.asarray(Image.open(folder / "results/disc.labels.png"))
    assert float(row["error_rate"]) == pytest.approx((labels != truth).mean())
