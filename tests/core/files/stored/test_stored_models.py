"""Models saved at every format keep opening, with the same labels. Never redo the archives."""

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


DECODING = {
    v: zipfile.Path(Path(__file__).with_name(f"decoding-format-{v}.zip")) for v in range(1, 6)
}
CASES = {
    (version, name): case
    for version, archive in DECODING.items()
    for name, case in json.loads((archive / "cases.json").read_text()).items()
}
each_case = pytest.mark.parametrize(("version", "name"), CASES)
EVERY = 23  # the archive holds the maps other than labels at every so many pixels


def arrays(entry):
    return np.load(io.BytesIO(entry.read_bytes()))


@each_case
def test_decoding_has_not_moved_on_large_colour_masked_or_painted_images(version, name, tmp_path):
    case, images = CASES[version, name], arrays(DECODING[version] / "images.npz")
    (path := tmp_path / "model.json").write_bytes((DECODING[version] / f"{name}.json").read_bytes())
    pixels, stored = images[case["image"]], arrays(DECODING[version] / f"{name}.npz")
    pixels = np.tile(pixels, (case["repeats"],) * 2) if "repeats" in case else pixels
    given = {key: images[case[key]] for key in ("mask", "scribbles") if key in case}
    result = load_model(path).apply(pixels, **given, **case.get("keywords", {}))
    assert np.mean(result.labels == stored["labels"]) > 0.998
    confidence = 255 * result.probabilities.max(axis=-1).ravel()[::EVERY]
    assert np.mean(np.abs(confidence - stored["confidence"]) < 1) > 0.998
    if "auxiliary" in stored:
        assert np.mean(result.auxiliary.ravel()[::EVERY] == stored["auxiliary"]) > 0.998


def tags_in(stored):
    if not isinstance(stored, dict):
        return set().union(*map(tags_in, stored)) if isinstance(stored, list) else set()
    return {stored.get("$type")}.union(*map(tags_in, stored.values()))


def test_every_tag_is_in_an_archive():
    found = set()
    for version, name in CASES:
        model = json.loads((DECODING[version] / f"{name}.json").read_bytes())["model"]
        found |= tags_in(upgrade(model) if version == 1 else model)
    assert set(KINDS) <= found


def arrays_in(stored):
    if isinstance(stored, list):
        yield from (array for item in stored for array in arrays_in(item))
    if isinstance(stored, dict):
        yield from (
            [stored] if "shape" in stored else (a for v in stored.values() for a in arrays_in(v))
        )


@each_case
def test_any_shortened_array_is_refused_even_with_a_fresh_checksum(version, name, tmp_path):
    (path := tmp_path / "model.json").write_bytes((DECODING[version] / f"{name}.json").read_bytes())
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
