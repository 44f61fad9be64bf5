"""Steps, regions and tables of objects from the command line."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from grain_images import GRAINS, PAIR, PLAIN, disc, grain_pixels, write_grains

from peanoseg.core import Strokes, write_scribbles


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_a_batch_counts_the_same_class_everywhere_and_joins_its_tables(peanoseg, save):
    write_grains(Path("in/1.tif"), grains=GRAINS & False)
    write_grains(Path("in/=2.tif"))
    save("in/one.png", grain_pixels(grains=disc(PAIR, 9)))
    line = "segment in -o out --count --no-split --smallest 60"
    status, out, _ = peanoseg(line)
    assert status == 0
    counted = json.loads(Path("out/=2.report.json").read_bytes())["objects"]
    assert (counted["count"], counted["of_class"], counted["guessed"]) == (4, 1, True)
    assert counted["description"] in out
    summary, objects = rows_of("out/summary.csv"), rows_of("out/objects.csv")
    assert [(row["objects"], row["object_class"]) for row in summary] == [
        ("0", ""),
        ("4", "1"),
        ("1", "1"),
    ]
    assert [row["image"] for row in objects] == ["'=2.tif"] * 4 + ["one.png"]
    assert [(bool(row["area (µm²)"]), bool(row["area (px²)"])) for row in objects[3:]] == [
        (True, False),
        (False, True),
    ]
    assert "3 kept" in peanoseg(line).out
    assert not Path("out/objects-2.csv").exists()
    assert peanoseg(line.replace("60", "30")).status == 1  # other steps are other results


def test_an_image_whose_objects_seem_of_another_class_is_not_miscounted(peanoseg, save):
    save("in/a.png", grain_pixels())
    save("in/b.png", 255 - grain_pixels())
    status, _, error = peanoseg("segment in -o out --count")
    assert status == 1
    assert "b.png: its objects seem to be class 0" in error
    assert peanoseg("segment in -o named --count --object-class 1").status == 0


def test_a_region_and_touch_ups(peanoseg, load):
    write_grains(Path("a.tif"))
    write_scribbles("marks.png", Strokes(np.where(disc(PLAIN, 15), 0, 255).astype(np.uint8)))
    ending = peanoseg(
        "segment a.tif -o . --count --touch-ups marks.png --region", "rectangle 0,0 110,48"
    )
    assert ending.status == 0
    assert (load("a.labels.png")[48:] == 255).all()
    assert len(rows_of("a.table.csv")) == 2


def test_each_plane_of_a_stack_has_its_own_rows(peanoseg):
    planes = [grain_pixels(0), grain_pixels(1, GRAINS & ~disc(PLAIN, 15))]
    tifffile.imwrite("a.tif", np.array(planes), photometric="minisblack")
    assert peanoseg("segment a.tif -o . --count --clear-border").status == 0
    assert [row["plane"] for row in rows_of("a.table.csv")] == ["0"] * 5 + ["1"] * 4
    assert tifffile.imread("a.objects.tif").max(axis=(1, 2)).tolist() == [5, 4]
    assert json.loads(Path("a.report.json").read_bytes())["objects"]["counts"] == [5, 4]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--merge", "2:1"], "classes 0 to 1"),
        (["--merge", "2"], "such as 2:1"),
        (["--region", "ellipse 500,500 600,600"], "holds no pixel"),
        (["--project", "a.tif"], "not a project file"),
        (["--project", "a.tif", "-k", "3"], "cannot go with --project"),
    ],
)
def test_what_cannot_work_is_refused(peanoseg, words, reason):
    write_grains(Path("a.tif"))
    status, _, error = peanoseg("segment a.tif -o out", *words)
    assert status
    assert reason in error
    assert not Path("out/a.labels.png").exists()
