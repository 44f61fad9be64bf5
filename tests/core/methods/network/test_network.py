"""The network reads soft, grainy images of any kind, and alike however they are presented."""

import json
import re

import numpy as np
import pytest
from soft_images import photograph, regions

from peanoseg.core import InputError, load_model, save_model, segment
from peanoseg.core.files.stored.saved_model import _checksum
from peanoseg.core.methods.network import classifiers, views
from peanoseg.core.methods.network.fitting import ViewSearch
from peanoseg.core.methods.network.running import FOR_TWO
from peanoseg.core.numerics.probabilities import softmax
from peanoseg.core.numerics.sampling import Sampler
from peanoseg.core.runtime.blocks import Cutting
from peanoseg.core.runtime.scene import Scene
from peanoseg.core.runtime.source import check_source
from peanoseg.core.settings import Settings
from peanoseg.resources.training.simulator import simulate

TRUTHS = {2: regions(), 3: regions(shares=(0.5, 0.3, 0.2), size=9)}
IMAGES = {classes: photograph(truth, 0.2) for classes, truth in TRUTHS.items()}


def read(pixels, classes=2, **options):
    result = segment(pixels, classes, **options)
    assert "network" in result.model.description
    return result


def differing(labels, others):
    assert labels.shape == others.shape
    return np.mean(labels != others)


@pytest.fixture(scope="module", params=[2, 3], ids="K={}".format)
def case(request):
    classes = request.param
    return classes, IMAGES[classes], read(IMAGES[classes], classes)


def test_it_finds_the_classes_from_dark_to_bright_and_their_shares(case):
    classes, _, result = case
    assert differing(result.labels, TRUTHS[classes]) < 0.08
    shares = [np.bincount(each.ravel()) / each.size for each in (result.labels, TRUTHS[classes])]
    np.testing.assert_allclose(*shares, atol=0.04)
    np.testing.assert_allclose(result.probabilities.sum(axis=-1), 1, atol=1e-5)
    assert differing(result.probabilities.argmax(axis=-1), result.labels) < 1e-3


@pytest.mark.parametrize("turn", [np.fliplr, np.flipud, np.transpose, np.rot90])
def test_mirroring_or_transposing_the_image_does_the_same_to_the_labels(case, turn):
    classes, pixels, result = case
    assert differing(read(turn(pixels), classes).labels, turn(result.labels)) < 1e-3


def test_inverting_the_image_reverses_the_numbering(case):
    classes, pixels, result = case
    assert differing(classes - 1 - read(5 - pixels, classes).labels, result.labels) < 2e-3


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (3000, 20_000), (1, -50)])
def test_rescaling_the_values_changes_nothing(case, gain, offset):
    classes, pixels, result = case
    assert differing(read(gain * pixels + offset, classes).labels, result.labels) < 2e-3


@pytest.mark.parametrize(
    ("share", "size", "blur"), [(0.05, 4, 1.5), (0.15, 2, 1.0), (0.15, 1.5, 1.5), (0.85, 2, 1.0)]
)
def test_blur_neither_thins_nor_thickens_a_fine_phase(share, size, blur):
    truth = regions((192, 192), (1 - share, share), size=size)
    found = read(photograph(truth, 0.03, blur=blur)).labels.mean()
    assert abs(found - share) < 0.05 * min(share, 1 - share)


@pytest.mark.parametrize(
    ("axes", "classes", "size"), [("YX", 3, 1.5), ("YX", 3, 2), ("ZYX", 2, 1.5), ("ZYX", 3, 2)]
)
def test_nor_does_it_in_a_volume_or_beside_a_third_class(axes, classes, size):
    shape = (48, 64, 64) if "Z" in axes else (256, 256)
    truth = regions(shape, (0.85, 0.15), size=size)
    if classes == 3:
        truth[regions(shape, (0.75, 0.25), seed=5, size=9) == 1] = 2
    labels = read(photograph(truth, 0.03, blur=1), classes, axes=axes).labels
    assert np.mean(labels == 1) == pytest.approx(np.mean(truth == 1), rel=0.05)


def test_classes_that_differ_only_in_colour_are_found():
    truth = TRUTHS[2]
    shade = photograph(regions(seed=5), 0.2, seed=5) / 2
    channels = [4 + shade + photograph((k - 1.0) * truth, seed=k) for k in range(3)]
    wrong = differing(read(np.dstack(channels)).labels, truth)
    assert min(wrong, 1 - wrong) < 0.06


@pytest.mark.parametrize("channels", [2, 3])
def test_channels_of_strong_noise_do_not_drown_the_one_with_the_classes(channels):
    noise = np.random.default_rng(0).normal(0, 5, (*TRUTHS[2].shape, channels - 1))
    wrong = differing(read(np.dstack([IMAGES[2], noise]), axes="YXC").labels, TRUTHS[2])
    assert min(wrong, 1 - wrong) < 0.06


@pytest.mark.parametrize("classes", [2, 3])
def test_many_bands_are_read_together(classes):
    truth = TRUTHS[classes]
    spectra = np.random.default_rng(0).normal(0, 0.5, (12, classes)) + np.arange(classes) / 2
    bands = np.dstack([photograph(each[truth], 0.5, seed) for seed, each in enumerate(spectra)])
    assert differing(read(bands, classes, axes="YXC").labels, truth) < 0.08


