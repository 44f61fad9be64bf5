"""The field: its energy against enumeration, and its fit under known noise."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

from peanoseg.core import Settings, add_noise, segment
from peanoseg.core.methods.spatial.field import Precision, field_scores
from peanoseg.core.methods.spatial.field_fitting import fit_field_if_suited
from peanoseg.core.numerics.sampling import Sampler
from peanoseg.core.runtime.source import check_source

WORKED = np.array([(0.1, 0.6, 1.7), (0.2, 0.7, 1.8), (0.3, 1.4, 1.9)])


def energies(white, means, precision, labellings, valid, boundary=0.5):
    """The field's energy of each labelling (N, H, W), straight from its definition."""
    residuals = white - means[labellings]
    total = precision.level / 2 * (residuals[:, valid] ** 2).sum(axis=1)
    for first, second in itertools.combinations(map(tuple, np.argwhere(valid)), 2):
        distance = np.hypot(*np.subtract(first, second))
        if distance < 1.5:
            weight = precision.axial if distance == 1 else precision.diagonal
            total += weight / 2 * (residuals[:, *first] - residuals[:, *second]) ** 2
            total += boundary / distance * (labellings[:, *first] != labellings[:, *second])
    return total


def labellings_of(shape, classes):
    return np.reshape(list(itertools.product(range(classes), repeat=np.prod(shape))), (-1, *shape))


def solve(white, means, precision, valid, boundary=0.5):
    return field_scores(
        white[None].astype("f4"), means[:, None].astype("f4"), precision, valid, boundary
    )


def test_worked_example():
    precision, deviation, valid = Precision.of(3, False), 0.5, np.ones((3, 3), bool)
    assert np.divide(precision, deviation**2) == pytest.approx(
        (0.069506, 3.828995, 0.261558), abs=1e-5
    )
    white, means = WORKED / deviation, np.array([0, 1]) / deviation
    labels = solve(white, means, precision, valid).argmax(axis=0)
    assert labels.tolist() == [[0, 0, 1], [0, 0, 1], [0, 1, 1]]
    energy = energies(white, means, precision, labels[None], valid)
    assert energy == pytest.approx([5.408487], abs=1e-5)


@pytest.mark.parametrize(("shape", "classes"), [((3, 4), 2), ((4, 3), 2), ((3, 3), 3)])
def test_solver_finds_the_least_energy(shape, classes):
    every, means, excess = labellings_of(shape, classes), 2.0 * np.arange(classes), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        reach, valid = rng.uniform(0.3, 3), rng.random(shape) < 0.9
        white = (
            2 * add_noise(rng.integers(classes, size=shape), "correlated", 0.5, seed, reach=reach)
            - 2
        )
        precision = Precision.of(reach, False)
        found = solve(white, means, precision, valid).argmax(axis=0)
        least = energies(white, means, precision, every, valid).min()
        excess.append(energies(white, means, precision, found[None], valid)[0] - least)
    assert np.count_nonzero(np.array(excess) > 1e-4) <= 2


@pytest.mark.parametrize("shape", [(1, 8), (8, 1)])
def test_scores_of_a_signal_are_exact(shape):
    white, means = np.random.default_rng(0).normal(2, 2, shape), np.array([0.0, 2, 4])
    precision, valid, every = Precision.of(2, True), np.ones(shape, bool), labellings_of(shape, 3)
    energy = energies(white, means, precision, every, valid, boundary=3)[:, None, None]
    least = np.array([np.where(every == k, energy, np.inf).min(axis=0) for k in range(3)])
    scores = solve(white, means, precision, valid, boundary=3)
    assert scores - scores[0] == pytest.approx(least[0] - least, abs=1e-3)


@pytest.mark.parametrize("painted", [False, True])
@pytest.mark.parametrize(
    ("classes", "reach", "limit"), [(2, 2, 0.025), (2, 10, 1e-3), (4, 20, 1e-3)]
)
def test_edges_are_found_under_clouds(blobs, paint, classes, reach, limit, painted):
    truth = blobs(classes=classes)
    image = add_noise(truth, "correlated", 0.5, reach=reach)
    result = segment(image, classes, model="field", scribbles=paint(truth) if painted else None)
    assert np.mean(result.labels != truth) < limit
    assert result.model.classifier.levels.reach == pytest.approx(reach, rel=0.5)


def test_probabilities_foretell_the_mistakes(blobs):
    truth = blobs((256, 256))
    result = segment(add_noise(truth, "correlated", 0.5, reach=2), model="field")
    expected = 1 - result.probabilities.max(axis=-1).mean()
    assert expected == pytest.approx(np.mean(result.labels != truth), rel=0.35)


def test_tiles_leave_no_seams(blobs):
    truth = blobs((400, 1300))
    labels = segment(add_noise(truth, "correlated", 0.5, reach=10), model="field").labels
    assert np.mean(labels != truth) < 3e-4


def test_a_drift_is_corrected(blobs, paint):
    truth, (y, x) = blobs(), np.ogrid[-1:1:160j, -1:1:160j]
    image = add_noise(truth, "white", 0.5) + 0.7 * x - y**2
    result = segment(image, model="field", scribbles=paint(truth))
    assert "lighting corrected" in result.model.description
    assert np.mean(result.labels != truth) < 0.03


def test_it_is_suited_only_to_sharp_edges_under_clouds(blobs):
    def suited(image):
        return (
            fit_field_if_suited(Sampler([check_source(image, 2)], None, 2), Settings()) is not None
        )

    truth = blobs()
    clouds = add_noise(np.zeros_like(truth), "correlated", 0.5, reach=5)
    hot = np.random.default_rng(0).random(truth.shape) < 0.001
    assert suited(truth + clouds)
    assert suited(np.where(hot, 1e4, truth + clouds))
    assert not suited(clouds)
    assert not suited(ndimage.gaussian_filter(truth * 1.0, 1.5) + clouds / 4)
    assert not suited(add_noise(truth, "white", 0.5))
