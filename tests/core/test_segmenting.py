"""Every model, on the inputs that break such tools."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from peanoseg.core import Cancelled, InputError, draw_classes, fit, segment
from peanoseg.core.internal import MODELS

UNSUPERVISED = [name for name, model in MODELS.items() if not model.needs_strokes]
CHAINS = ["auto", "hmc", "shmc", "hemc", "shemc"]
TRUTH = draw_classes("coast", 72, 90)
NOISY = 2.5 * TRUTH + np.random.default_rng(0).standard_normal(TRUTH.shape)

each_model = pytest.mark.parametrize("model", UNSUPERVISED)
each_noise = pytest.mark.parametrize("noise", ["shared", "per-class", "speckle", "auto"])


def check_sane(result, valid, classes):
    assert result.labels.dtype == np.uint8
    assert np.array_equal(result.labels == 255, ~valid)
    assert result.labels[valid].max() < classes
    assert result.probabilities.dtype == np.float32
    assert result.probabilities.shape == (*valid.shape, classes)
    assert np.abs(result.probabilities.sum(axis=-1) - 1).max() < 1e-4
    assert np.array_equal(result.probabilities.argmax(axis=-1)[valid], result.labels[valid])
    assert all(
        np.isfinite(each) for each in (result.log_likelihood, result.bic) if each is not None
    )
    assert result.model.description


def random_problem(seed):
    rng = np.random.default_rng(seed)
    sizes = [1, 2, 3, 7, 33, 64, 90]
    shape = (rng.choice([5, 64, 3000]),) if seed % 7 == 0 else tuple(rng.choice(sizes, 2))
    levels = np.cumsum(rng.random(shape) < 0.05, axis=-1) % 3
    pixels = 30 * levels + rng.choice([0, 1, 20]) * rng.standard_normal(shape)
    if len(shape) == 2 and rng.random() < 0.4:
        pixels = pixels[..., None] * rng.random(3) + rng.choice([0, 5]) * rng.random((*shape, 3))
    pixels = np.abs(pixels).astype(rng.choice(["u1", ">u2", "i4", "f2", "f4", "f8"]))
    mask = rng.random(shape) < rng.choice([0.1, 0.7, 1, 1])
    options = {
        "model": UNSUPERVISED[seed % len(UNSUPERVISED)] if seed % 2 else "auto",
        "noise": rng.choice([None, None, "shared", "per-class", "speckle", "auto"]),
        "lighting": rng.choice([None, None, True, False]),
        "outliers": bool(rng.random() < 0.8),
    }
    classes = int(rng.choice([2, 2, 3, 5]))
    if rng.random() < 0.2:
        options["scribbles"] = np.where(rng.random(shape) < 0.05, levels % classes, 255)
    return pixels, classes, mask, options


@pytest.mark.parametrize("seed", range(100))
def test_any_input_gives_a_sane_repeatable_result_or_a_plain_message(seed):
    pixels, classes, mask, options = random_problem(seed)
    if len(np.unique(pixels[mask], axis=0)) < classes:
        with pytest.raises(InputError, match=r"constant|no pixel|distinct values"):
            segment(pixels, classes, mask=mask, **options)
        return
    result = segment(pixels, classes, mask=mask, threads=1, **options)
    check_sane(result, mask, classes)
    again = segment(pixels, classes, mask=mask, threads=3, **options)
    assert np.array_equal(result.probabilities, again.probabilities)


@each_model
def test_scale_offset_type_and_layout_do_not_matter(model):
    stored = np.rint(NOISY * 20 + 100)
    expected = segment(stored, model=model).labels
    for same in (stored.astype(">i2"), np.asfortranarray(stored, np.float32)):
        assert np.array_equal(segment(same, model=model).labels, expected)
    for scaled in (stored * 1e-9, stored * 1e30, stored + 1e9, stored - 500):
        assert np.mean(segment(scaled, model=model).labels != expected) < 1e-3


@each_model
def test_repeated_and_constant_channels_change_nothing(model):
    colour = np.dstack([np.full_like(NOISY, 7), NOISY, NOISY, 3 * NOISY + 1])
    assert np.array_equal(segment(colour, model=model).labels, segment(NOISY, model=model).labels)


@each_model
@each_noise
def test_a_stray_extreme_pixel_upsets_nothing(model, noise):
    clean = NOISY * 4 + 100
    hot = clean.copy()
    hot[30, 40] = 65535
    before, after = (segment(each, model=model, noise=noise).labels for each in (clean, hot))
    assert np.mean(before != after) < 0.01


@each_model
@pytest.mark.parametrize("noise", [None, "per-class"])
def test_noise_free_images_come_back_exactly(model, noise):
    truth = draw_classes("sunset", 80, 100)
    assert np.array_equal(segment(truth * 100, 3, model=model, noise=noise).labels, truth)


@each_model
def test_a_speck_on_a_large_flat_image_is_its_own_class(model):
    image = np.zeros((700, 900), np.uint8)
    image[333:336, 611:614] = 9
    assert np.array_equal(segment(image, model=model).labels, image // 9)


@each_model
def test_a_few_pixels_are_parted_by_value(model):
    assert segment([[1.0, 9.0], [8.5, 1.2]], model=model).labels.tolist() == [[0, 1], [1, 0]]
    assert set(segment([[-1.9, 0.3, 1.4], [0.1, np.nan, -0.6]], model=model).labels.flat) == {
        0,
        1,
        255,
    }


@pytest.mark.parametrize("model", CHAINS)
@each_noise
def test_a_clipped_or_coarse_image_is_still_parted(model, noise):
    for pixels in (np.maximum(NOISY - 1, 0), np.clip(np.rint(NOISY / 1.5 + 2), 0, None)):
        result = segment(pixels, model=model, noise=noise)
        assert np.mean(result.labels != TRUTH) < (0.25 if noise == "shared" else 0.13)


@pytest.mark.parametrize("model", CHAINS)
def test_a_region_far_beyond_the_bright_class_joins_it(model):
    pixels = NOISY.copy()
    pixels[2:10, 2:10] = 300
    assert segment(pixels, model=model).labels[3:9, 3:9].all()


@each_model
def test_pixels_without_data_take_no_part(model):
    mask = np.ones(TRUTH.shape, bool)
    mask[10:30, 20:70] = False
    expected = segment(NOISY, model=model, mask=mask)
    check_sane(expected, mask, 2)
    for filler in (np.nan, np.inf, 1e6):
        found = segment(np.where(mask, NOISY, filler), model=model, mask=mask | (filler != 1e6))
        assert np.array_equal(found.labels, expected.labels)


@each_model
def test_a_fitted_model_segments_other_images_alike(model):
    result = segment(NOISY, model=model)
    assert np.array_equal(result.model.apply(NOISY).labels, result.labels)
    assert result.model.apply(np.full((40, 40), 2.5)).labels.all()
    assert (result.model.apply(np.full((3, 3), np.nan)).labels == 255).all()
    with pytest.raises(InputError, match="channel"):
        result.model.apply(np.zeros((8, 8, 3)))


@each_model
def test_one_fit_serves_several_images(model):
    dark = np.random.default_rng(1).standard_normal((50, 60))
    fitted = fit([dark, NOISY], model=model)
    assert np.mean(fitted.apply(NOISY).labels != TRUTH) < 0.15
    assert fitted.apply(dark).labels.mean() < 0.15


@each_model
def test_painted_classes_keep_their_numbers(model):
    scribbles = np.full(TRUTH.shape, 255, np.uint8)
    scribbles[12::12][TRUTH[12::12] == 1] = 0  # the bright class alone, as class 0
    result = segment(NOISY, model=model, scribbles=scribbles)
    assert (result.labels[scribbles == 0] == 0).all()
    assert np.mean(result.labels != 1 - TRUTH) < 0.15


@each_model
def test_progress_rises_and_can_cancel(model):
    seen = []
    segment(NOISY, model=model, progress=lambda progress: seen.append(progress.fraction))
    assert np.diff(seen).min() > -1e-9
    assert seen[-1] == pytest.approx(1)

    def cancel(progress):
        raise Cancelled

    with pytest.raises(Cancelled):
        segment(NOISY, model=model, progress=cancel, threads=2)


def test_large_images_do_not_depend_on_threads_or_on_other_runs():
    pixels = np.tile(NOISY, (8, 7))
    for model in ("auto", "shmc"):
        with ThreadPoolExecutor(2) as pool:
            one, five = pool.map(lambda n, m=model: segment(pixels, model=m, threads=n), (1, 5))
        assert np.array_equal(one.probabilities, five.probabilities)


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.ones((1, 1)), {}, "constant"),
        (np.full((4, 4), np.nan), {}, "no pixel"),
        (np.zeros((0, 4)), {}, "none empty"),
        (np.zeros((2, 2, 2, 2, 2)), {}, "1 to 4 axes"),
        (np.zeros((3, 8, 100)), {"axes": "YXC"}, "at most 64 channels"),
        (np.zeros((40, 64, 64)), {}, "needs axes"),
        (np.zeros((2, 2, 2, 2)), {}, "needs axes"),
        (NOISY, {"axes": "ZYX"}, 'axes must be "XC" or "YX"'),
        (NOISY, {"spacing": (1, 0)}, "spacing must be a positive number for each of YX"),
        (NOISY, {"maps": ["odds"]}, "each of maps must be one of"),
        (np.ones((4, 4), complex), {}, "real numbers"),
        (TRUTH, {"classes": 3}, "2 distinct values"),
        (NOISY, {"classes": 17}, "classes must be .* from 2 to 16, got 17"),
        (NOISY, {"regime": 2}, "keyword must be one of"),
        (NOISY, {"regimes": 0}, "regimes"),
        (NOISY, {"model": "unet"}, "model must be one of"),
        (NOISY, {"noise": "pink"}, "noise must be one of"),
        (NOISY, {"noise": "speckle"}, "negative"),
        (NOISY, {"tolerance": -1}, "tolerance"),
        (NOISY, {"threads": 0}, "threads"),
        (NOISY, {"mask": np.ones((2, 2))}, r"mask .* \(72, 90\), got \(2, 2\)"),
        (NOISY, {"scribbles": np.full(TRUTH.shape, 2)}, "classes 0 to 1"),
        (np.broadcast_to(np.uint8(0), (10**6, 10**6)), {}, "needs about [0-9,.]+ GB of memory"),
        (NOISY, {"model": "plugin"}, "paint"),
    ],
)
def test_bad_input_gets_a_plain_message(image, options, message):
    with pytest.raises(InputError, match=message):
        segment(image, **options)
