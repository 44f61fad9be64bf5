"""Data sets, folders and pixel sizes in the window."""

import json

import h5py
import nibabel
import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


def test_a_typed_pixel_size_reaches_earlier_runs_and_the_command(opened, files):
    opened.segment("hmc")
    button = opened.window.sidebar.image.size_button
    opened.click(button)
    dialog = opened.dialog()
    QTest.keyClicks(dialog.text, "2 u")
    assert not dialog.go.isEnabled()
    QTest.keyClicks(dialog.text, "m")
    opened.click(dialog.go)
    opened.wait()
    assert button.text() == "2 µm"
    assert not opened.pane("HMC").content.stale
    opened.menu("Copy as Command")
    assert "--pixel-size '2 um'" in QApplication.clipboard().text()
    opened.export()
    report = json.loads(files[0].with_name("disc.report.json").read_bytes())
    assert sum(each["area"] for each in report["classes"]) == 4 * 48 * 64


def test_another_data_set_is_one_choice_away(user, tmp_path, noisy):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["first"], file["second"] = noisy(), noisy(1)[:30]
        file["second"].attrs["element_size_um"] = 1, 0.5, 0.5
    user.open(tmp_path / "a.h5")
    box = user.window.sidebar.image
    assert box.dataset.isVisible()
    QTest.keyClick(box.dataset, Qt.Key.Key_Down)
    user.wait()
    assert user.session.document.shape == (30, 64)
    assert "element_size_um" in box.size_button.toolTip()


def test_alpha_can_be_ticked(user, tmp_path, noisy, truth):
    Image.fromarray(np.dstack([noisy(), truth])).save(tmp_path / "a.png")
    user.open(tmp_path / "a.png")
    alpha = user.window.sidebar.image.channel_menu.actions()[1]
    assert not alpha.isChecked()
    alpha.trigger()
    user.wait()
    assert user.session.document.image.pixels.shape == (48, 64, 2)
    assert user.session.document.image.valid.all()


def test_a_folder_of_slices_opens(user, tmp_path, noisy):
    (tmp_path / "scan").mkdir()
    for number in range(3):
        Image.fromarray(noisy(number)).save(tmp_path / f"scan/{number}.png")
    user.menu("Open Folder as Volume")
    user.choose_file(tmp_path / "scan")
    assert user.session.document.image.layout.slices == 3


def test_nifti_goes_out_as_nifti(user, tmp_path, noisy):
    nibabel.Nifti1Image(noisy().T[..., None], np.diag([2, 3, 4, 1])).to_filename(tmp_path / "a.nii")
    user.open(tmp_path / "a.nii")
    user.segment("hmc")
    user.export()
    assert nibabel.load(tmp_path / "a.labels.nii.gz").affine[1, 1] == 3
