"""Exports and calibrations, as ImageJ itself reads them."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from peanoseg.core import (
    OUTPUTS,
    class_means,
    export,
    export_stack,
    find_objects,
    fit,
    read_image,
    read_planes,
    read_volume,
    segment,
)

IMAGEJ = Path("/usr/share/java/ij.jar")
TRUTH = (np.indices((2, 3, 20, 30)).sum(axis=0) > 22).astype(np.uint8)
PIXELS = np.random.default_rng(0).normal(60 + 100.0 * TRUTH, 5).astype(np.uint8)

pytestmark = pytest.mark.skipif(
    not (IMAGEJ.exists() and shutil.which("javac")),
    reason="needs a Java compiler and ImageJ: apt-get install default-jdk-headless libij-java",
)


def opened(paths):
    options = ["-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-cp", IMAGEJ]
    command = ["java", *options, Path(__file__).with_name("Probe.java"), *paths]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    return {path.name: json.loads(line) for path, line in zip(paths, lines, strict=True)}


def test_a_picture(tmp_path):
    pixels = np.where(np.arange(30) < 2, np.nan, PIXELS[0, 0])
    result = segment(pixels, model="hemc")
    files = opened(export(result, pixels, tmp_path, "a", OUTPUTS).paths[:-2])
    assert files["a.objects.tif"]["means"] == pytest.approx(
        [find_objects(result, pixels).labels.mean()]
    )
    assert files["a.labels.png"]["bits"] == 8
    assert files["a.labels.png"]["means"] == pytest.approx([result.labels.mean()])
    assert files["a.probabilities.tif"]["sizes"] == [30, 20, 2, 1, 1]
    assert files["a.probabilities.tif"]["means"] == pytest.approx(
        result.probabilities.mean((0, 1)), 1e-5
    )


@pytest.mark.parametrize("whole", [False, True])
def test_a_hyperstack_keeps_its_axes(tmp_path, whole):
    path = tmp_path / "in.tif"
    metadata = {"axes": "TZYX", "unit": "um", "spacing": 5, "finterval": 1.5}
    tifffile.imwrite(path, PIXELS, imagej=True, resolution=(0.4, 0.5), metadata=metadata)
    images = [read_volume(path, t) for t in range(2)] if whole else list(read_planes(path))
    model = fit(images, model="kmeans")
    paths, report = export_stack(
        [(model.apply(i), i, None) for i in images], tmp_path, "a", OUTPUTS
    )
    files = opened(paths[:-2])
    for name, file in files.items():
        assert file["sizes"] == [30, 20, 1 + ("probabilities" in name), 3, 2]
        assert (file["steps"], file["unit"], file["interval"]) == ([2.5, 2, 5], "micron", 1.5)
    shares = TRUTH.mean(axis=(2, 3)).ravel()
    assert files["a.labels.tif"]["means"] == pytest.approx(shares)
    assert files["a.probabilities.tif"]["means"][1::2] == pytest.approx(shares, abs=1e-3)
    assert report["frames"][1]["volumes"][1] == TRUTH[1].sum() * 25
    again = read_volume(paths[0], 1)
    assert (again.spacing, again.unit, again.layout) == ((5, 2, 2.5), "µm", (3, 2, True, 1.5))


def test_means_follow_each_calibration_function(tmp_path):
    terms = {1: 3, 2: 4, 3: 5, 7: 4, 8: 4, 9: 3, 10: 4, 11: 3, 12: 4, 13: 3, 21: 0}
    paths = [tmp_path / f"{function}.tif" for function in [*range(14), 21]]
    for path in paths:
        numbers = [60, 0.5, 20, 300] if path.stem == "10" else [2, 0.02, 30, 90, 1e-3]
        given = {f"c{at}": each for at, each in enumerate(numbers[: terms.get(int(path.stem), 2)])}
        metadata = {"cf": int(path.stem), **given, "vunit": "g"}
        tifffile.imwrite(path, PIXELS[0, 0], imagej=True, metadata=metadata)
    for path, file in zip(paths, opened(paths).values(), strict=True):
        ours = class_means(0 * TRUTH[0, 0], 1, read_image(path))[0]
        assert ours == pytest.approx(file["means"], rel=1e-5), path.stem
