import csv
from pathlib import Path

import numpy as np
import pytest

from peanoseg.app.jobs import Batch, Destination, Recipe, Stack, find_images
from peanoseg.app.jobs.sources import distinct_stems
from peanoseg.core import Cancelled, Settings, segment
from peanoseg.core.files.reading.formats import Format
from peanoseg.core.internal import write_csv

QUICK = Recipe(Settings(model="kmeans"))


def rows(path="out/summary.csv"):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def statuses(result):
    return [outcome.status for outcome in result.outcomes]


@pytest.fixture
def folder(save):
    for name in "abc":
        save(f"in/{name}.png")
    return Path("in")


def test_a_broken_file_is_named_and_the_rest_are_done(peanoseg, folder, load, save, truth):
    Path("in/b.png").write_bytes(Path("in/b.png").read_bytes()[:200])
    Path("in/notes.txt").write_text("not an image")
    Path("in/._a.png").write_text("a Mac's attributes")
    save("truths/a.tif", truth * 255)
    save("truths/b.png", truth * 255)
    save("truths/c.png", truth[::-1] * 255)
    status, out, err = peanoseg("segment in -o out --model hmc --truth truths")
    a, b, c = rows()
    assert status == 1
    assert [line.count("b.png") for line in err.splitlines()] == [1]
    assert "2 done, 1 failed" in out
    assert [row["status"] for row in (a, b, c)] == ["done", "failed", "done"]
    assert b["reason"] in err
    labels = load("out/a.labels.png")
    assert int(a["class_1_pixels"]) == labels.sum()
    assert float(a["class_1_mean"]) == pytest.approx(load("in/a.png")[labels == 1].mean())
    assert float(a["error_rate"]) == pytest.approx((labels != truth).mean())
    assert float(c["error_rate"]) > 0.15


def test_names_that_would_clash_get_their_own_results(peanoseg, save, load):
    names = "in/a.1.png", "in/a.2.png", "in/a.1.tif", "more/a.2.png", "more/A.1.png"
    images = [save(name) for name in names]
    assert peanoseg("segment in more in/a.1.png -o out --model kmeans").status == 0
    results = {Path(row["folder"], row["image"]): row["results"] for row in rows()}
    assert len({name.lower() for name in results.values()}) == len(rows()) == len(names)
    for image in images:
        expected = segment(load(image), model="kmeans").labels
        np.testing.assert_array_equal(load(f"out/{results[image.resolve()]}"), expected)


def test_stems_differ_whatever_the_disk_ignores():
    random = np.random.default_rng(0)
    stems = ["a", "A", "a.png", "a-1", "x-a", "\u00e9", "e\u0301"]
    paths = [
        Path(folder, stem + suffix)
        for folder in ("x", "X", "y/x")
        for stem in stems
        for suffix in (".png", ".tif")
    ]
    for size in range(1, len(paths)):
        found = distinct_stems([paths[index] for index in random.permutation(len(paths))[:size]])
        assert len({stem.lower().replace("e\u0301", "\u00e9") for stem in found}) == size
    plain = distinct_stems([Path("a.1.png"), Path("a.2.png"), Path("a.1.tif")])
    assert plain == ["a.1.png", "a.2", "a.1.tif"]


def test_a_cancelled_batch_resumes_into_one_summary(folder, contents):
    batch = Batch([folder], QUICK, Destination(Path("out")))

    def cancel_at_b(progress):
        if progress.stage == "b.png: Fitting":
            raise Cancelled

    with pytest.raises(Cancelled):
        batch.run(cancel_at_b, threads=1)
    before = contents("out")
    assert set(before) == {"a.labels.png", "a.report.json", "summary.csv"}

    steps = []
    result = batch.run(steps.append)
    fractions = [step.fraction for step in steps]
    assert statuses(result) == ["kept", "done", "done"]
    assert contents("out")["a.labels.png"] == before["a.labels.png"]
    assert [row["status"] for row in rows(result.summary)] == ["done"] * 3
    assert result.summary == Path("out/summary.csv")
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == pytest.approx(1)


def test_a_second_run_changes_nothing(folder, contents):
    Batch([folder], QUICK, Destination(Path("out"))).run()
    before = contents("out")
    same = Batch([folder], QUICK, Destination(Path("out")))
    other = Batch([folder], Recipe(Settings(3, "kmeans")), Destination(Path("out")))
    assert (len(same.conflicts()), len(other.conflicts())) == (0, 6)
    assert statuses(same.run()) == ["kept"] * 3
    assert statuses(other.run()) == ["failed"] * 3
    assert contents("out") == before


