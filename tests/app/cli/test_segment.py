import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from peanoseg.core import OUTPUTS, Legend, Settings, Strokes, draw_classes, segment, write_scribbles
from peanoseg.core.internal import IGNORED, MODELS


def report(path):
    return json.loads(Path(path).read_text("utf-8"))


def test_it_writes_the_librarys_labels_and_prints_their_error(peanoseg, save, load, truth):
    pixels = load(save("é和.png"))
    save("truth.png", truth * 255)
    status, out, err = peanoseg("segment é和.png -o out/和 --truth truth.png")
    labels = load("out/和/é和.labels.png")
    assert (status, err) == (0, "")
    assert {path.name for path in Path("out/和").iterdir()} == {"é和.labels.png", "é和.report.json"}
    np.testing.assert_array_equal(labels, segment(pixels).labels)
    assert (labels != truth).mean() < 0.05
    assert f"error {(labels != truth).mean():.2%}" in out


def test_every_setting_has_an_option(peanoseg, save):
    save("a.png")
    peanoseg(
        "segment a.png -o out --classes 3 --model shmc --regimes 2 --noise per-class --lighting "
        "--no-outliers --scans 2 --estimator bayes --max-iterations 4 --tolerance 0 "
        "--fit-pixels all --seed 9 --keep-margins --fitting ice --decoding map"
    )
    settings = report("out/a.report.json")["settings"]
    given = Settings(3, "shmc", 2, "per-class", True, False, 2, "bayes", 4, 0, None, 9, 0, True)
    assert settings == asdict(given) | {"fitting": "ice", "decoding": "map"}
    peanoseg("segment a.png -o other --classes auto --alternative 1")
    others = report("other/a.report.json")["settings"]
    for name, default in asdict(Settings()).items():
        assert settings[name] != default or others[name] != default


def test_results_from_before_a_setting_existed_count_as_done(peanoseg, save):
    save("a.png")
    peanoseg("segment a.png -o out --model hmc")
    earlier = report("out/a.report.json")
    del earlier["recipe"]["settings"]["decoding"]
    Path("out/a.report.json").write_text(json.dumps(earlier))
    assert peanoseg("segment a.png -o out --model hmc").status == 0
    assert report("out/a.report.json") == earlier
    assert peanoseg("segment a.png -o out --model hmc --decoding map").status == 1


def test_help_lists_the_librarys_tables(peanoseg):
    status, out, _ = peanoseg("segment --help")
    assert status == 0
    assert all(f"\n  {name} " in out for name in [*MODELS, *OUTPUTS])


def test_more_outputs_are_written_beside_the_labels(peanoseg, save):
    save("a.png")
    peanoseg("segment a.png -o out --model hemc --outputs masks,weakening --outputs overlay --tiff")
    written = {path.name for path in Path("out").iterdir()}
    parts = "labels", "mask-0", "mask-1", "weakening", "overlay"
    assert written == {"a.report.json", *(f"a.{part}.tif" for part in parts)}


def test_a_mask_and_a_channel_are_applied(peanoseg, save, load, noisy):
    pixels = np.dstack([noisy(0), 255 - noisy(1), noisy(2)])
    mask = np.indices(pixels.shape[:2])[1] >= 10
    save("a.png", pixels)
    save("mask.png", mask)
    peanoseg("segment a.png -o out --model hmc --mask mask.png --channels 1")
    expected = segment(pixels[..., 1], model="hmc", mask=mask).labels
    np.testing.assert_array_equal(load("out/a.labels.png"), expected)


def test_strokes_set_the_classes_and_a_saved_model_carries_them(peanoseg, save, load, noisy):
    classes = draw_classes("sunset", 64)
    save("a.png", noisy(0, classes))
    save("b.png", noisy(1, classes))
    marks = np.full_like(classes, 255)
    marks[::8] = 2 - classes[::8]
    marks[1, :5] = IGNORED
    write_scribbles("strokes.png", Strokes(marks, Legend(("sun", "sky", "hill"))))
    peanoseg("segment a.png -o out --model hmc --scribbles strokes.png --save-model model.json")
    assert (load("out/a.labels.png")[1, :5] == 255).all()

    assert peanoseg("segment b.png -o out --load-model model.json").status == 0
    assert (load("out/b.labels.png") == 2 - classes).mean() > 0.8
    assert [c["name"] for c in report("out/b.report.json")["classes"]] == ["sun", "sky", "hill"]


