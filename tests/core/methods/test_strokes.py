"""Strokes as people make them, on images of every form, for each model that learns from them."""

import numpy as np
import pytest
from scipy import ndimage

from peanoseg.core import Cancelled, add_noise, load_model, save_model, segment

pytestmark = pytest.mark.parametrize("model", ["plugin", "field", "auto"])


def photograph(truth, seed=0):
    """Slightly blurred edges and grain, which no model of the noise fits exactly."""
    return ndimage.gaussian_filter(add_noise(truth, "correlated", 0.15, seed, reach=2), 0.8)


@pytest.mark.parametrize("strokes", ["unpainted class", "few", "many", "wrong", "over no data"])
def test_strokes_as_people_make_them(model, strokes, blobs, paint):
    truth = blobs((360, 400) if strokes == "many" else (160, 160), 3)
    image, painted, rng = photograph(truth), paint(truth), np.random.default_rng(0)
    if strokes == "unpainted class":
        painted[painted == 1] = 255
    elif strokes == "few":
        painted[rng.random(truth.shape) > 0.05] = 255
    elif strokes == "many":
        painted[:250] = truth[:250]
    elif strokes == "wrong":
        slips = (painted != 255) & (rng.random(truth.shape) < 0.05)
        painted[slips] = (painted[slips] + 1) % 3
    else:
        image[40:80] = np.nan
    labels, valid = segment(image, 3, model=model, scribbles=painted).labels, np.isfinite(image)
    assert np.mean((labels != truth)[valid & (painted == 255)]) < 0.1
    assert (labels == painted)[valid & (painted != 255)].all()
    assert (labels[~valid] == 255).all()


def test_painted_classes_keep_their_numbers(model, blobs, paint):
    truth = np.array([2, 0, 1], np.uint8)[blobs(classes=3)]
    labels = segment(photograph(blobs(classes=3)), 3, model=model, scribbles=paint(truth)).labels
    assert np.mean(labels != truth) < 0.06


def test_a_hot_pixel_under_a_stroke_changes_little(model, blobs, paint):
    image, painted = photograph(blobs()), paint(blobs())
    image[*np.argwhere(painted == 0)[5]] = 65535
    assert np.mean(segment(image, model=model, scribbles=painted).labels != blobs()) < 0.04


def test_a_saved_model_segments_another_image(model, blobs, paint, tmp_path):
    fitted = segment(photograph(blobs()), model=model, scribbles=paint(blobs())).model
    save_model(fitted, tmp_path / "model.json")
    truth = blobs((90, 210), seed=1)
    labels = fitted.apply(photograph(truth, 1)).labels
    assert np.mean(labels != truth) < 0.04
    assert (load_model(tmp_path / "model.json").apply(photograph(truth, 1)).labels == labels).all()


def test_a_signal(model, blobs, paint):
    truth = blobs((3000,))
    image = add_noise(truth, "correlated", 0.15, reach=5)
    assert np.mean(segment(image, model=model, scribbles=paint(truth)).labels != truth) < 0.02


def test_a_noise_free_image(model, blobs, paint):
    assert (
        np.mean(segment(blobs(), model=model, scribbles=paint(blobs())).labels != blobs()) < 0.005
    )


def test_threads_change_nothing_and_cancelling_stops(model, blobs, paint):
    truth = blobs((360, 400))
    options = {"image": photograph(truth), "model": model, "scribbles": paint(truth)}
    reports = []
    one, three = (
        segment(**options, threads=1, progress=reports.append),
        segment(**options, threads=3),
    )
    assert np.array_equal(one.probabilities, three.probabilities)
    fractions = [report.fraction for report in reports]
    assert np.diff(fractions).min() > -1e-9

    def cancel(progress):
        if progress.fraction > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        segment(**options, progress=cancel)


@pytest.mark.parametrize("seed", range(30))
def test_any_shape_mask_and_strokes_give_a_sound_result(model, seed):
    rng = np.random.default_rng(seed)
    shape = (int(rng.choice([1, 2, 3, 9, 70])), int(rng.choice([2, 5, 40, 130])))[:: (-1) ** seed]
    image = rng.normal(size=(*shape, rng.choice([1, 3, 12]))).cumsum(axis=seed % 3)
    mask = rng.random(shape) < rng.choice([0.3, 1])
    mask[0, 0] = mask[-1, -1] = True
    classes = min(rng.choice([2, 3, 16]), mask.sum())
    painted = rng.integers(classes, size=shape)
    painted[rng.random(shape) >= rng.choice([0, 0.1, 1])] = 255
    painted[0, 0] = 1
    options = {
        "axes": "YXC",
        "mask": mask,
        "scribbles": painted,
        "estimator": ("ml", "bayes")[seed % 2],
    }
    result = segment(image, classes, model=model, **options)
    assert ((result.labels < classes) == mask).all()
    assert np.allclose(result.probabilities.sum(axis=-1), 1, atol=1e-4)
