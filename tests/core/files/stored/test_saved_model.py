"""Saved models come back exactly, or are refused with the reason."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from peanoseg.core import InputError, Legend, load_legend, load_model, save_model, segment
from peanoseg.core.files.stored.saved_model import _checksum
from peanoseg.core.internal import MODELS
from peanoseg.core.methods.classifier import Classifier

TRUTH = np.tile(np.repeat(np.uint8([0, 1]), 24), (40, 1))
PIXELS = np.random.default_rng(0).normal(TRUTH * 2.0 + 9, 1)
STROKES = np.where(np.arange(40)[:, None] % 10 == 0, TRUTH, np.uint8(255))


@pytest.fixture(scope="module")
def model():
    return segment(PIXELS, model="kmeans").model


@pytest.fixture
def path(tmp_path, model):
    save_model(model, tmp_path / "m.json", legend=Legend(("é和",), ("#123456",)))
    return tmp_path / "m.json"


@pytest.mark.parametrize("name", MODELS)
def test_every_model_gives_the_same_result_after_reloading(tmp_path, name):
    scribbles = STROKES if MODELS[name].needs_strokes else None
    model = segment(PIXELS, model=name, scribbles=scribbles).model
    save_model(model, tmp_path / "m.json")
    loaded = load_model(tmp_path / "m.json")
    assert (loaded.settings, loaded.record) == (model.settings, model.record)
    other = PIXELS[::-1, 5:]
    np.testing.assert_array_equal(
        loaded.apply(other).probabilities, model.apply(other).probabilities
    )


def test_a_users_class_of_the_same_name_changes_nothing(path, model):
    @dataclass(frozen=True)
    class NearestMean(Classifier):
        other: int

    assert type(load_model(path).classifier) is type(model.classifier) is not NearestMean


def test_the_legend_travels_with_the_model(path):
    assert load_legend(path) == Legend(("é和",), ("#123456",))


def test_a_model_of_format_1_still_opens():
    model = load_model(Path(__file__).with_name("model-format-1.json"))
    assert model.apply([[8.0, 9.0, 11.0, 12.0]]).labels.tolist() == [[0, 0, 1, 1]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_layout_and_encoding_do_not_matter(path, model, encoding):
    text = json.dumps(json.loads(path.read_bytes()), sort_keys=True, indent="\t")
    path.write_text(text.replace("1.0\n", "1\n"), encoding, newline="\r\n")
    assert load_model(path).settings == model.settings


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(version=99), "needs a newer peanoseg.*version 99"),
        (lambda d: d.update(version="1"), "version must be a whole number"),
        (lambda d: d.update(format="peanoseg report"), "not a model file but a peanoseg report"),
        (lambda d: d.clear(), "not a model file"),
        (lambda d: d.pop("model"), "damaged"),
        (lambda d: d["model"]["settings"].update(classes=3), "damaged"),
        (lambda d: d["model"]["units"]["centre"].update(shape=[2], values=[1, 2]), "damaged"),
    ],
)
def test_a_foreign_newer_or_altered_file(path, edit, message):
    document = json.loads(path.read_bytes())
    edit(document)
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=rf"m\.json: .*{message}"):
        load_model(path)


@pytest.mark.parametrize(
    "data", [b"", b"[1]", b'{"format": "pea', b"\x80\x04\x95", b"[" * 99_999], ids=len
)
def test_a_file_that_is_no_model(path, data):
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"m\.json: it is not a model file"):
        load_model(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m["classifier"].update({"$type": "oracle"}), "needs a newer peanoseg.*'oracle'"),
        (lambda m: m["classifier"].update(depth=3), "needs a newer peanoseg.*'depth'"),
        (lambda m: m.update(classifier=m["units"]), "damaged.*wrong place"),
        (lambda m: m["classifier"].pop("means"), "damaged"),
        (lambda m: m["classifier"].update(variance=0), "damaged.*variance"),
        (lambda m: m["classifier"]["means"].update(values=[["nan"], [0]]), "damaged.*means"),
        (lambda m: m["settings"].update(classes=3), "damaged.*means"),
        (lambda m: m["units"].update(kept=[1]), "damaged.*kept"),
    ],
)
def test_a_fresh_checksum_does_not_pass_a_model_that_cannot_be(path, edit, message):
    document = json.loads(path.read_bytes())
    edit(document["model"])
    path.write_text(json.dumps(document | {"checksum": _checksum(document["model"])}))
    with pytest.raises(InputError, match=message):
        load_model(path)


def test_saving_replaces_nothing_unasked(path, model):
    with pytest.raises(InputError, match="already exists"):
        save_model(model, path)
    assert load_legend(path).names == ("é和",)