def test_a_saved_model_gives_the_same_labels_or_says_why_not(peanoseg, save, load, noisy):
    save("a.png")
    save("colour.png", np.dstack([noisy(0), noisy(1), noisy(2)]))
    peanoseg("segment a.png -o out --model shmc")
    assert peanoseg("segment a.png -o out --model shmc --save-model model.json").status == 0
    status, _, err = peanoseg("segment a.png colour.png -o again --load-model model.json")
    np.testing.assert_array_equal(load("again/a.labels.png"), load("out/a.labels.png"))
    assert status == 1
    assert "colour.png" in err
    assert "channel" in err


def test_results_are_replaced_only_when_asked(peanoseg, save, contents):
    save("a.png")
    peanoseg("segment a.png -o out --model hmc")
    before = contents("out")
    assert peanoseg("segment a.png -o out --model hmc").status == 0
    status, _, err = peanoseg("segment a.png -o out --model kmeans")
    assert status == 1
    assert "--overwrite" in err
    assert contents("out") == before
    assert peanoseg("segment a.png -o out --model kmeans --overwrite").status == 0
    assert report("out/a.report.json")["settings"]["model"] == "kmeans"


@pytest.mark.parametrize(
    "words", ["a.labels.png", "--truth a.labels.png", "--mask a.labels.png", "--save-model a.png"]
)
def test_an_input_is_never_replaced(peanoseg, save, truth, contents, words):
    save("a.png")
    save("a.labels.png", truth * 255)
    before = contents(".")
    status, _, err = peanoseg(f"segment a.png {words} -o . --model kmeans --overwrite")
    assert status == 1
    assert "it is an input" in err
    assert before.items() <= contents(".").items()


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("segmnt", "neither a file nor a command"),
        ("segmnt a.png -o out", "invalid choice"),
        ("--", "required"),
        ("segment a.png", "required: -o"),
        ("segment missing.png -o out", "missing.png: no such file"),
        ("segment notes.png -o out", "notes.png: it is not an image"),
        ("segment flat.png -o out", "flat.png: the image is constant"),
        ("segment empty -o out", "holds no image"),
        ("segment a.png -o notes.png/out", "notes.png is a file"),
        ("segment a.png -o out --classes 1", "from 2 to 16, got 1"),
        ("segment a.png -o out --classes two", "'two'"),
        ("segment a.png -o out --model magic", "hemc"),
        ("segment a.png -o out --tolerance nan", "tolerance must be"),
        ("segment a.png -o out --fit-pixels some", "whole number or all"),
        ("segment a.png -o out --threads 0", "threads must be"),
        ("segment a.png -o out --outputs labels,movie", "'movie'"),
        ("segment a.png -o out --channels red", "'red'"),
        ("segment a.png -o out --channels 1", "channel must be"),
        ("segment a.png -o out --plane 1", "plane must be"),
        ("segment a.png -o out --truth flat.png", "60"),
        ("segment a.png -o out --truth empty", "one truth named a.*"),
        ("segment a.png -o out --mask missing.png", "missing.png: no such file"),
        ("segment a.png -o out --load-model notes.png", "not a model file"),
        ("segment a.png -o out --load-model m.json -k 3", "--classes cannot go with"),
        ("segment a.png flat.png -o out --save-model m.json", "from one image, got 2"),
        ("segment a.png flat.png -o out -k 2 --scribbles flat.png", "belong to one image"),
        ("reproduce", "required"),
        ("reproduce chains --draws 0", "draws must be"),
        ("reproduce chains --image a.png", "different values"),
        ("reproduce chains --image flat.png", "two classes"),
        ("reproduce risk --seed -1", "seed must be"),
        ("reproduce risk --csv notes.png", "--overwrite"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(peanoseg, save, line, reason):
    save("a.png")
    save("flat.png", np.zeros((7, 9), np.uint8))
    Path("notes.png").write_text("not a picture")
    Path("empty").mkdir()
    status, out, err = peanoseg(line)
    assert status in (1, 2)
    assert out == ""
    assert reason in err
    assert len(err.splitlines()) == 1
    assert not Path("out").exists()


def test_the_version_is_the_one_in_reports(peanoseg, save):
    save("a.png")
    peanoseg("segment a.png -o out --model kmeans")
    status, out, _ = peanoseg("--version")
    assert status == 0
    assert f'"software": "{out.strip()}"' in Path("out/a.report.json").read_text()


def test_overwriting_without_zarr_removes_the_earlier_store(peanoseg, save):
    line = f"segment {save('a.png')} -o out --model kmeans"
    assert peanoseg(line, "--zarr").status == peanoseg(line, "--overwrite").status == 0
    assert {path.name for path in Path("out").iterdir()} == {"a.labels.png", "a.report.json"}
