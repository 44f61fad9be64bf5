"""Models saved at format 1 keep opening, with the same labels. Never redo the archives."""

import io
import json
import zipfile
from dataclasses import is_dataclass
from inspect import isabstract
from pathlib import Path

import numpy as np
import pytest

from peanoseg.core import load_model
from peanoseg.core.chains.chain import Chain
from peanoseg.core.chains.noise import Noise
from peanoseg.core.classifier import Classifier

ARCHIVE = zipfile.Path(Path(__file__).with_name("models-format-1.zip"))
SAVED = sorted(each.name for each in ARCHIVE.iterdir() if each.suffix == ".json")


@pytest.mark.parametrize("name", SAVED)
def test_a_stored_model_gives_the_labels_that_it_gave(name, tmp_path):
    path = tmp_path / name
    path.write_bytes((ARCHIVE / name).read_bytes())
    with (ARCHIVE / name.replace(".json", ".npz")).open("rb") as file, np.load(file) as stored:
        labels = load_model(path).apply(stored["pixels"]).labels
        assert np.mean(labels == stored["labels"]) > 0.998  # processors round differently


DECODING = zipfile.Path(Path(__file__).with_name("decoding-format-1.zip"))
CASES = json.loads((DECODING / "cases.json").read_text())
EVERY = 23  # the archive holds the maps other than labels at every so many pixels


def arrays(entry):
    return np.load(io.BytesIO(entry.read_bytes()))


@pytest.mark.parametrize("name", CASES)
def test_decoding_has_not_moved_on_large_colour_masked_or_painted_images(name, tmp_path):
    case, images = CASES[name], arrays(DECODING / "images.npz")
    (path := tmp_path / "model.json").write_bytes((DECODING / f"{name}.json").read_bytes())
    pixels, stored = images[case["image"]], arrays(DECODING / f"{name}.npz")
    pixels = np.tile(pixels, (case["repeats"],) * 2) if "repeats" in case else pixels
    given = {key: images[case[key]] for key in ("mask", "scribbles") if key in case}
    result = load_model(path).apply(pixels, **given)
    assert np.mean(result.labels == stored["labels"]) > 0.998
    confidence = 255 * result.probabilities.max(axis=-1).ravel()[::EVERY]
    assert np.mean(np.abs(confidence - stored["confidence"]) < 1) > 0.998
    if "auxiliary" in stored:
        assert np.mean(result.auxiliary.ravel()[::EVERY] == stored["auxiliary"]) > 0.998


def family(root):
    return [root, *(each for child in root.__subclasses__() for each in family(child))]


def test_every_kind_of_part_is_stored():
    text = "".join((ARCHIVE / name).read_text() for name in SAVED)
    kinds = [each for root in (Classifier, Chain, Noise) for each in family(root)]
    ours = [each for each in kinds if each.__module__.startswith("peanoseg")]
    names = [each.__name__ for each in ours if is_dataclass(each) and not isabstract(each)]
    assert [name for name in names if f'"{name}"' not in text] == []
