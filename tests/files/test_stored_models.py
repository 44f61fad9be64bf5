"""Models saved at format 1 keep opening, with the same labels. Never redo the archive."""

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


def family(root):
    return [root, *(each for child in root.__subclasses__() for each in family(child))]


def test_every_kind_of_part_is_stored():
    text = "".join((ARCHIVE / name).read_text() for name in SAVED)
    kinds = [each for root in (Classifier, Chain, Noise) for each in family(root)]
    ours = [each for each in kinds if each.__module__.startswith("peanoseg")]
    names = [each.__name__ for each in ours if is_dataclass(each) and not isabstract(each)]
    assert [name for name in names if f'"{name}"' not in text] == []
