import numpy as np
import pytest

from peanoseg.core import SETS, InputError, sample_set, scan_order

SITES = np.arange(1, 4097)


@pytest.mark.parametrize(
    ("name", "classes", "delta"),
    [
        ("B.1", 2, SITES / 4096),
        ("B.2", 2, 3 / 4 + np.sin(SITES / 5) / 4),
        ("B.3", 3, SITES / 4096),
        ("B.4", 3, 3 / 4 + np.sin(SITES / 5) / 4),
    ],
)
def test_set_b_has_the_published_delta(name, classes, delta):
    sample = sample_set(name)
    np.testing.assert_allclose(sample.delta, delta, atol=1e-6)
    assert sample.classes == classes
    assert set(sample.truth) == set(range(classes))
    assert sample.regimes is None


@pytest.mark.parametrize("name", SETS)
def test_classes_stay_as_often_as_delta_says(name):
    samples = [sample_set(name, seed) for seed in range(30)]
    stayed = np.concatenate([s.truth[1:] == s.truth[:-1] for s in samples])
    delta = np.concatenate([s.delta[1:] for s in samples])
    for fifth in np.array_split(np.argsort(delta, kind="stable"), 5):
        assert stayed[fifth].mean() == pytest.approx(delta[fifth].mean(), abs=0.012)


@pytest.mark.parametrize("name", SETS)
def test_class_k_is_normal_about_2k(name):
    sample = sample_set(name, 3)
    residuals = sample.pixels - 2.0 * sample.truth
    assert residuals.mean() == pytest.approx(0, abs=0.06)
    assert residuals.std() == pytest.approx(1, abs=0.04)


def test_a_move_goes_to_either_other_class_alike():
    steps = np.diff(sample_set("B.3").truth.astype(int)) % 3
    assert (steps == 1).sum() / (steps > 0).sum() == pytest.approx(0.5, abs=0.04)


def test_set_a_switches_between_three_regimes():
    samples = [sample_set("A", seed) for seed in range(100)]
    regimes = np.array([sample.regimes for sample in samples])
    assert (np.diff(regimes) != 0).mean() == pytest.approx(0.002, rel=0.12)
    assert set(regimes[:, 0]) == {0, 1, 2}
    np.testing.assert_allclose(samples[0].delta, np.array([0.99, 0.5, 0.01])[regimes[0]], 1e-6)


def test_the_image_is_the_signal_laid_along_the_scan():
    signal, image = sample_set("A", 7), sample_set("A", 7, as_image=True)
    for field in "pixels", "truth", "delta", "regimes":
        assert getattr(image, field).shape == (64, 64)
        along = getattr(image, field).ravel()[scan_order(64, 64)]
        np.testing.assert_array_equal(along, getattr(signal, field))


def test_an_unknown_set_is_refused():
    with pytest.raises(InputError, match=r"B\.4, got 'C'"):
        sample_set("C")
