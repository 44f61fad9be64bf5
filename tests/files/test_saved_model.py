"""Saved models come back exactly, or are refused with the reason."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

from peanoseg.core import MODELS, InputError, Legend, load_legend, load_model, save_model, segment
from peanoseg.core.arrays import Array, Floats
from peanoseg.core.classifier import Classifier

TRUTH = np.tile(np.repeat(np.uint8([0, 1]), 24), (40, 1))
PIXELS = np.random.default_rng(0).normal(TRUTH * 2.0 + 9, 1)
STROKES = np.where(np.arange(40)[:, None] % 10 == 0, TRUTH, np.uint8(255))


@dataclass(frozen=True)
class Left:
    limit: float


@dataclass(frozen=True)
class Right:
    limit: float


@dataclass(frozen=True, eq=False)
class Nesting(Classifier):
    inner: tuple[Classifier, ...]
    spare: Classifier | None
    side: Left | Right
    weights: Floats | None
    arrays: tuple[Array, ...]
    pair: tuple[int, str]
    kind: Literal["a", "b"] = "a"

    def decode(self, scene, work):
        return self.inner[0].decode(scene, work)

    def describe(self):
        return "nested"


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


def test_any_tree_of_dataclasses_comes_back_exactly(tmp_path, model):
    weights = np.float32([[0.1, -np.inf], [np.nan, 1e-40]])
    arrays = (np.zeros((0, 3), np.int32), np.array([True]), np.array(2**63 + 1), np.array([-0.0]))
    leaf = Nesting((), None, Left(np.float32(0.1)), None, (), (np.int64(1), "nan"))
    tree = Nesting((model.classifier, leaf), leaf, Right(-np.inf), weights, arrays, (2, "x"), "b")
    save_model(replace(model, classifier=tree), tmp_path / "m.json")
    json.loads((tmp_path / "m.json").read_bytes(), parse_constant=pytest.fail)
    found = load_model(tmp_path / "m.json").classifier
    assert (found.side, found.pair, found.kind) == (Right(-np.inf), (2, "x"), "b")
    assert (found.spare.side, found.spare.pair) == (leaf.side, (1, "nan"))
    assert (found.spare.spare, found.spare.weights) == (None, None)
    assert [type(inner) for inner in found.inner] == [type(model.classifier), Nesting]
    for ours, theirs in zip((found.weights, *found.arrays), (weights, *arrays), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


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
        (lambda d: d.update(version=2), "needs a newer peanoseg.*version 2"),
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


def test_a_part_that_this_release_lacks(tmp_path, model):
    save_model(
        replace(model, classifier=Nesting((Left(1),), None, Left(1), None, (), (1, ""))),
        tmp_path / "m.json",
    )
    with pytest.raises(InputError, match=r"needs a newer peanoseg.*'Left'"):
        load_model(tmp_path / "m.json")


def test_saving_replaces_nothing_unasked(path, model):
    with pytest.raises(InputError, match="already exists"):
        save_model(model, path)
    assert load_legend(path).names == ("é和",)
