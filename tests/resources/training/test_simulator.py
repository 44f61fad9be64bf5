"""The simulator is seeded and gives valid examples, without torch."""

import subprocess
import sys

import numpy as np
import pytest

from peanoseg.core.methods.network.inputs import INPUTS, PLANES
from peanoseg.resources.training.examples import CLASS_SHARES, batches, draw_example
from peanoseg.resources.training.simulator import simulate


def test_a_seed_decides_the_image():
    images = set()
    for seed in range(20):
        one, again = (simulate(np.random.default_rng(seed), 64, 1 + seed % 5) for _ in range(2))
        np.testing.assert_array_equal(one.values, again.values)
        np.testing.assert_array_equal(one.labels, again.labels)
        images.add(one.values.tobytes())
    assert len(images) == 20


def test_images_are_finite_and_include_volumes_masks_and_any_number_of_classes():
    rng = np.random.default_rng(0)
    images = [simulate(rng, 64, 1 + at % 8) for at in range(150)]
    for values, labels in images:
        assert (values.dtype, values.shape[1:]) == (np.float32, (64, 64))
        assert (labels.dtype, labels.shape) == (np.uint8, (64, 64))
        assert np.isfinite(values).all()
        assert labels[labels != 255].max() < 16
    assert {len(values) for values, _ in images} == {1, PLANES}
    assert {255 in labels for _, labels in images} == {False, True}
    assert {1, 2, 3, 4} <= {len(np.unique(labels[labels != 255])) for _, labels in images}


@pytest.mark.parametrize("classes", [1, 2, 5, 16])
def test_an_image_has_up_to_the_classes_that_are_asked_for(classes):
    rng = np.random.default_rng(0)
    found = [set(np.unique(simulate(rng, 128, classes).labels)) - {255} for _ in range(8)]
    assert set.union(*found) == set(range(classes))


def test_an_example_numbers_its_classes_by_their_levels_and_hides_what_is_masked():
    rng = np.random.default_rng(0)
    for _ in range(60):
        inputs, labels, levels = draw_example(rng, 64, CLASS_SHARES["more"])
        valid, count = labels != 255, np.isfinite(levels).sum()
        assert inputs.shape == (INPUTS, 64, 64)
        assert np.isfinite(inputs).all()
        assert not inputs[:, ~valid].any()
        np.testing.assert_array_equal(inputs[-1], valid)
        assert np.unique(labels[valid]).tolist() == list(range(count))
        means = [inputs[0][labels == k].mean(dtype=float) for k in range(count)]
        np.testing.assert_allclose(levels[:count], means, atol=5e-3)
        assert (np.diff(levels[:count]) >= 0).all()


def test_batches_are_seeded_and_turn_inputs_and_labels_together():
    batch, again = (next(batches(np.random.default_rng(0), CLASS_SHARES["two"])) for _ in range(2))
    for ours, theirs in zip(batch, again, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    for inputs, labels, levels in zip(*batch, strict=True):
        assert inputs[0][labels == 0].mean(dtype=float) == pytest.approx(levels[0], abs=5e-3)


def test_neither_the_library_nor_the_simulator_imports_torch():
    code = "import sys, peanoseg.core, peanoseg.resources.training.examples; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert {"torch", "onnx"}.isdisjoint(done.stdout.split())
