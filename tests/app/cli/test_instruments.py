"""Files as instruments write them, and folders that other runs have been in."""

import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
import tifffile
from dicom_files import save_series

from peanoseg.app.jobs import Batch, Destination, Recipe
from peanoseg.app.jobs.scripts import _quoted_for_windows
from peanoseg.core import Settings
from peanoseg.core.internal import atomic_write

QUICK = "-o out --model kmeans"


def report(stem):
    return json.loads(Path(f"out/{stem}.report.json").read_bytes())


def summary():
    with Path("out/summary.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_folder_is_a_batch_in_counting_order_or_one_volume(peanoseg, save):
    names = [save(f"scan/z{number}.png").name for number in range(8, 12)]
    peanoseg(f"segment scan {QUICK}")
    assert [row["image"] for row in summary()] == names
    assert peanoseg(f"segment scan {QUICK} --slices --pixel-size 2x2x5um").status == 0
    assert tifffile.imread("out/scan.labels.tif").shape == (4, 48, 60)
    assert sum(each["volume"] for each in report("scan")["classes"]) == 4 * 48 * 60 * 20
    save("scan/z9.png")
    assert "already exist" in peanoseg(f"segment scan {QUICK} --slices --pixel-size 2x2x5um").err


def test_a_dicom_folder_is_one_image(peanoseg, noisy):
    save_series(Path("ct"), [noisy(seed) for seed in range(3)], range(3))
    assert peanoseg(f"segment ct {QUICK}").status == 0
    assert report("ct")["classes"][0]["mean"][0] < -900
    assert report("ct")["classes"][0]["volume_unit"] == "mm³"


def test_a_data_set_is_pointed_out_and_can_be_chosen(peanoseg, noisy):
    with h5py.File("a.h5", "w") as file:
        file["large"], file["small"] = noisy(), np.dstack([noisy(1), noisy(2)])[:20]
    assert "data set 0 of the file's 2" in peanoseg(f"segment a.h5 {QUICK}").out
    peanoseg(f"segment . {QUICK} --dataset small --overwrite")
    (row,) = summary()
    assert [float(row[f"class_1_mean_{c}"]) for c in range(2)] == report("a")["classes"][1]["mean"]


def test_nifti_in_and_out(peanoseg, noisy):
    series = np.array([[noisy(3 * t + z) for z in range(3)] for t in range(2)]).T
    nibabel.Nifti1Image(series, np.diag([1, 2, 3, 1])).to_filename("a.nii.gz")
    assert peanoseg(f"segment a.nii.gz {QUICK} --nifti").status == 0
    labels = nibabel.load("out/a.labels.nii.gz")
    assert (labels.shape, labels.header.get_zooms()[:3]) == (series.shape, (1, 2, 3))
    assert series[labels.get_fdata() == 1].min() >= series[labels.get_fdata() == 0].max()


def test_a_killed_runs_drafts_go_and_a_live_runs_stay(peanoseg, save):
    code = (
        "import os; from peanoseg.core.internal import atomic_write\n"
        "with atomic_write('out/a.labels.png'): os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", code], check=False)
    (dead,) = Path("out").iterdir()
    with atomic_write("out/other"):
        peanoseg(f"segment {save('a.png')} {QUICK}")
    assert not dead.exists()
    assert Path("out/other").exists()


def test_two_batches_into_one_folder_both_succeed(save):
    images = [save(f"{number}.png") for number in range(12)]
    recipe, destination = Recipe(Settings(model="kmeans")), Destination(Path("out"))
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: Batch(images, recipe, destination).run(), range(2)))
    assert [each.failures for each in results] == [[], []]
    assert len(list(Path("out").iterdir())) == 25


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\data\a.png", r"C:\data\a.png"),
        (r"C:\R&D\a(1).png", r'"C:\R&D\a(1).png"'),
        ("0,2", '"0,2"'),
        ("C:\\my data\\", '"C:\\my data\\\\"'),
        ("it's $5", "'it''s $5'"),
    ],
)
def test_words_are_quoted_for_a_windows_shell(word, quoted):
    assert _quoted_for_windows(word) == quoted
