"""Models saved at format 1 keep opening, with the same labels. Never redo the archives."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from peanoseg.core import InputError, load_model, save_model
from peanoseg.core.files.stored.format_1 import upgrade
from peanoseg.core.files.stored.saved_model import _checksum
from peanoseg.core.files.stored.tags import KINDS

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


def tags_in(stored):
    if not isinstance(stored, dict):
        return set()
    return {stored.get("$type")}.union(*map(tags_in, stored.values()))


def test_every_tag_is_in_an_archive():
    documents = [json.loads((DECODING / f"{name}.json").read_bytes()) for name in CASES]
    assert set(KINDS) <= set().union(*(tags_in(upgrade(each["model"])) for each in documents))


def arrays_in(stored):
    if isinstance(stored, dict):
        yield from (
            [stored] if "shape" in stored else (a for v in stored.values() for a in arrays_in(v))
        )


@pytest.mark.parametrize("name", CASES)
def test_any_shortened_array_is_refused_even_with_a_fresh_checksum(name, tmp_path):
    (path := tmp_path / "model.json").write_bytes((DECODING / f"{name}.json").read_bytes())
    save_model(load_model(path), path, overwrite=True)
    document = json.loads(path.read_bytes())
    for stored in arrays_in(document["model"]):
        whole = dict(stored)
        for axis in range(len(whole["shape"])):
            short = np.delete(whole["values"], -1, axis)
            stored.update(shape=short.shape, values=short.tolist())
            path.write_text(json.dumps(document | {"checksum": _checksum(document["model"])}))
            with pytest.raises(InputError, match="damaged"):
                load_model(path)
        stored.update(whole)