def test_results_of_a_changed_file_are_not_taken_as_done(folder, save, truth):
    recipe = Recipe(QUICK.settings, mask=save("mask.png", truth >= 0))
    batch = Batch([folder], recipe, Destination(Path("out")))
    batch.run()
    save("in/a.png")
    Path("out/b.labels.png").unlink()
    result = batch.run()
    assert statuses(result) == ["failed", "failed", "kept"]
    assert len(rows()) == len(rows(result.summary)) == 3
    assert [row["status"] for row in rows()] == ["done"] * 3
    save("mask.png", truth > 0)
    assert statuses(batch.run()) == ["failed"] * 3


def test_a_summary_gains_columns_but_keeps_an_edit(folder, save, noisy):
    def run():
        return Batch([folder], QUICK, Destination(Path("out"))).run().summary

    summary = run()
    save("in/colour.png", np.dstack([noisy(seed) for seed in range(3)]))
    assert run() == summary
    assert [bool(row["class_0_mean_2"]) for row in rows()] == [False, False, False, True]
    edited = summary.read_bytes().replace(b"done,b.png", b"v\xe9rifi\xe9,b.png")
    summary.write_bytes(edited)
    assert run() == Path("out/summary-2.csv")
    assert summary.read_bytes() == edited


def test_a_summary_of_the_users_own_is_left_alone(folder):
    Path("in/summary.csv").write_text("my notes")
    result = Batch([folder], QUICK, Destination(folder)).run()
    assert Path("in/summary.csv").read_text() == "my notes"
    assert len(rows(result.summary)) == 3


def test_results_in_the_input_folder_are_not_inputs(peanoseg, folder, save, truth):
    save("in/slide.overlay.png")
    save("in/truth.png", truth * 255)
    images = find_images([folder])
    line = "segment in -o in --model hemc --outputs all --truth in/truth.png"
    peanoseg(line)
    assert find_images([folder]) == images
    assert "4 kept" in peanoseg(line).out


def test_text_is_never_a_formula():
    texts = ["=1+1", "+A1", "-2", "@SUM(A1)", " =1", "\t=1", "a;=1", "é和", 'a "b",\nc']
    write_csv(Path("t.csv"), ["text", "number"], [[text, -1.5] for text in texts])
    table = rows("t.csv")
    assert [row["text"] for row in table[:5]] == [f"'{text}" for text in texts[:5]]
    assert [row["text"] for row in table[5:]] == ["'\t'=1", "a;'=1", *texts[7:]]
    assert {row["number"] for row in table} == {"-1.5"}
    assert Path("t.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_the_summary_shows_a_files_name_as_text(save):
    save("in/=cmd().png")
    Batch([Path("in")], QUICK, Destination(Path("out"))).run()
    assert (rows()[0]["image"], rows()[0]["results"]) == ("'=cmd().png", "'=cmd().labels.png")


def test_files_that_go_with_an_image_are_not_inputs(save):
    for name in ("a", "a.strokes", "a.comparison", "a_mask", "b.image", "b.truth", "face-mask"):
        save(f"in/{name}.png")
    assert [image.stem for image in find_images([Path("in")])] == ["a", "b.image", "face-mask"]


def test_truths_may_lie_beside_their_images(peanoseg, save, truth):
    for image, its_truth, classes in (("a", "a-truth", truth), ("b.image", "b.truth", truth[::-1])):
        save(f"in/{image}.png")
        save(f"in/{its_truth}.png", classes * 255)
    assert peanoseg("segment in -o out --model hmc --truth in").status == 0
    a, b = (float(row["error_rate"]) for row in rows())
    assert a < 0.1 < b


def test_one_opening_tells_a_files_layout_and_whether_it_fits(save, monkeypatch):
    opened, open_file = [], Format.open
    monkeypatch.setattr(Format, "open", lambda *given: opened.append(1) or open_file(*given))
    stack = Stack(save("a.tif"))
    assert (stack.layout.planes, stack.is_too_large(4), len(stack.pyramid(0))) == (1, False, 1)
    assert len(opened) == 1
