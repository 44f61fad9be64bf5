"""Labels and strokes of every version keep opening. Never redo these files."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np

from peanoseg.core import read_image, read_scribbles, read_truth


def test_stored_labels_open(tmp_path):
    with ZipFile(Path(__file__).with_name("labels-format-1.zip")) as archive:
        archive.extractall(tmp_path)
    labels = np.indices((24, 32)).sum(axis=0) // 14 % 3
    labels[3:6, 4:9] = 255
    np.testing.assert_array_equal(read_truth(tmp_path / "picture.labels.png"), labels)
    np.testing.assert_array_equal(read_truth(tmp_path / "stack.labels.tif", plane=1), labels)
    assert read_image(tmp_path / "stack.labels.tif").pixel_size.area == 2500
    strokes = read_scribbles(tmp_path / "strokes.png")
    np.testing.assert_array_equal(strokes.marks, labels)
    assert strokes.legend.names == ("pore = void", "é", "grain")
