"""Counting classes, taking another answer, keeping margins, and the remarks on a result."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from soft_images import eight_bit, framed, photograph, regions, three_levels

from peanoseg.core import Legend, alternatives

CLASSES, PIXELS = three_levels()
TWO = eight_bit(photograph(regions(), blur=0.6))


def report(stem="a", folder="out"):
    return json.loads(Path(folder, f"{stem}.report.json").read_text("utf-8"))


def rows():
    with Path("out/summary.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def answers():
    return alternatives(PIXELS)


def test_classes_auto_counts_each_image_and_the_summary_has_room_for_all(peanoseg, save, load):
    save("in/a.png", TWO)
    save("in/b.png", PIXELS)
    assert peanoseg("segment in -o out --classes auto").status == 0
    assert [report(stem)["settings"]["classes"] for stem in "ab"] == [2, 3]
    labels, (two, three) = load("out/b.labels.png"), rows()
    assert np.mean(labels != CLASSES) < 0.06
    assert (two["class_2_pixels"], int(three["class_2_pixels"])) == ("", np.sum(labels == 2))
    assert "class_3_pixels" not in three
    assert peanoseg("segment in -o out --classes auto").out.count("kept from an earlier run") == 2
    assert rows() == [two, three]


def test_an_alternative_is_the_librarys_and_its_model_is_batched(peanoseg, save, load, answers):
    save("a.png", PIXELS)
    others = [save(f"in/{seed}.png", three_levels(seed)[1]) for seed in (1, 2)]
    assert peanoseg("segment a.png -o out --alternative 1 --save-model m.json").status == 0
    np.testing.assert_array_equal(load("out/a.labels.png"), answers[1].labels)
    assert report()["settings"]["alternative"] == 1
    assert peanoseg("segment in -o more --load-model m.json").status == 0
    for path in others:
        expected = answers[1].model.apply(load(path)).labels
        np.testing.assert_array_equal(load(f"more/{path.stem}.labels.png"), expected)


def test_the_sheet_shows_every_answer_beside_the_usual_results(peanoseg, save, load, answers):
    save("a.png", PIXELS)
    assert peanoseg("segment a.png -o out --sheet sheet.png").status == 0
    np.testing.assert_array_equal(load("out/a.labels.png"), answers[0].labels)
    sheet = np.array(Image.open("sheet.png").convert("RGB"))
    colour = list(bytes.fromhex(Legend().filled(2).colours[1][1:]))
    shown = sum(each.labels.sum() for each in answers) * (384 / PIXELS.shape[1]) ** 2
    assert (sheet == colour).all(axis=2).sum() == pytest.approx(shown, rel=0.05)


def test_a_sheet_replaces_a_file_only_when_told_to(peanoseg, save):
    save("a.png", PIXELS)
    Path("sheet.png").write_text("mine")
    status, _, err = peanoseg("segment a.png -o out --sheet sheet.png")
    assert status != 0
    assert "sheet.png" in err
    assert Path("sheet.png").read_text() == "mine"
    assert peanoseg("segment a.png -o out --sheet sheet.png --overwrite").status == 0
    assert Path("sheet.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("in/a.png --classes many", "a whole number or auto"),
        ("in/a.png --alternative 6", "from 0 to 5"),
        ("in --alternative 1", "an alternative belongs to one image"),
        ("in --sheet s.png", "for one image"),
        ("in/a.png --sheet s.png --model hmc", "Auto's first answer"),
        ("in/a.png --sheet s.png --alternative 1", "Auto's first answer"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_written(peanoseg, save, words, reason):
    save("in/a.png")
    save("in/b.png")
    status, _, err = peanoseg(f"segment {words} -o out")
    assert status != 0
    assert reason in err
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_a_frame_is_left_out_and_mentioned_unless_margins_are_kept(peanoseg, save, load):
    pixels, frame = framed(TWO)
    save("a.png", pixels)
    assert "left out" in peanoseg("segment a.png -o out --model hmc").out
    np.testing.assert_array_equal(load("out/a.labels.png") == 255, frame)
    assert sum(each["pixels"] for each in report()["classes"]) == TWO.size

    assert "left out" not in peanoseg("segment a.png -o all --model hmc --keep-margins").out
    assert sum(each["pixels"] for each in report(folder="all")["classes"]) == pixels.size
    assert report(folder="all")["remarks"] == []


def test_the_summary_remarks_on_blank_and_framed_images(peanoseg, save):
    save("in/a.png", TWO)
    save("in/b.png", eight_bit(np.random.default_rng(0).normal(0, 0.2, TWO.shape)))
    save("in/c.png", framed(TWO)[0])
    status, out, _ = peanoseg("segment in -o out")
    plain, blank, with_frame = rows()
    assert status == 0
    assert (plain["remarks"], blank["remarks"]) == ("", "one class only")
    assert int(blank["class_1_pixels"]) == 0
    assert "left out" in with_frame["remarks"]
    assert [line for line in out.splitlines() if "one class only" in line and "b.png" in line]