def test_what_a_mask_hides_has_no_label_and_no_say(case):
    classes, pixels, _ = case
    mask = regions(shares=(0.25, 0.75), seed=3, size=12) == 1
    labels = read(pixels, classes, mask=mask).labels
    np.testing.assert_array_equal(labels == 255, ~mask)
    assert differing(labels[mask], TRUTHS[classes][mask]) < 0.1
    glaring = np.where(mask, pixels, 1e3 * pixels[::-1])
    np.testing.assert_array_equal(read(glaring, classes, mask=mask).labels, labels)


@pytest.mark.parametrize("length", [1500, 4001])
def test_a_blurred_signal_is_cut_at_its_steps(length):
    truth = regions((length,), size=15)
    assert differing(read(photograph(truth, 0.1, blur=3)).labels, truth) < 0.05


def tiles_read(classes):
    """The labels and the truth, away from the edges between sixteen tiles."""
    tiles = np.random.default_rng(0).permutation(16).reshape(4, 4) % classes
    truth = np.kron(tiles, np.ones((28, 28), int))
    middles = np.kron(np.ones((4, 4), bool), np.pad(np.ones((22, 22), bool), 3))
    return read(photograph(truth, 0.1, blur=0.7), classes).labels[middles], truth[middles]


@pytest.mark.parametrize("classes", [5, 8, 16])
def test_several_levels_are_told_apart(classes):
    assert differing(*tiles_read(classes)) < 0.01


@pytest.mark.parametrize("classes", [6, 10, 16])
def test_thin_blurred_bands_of_many_levels_are_resolved(classes):
    truth = regions((160, 160), [1 / classes] * classes)
    pixels = photograph(truth, 0.2)
    plain = differing(segment(pixels, classes, model="kmeans").labels, truth)
    assert differing(read(pixels, classes).labels, truth) < 1.15 * plain


def test_the_number_of_threads_changes_nothing(case):
    classes, pixels, result = case
    for threads in (1, 3):
        found = read(pixels, classes, threads=threads)
        np.testing.assert_array_equal(found.probabilities, result.probabilities)


@pytest.mark.parametrize("cut", ["tiles", "blocks"])
def test_cutting_the_image_into_pieces_changes_hardly_a_label(case, cut, monkeypatch):
    classes, _, result = case
    shares = np.bincount(TRUTHS[classes].ravel()) / TRUTHS[classes].size
    pixels = photograph(regions((300, 410), shares, seed=1, size=9), 0.2, seed=1)
    whole = result.model.apply(pixels, maps=["probabilities"], threads=1)
    if cut == "tiles":
        monkeypatch.setattr(views, "_TILES", Cutting(128, views._TILES.halo, multiple=32))
    else:
        usual = classifiers.cutting_of(result.model.classifier.views)
        small = Cutting(128, usual.halo, multiple=usual.multiple)
        monkeypatch.setattr(classifiers, "cutting_of", lambda _: small)
    pieces = result.model.apply(pixels, maps=["probabilities"], threads=3)
    assert not np.array_equal(pieces.probabilities, whole.probabilities), "it was not cut"
    assert differing(pieces.labels, whole.labels) < 0.005


def test_a_saved_model_gives_the_same_labels(case, tmp_path):
    _, pixels, result = case
    save_model(result.model, tmp_path / "m.json")
    again = load_model(tmp_path / "m.json").apply(pixels)
    np.testing.assert_array_equal(again.labels, result.labels)
    np.testing.assert_array_equal(again.probabilities, result.probabilities)


@pytest.mark.parametrize("name", ["999", "", f"../weights/{FOR_TWO}"])
def test_a_model_that_names_other_weights_than_the_shipped_is_refused(case, tmp_path, name):
    save_model(case[2].model, path := tmp_path / "m.json")
    text = json.dumps(json.loads(path.read_text("utf-8")))
    document = json.loads(re.sub(r'"network": "\w+"', f'"network": "{name}"', text))
    path.write_text(json.dumps(document | {"checksum": _checksum(document["model"])}))
    with pytest.raises(InputError, match="needs a newer peanoseg"):
        load_model(path)


def test_probabilities_are_calibrated_on_simulated_images():
    rng, sureness, right = np.random.default_rng(2024), [], []
    while len(right) < 100:
        values, truth = simulate(rng, 64, 2)
        valid = truth != 255
        if len(values) > 1 or len(np.unique(truth[valid])) < 2:
            continue
        source = check_source(values[0], 2, valid, None, None, None)
        sampler = Sampler([source], None)
        scene = Scene.read(source, sampler.units, (0, slice(None), slice(None)))
        scores = ViewSearch(sampler, 2, Settings()).best.decode(scene, False).scores
        probabilities = softmax(scores, 2)[:, valid]
        hits = probabilities.argmax(axis=0) == truth[valid]
        right.append(hits if hits.mean() >= 0.5 else ~hits)
        sureness.append(probabilities.max(axis=0))
    sureness, right = np.concatenate(sureness), np.concatenate(right)
    bins = np.digitize(sureness, [0.7, 0.9, 0.99])
    claimed, found = (np.bincount(bins, each) / np.bincount(bins) for each in (sureness, right))
    np.testing.assert_allclose(found, claimed, atol=0.1)
    assert abs(sureness.mean() - right.mean()) < 0.06
    assert found[-1] > 0.95
