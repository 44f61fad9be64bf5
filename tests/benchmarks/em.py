"""One EM iteration, against two libraries for hidden Markov models and against the processor."""

from functools import partial

import jax
import numpy as np
from dynamax.hidden_markov_model import hmm_smoother
from hmmlearn.hmm import GaussianHMM

from images import noisy_drawing
from peanoseg.core import scan_order, segment
from timing import TARGET_HEADER, THREADS, at_least, peak_rate, reported, side_of, steady


def iterations(options):
    """One EM iteration on 1 Mpixel

    The target is for our whole call of 100 iterations, starts and decoding included, over 100.
    One more iteration is what a call of 200 takes beyond that, over 100.
    dynamax runs the E-step alone, jitted, on a batch of unconnected pieces. The processor's limit
    is its rate on a large float32 matrix product.
    """
    yield TARGET_HEADER
    pixels = noisy_drawing(side_of(1024, options))
    signal = pixels.ravel()[scan_order(*pixels.shape)]
    peak = peak_rate(THREADS, options)
    yield reported("The processor's limit", peak / 1e9, " G multiply-adds/s")
    whole = partial(segment, pixels, max_iterations=100, tolerance=0, fit_pixels=None)
    for name, states, choice in (
        ("HMC", 2, {"model": "hmc"}),
        ("SHMC(3)", 6, {"model": "shmc", "regimes": 3}),
    ):
        seconds, result = steady(partial(whole, **choice, threads=THREADS), options)
        ours = seconds / result.iterations
        longer = partial(whole, **choice, threads=THREADS, max_iterations=200)
        further = (steady(longer, options)[0] - seconds) / 100
        hmmlearn, dynamax = _hmmlearn(signal, states, options), _dynamax(signal, states, options)
        yield reported(name, 1e3 * ours, " ms")
        yield reported(f"{name}, one more iteration", 1e3 * further, " ms")
        yield reported(f"hmmlearn (scaling), {states} states", 1e3 * hmmlearn, " ms")
        yield reported(f"dynamax, {states} states", 1e3 * dynamax, " ms")
        yield at_least(90, f"{name}: speed over hmmlearn's", hmmlearn / ours, "×")
        yield reported(f"{name}: the same for one more iteration", hmmlearn / further, "×")
        yield reported(f"{name}: speed over dynamax's", dynamax / ours, "×")
        count = _multiply_adds(states, classes=2)
        share = 100 * count * pixels.size / ours / peak
        yield reported(f"{name}: {count} multiply-adds a pixel", share, "% of the limit")


def _multiply_adds(states, classes):
    """For one grey pixel. A lone product counts as one; lone sums and comparisons do not."""
    transitions = 3 * states**2  # forward, backward and the expected counts
    products = 5 * states  # by the emission and the scale each way, and of the two passes
    densities = (2 + 5) * classes  # the square, and the polynomial of exp2
    moments = 3 * classes
    return transitions + products + densities + moments


def _start(states):
    """The initial law, transitions and means from which both peers set out."""
    initial = np.full(states, 1 / states)
    return initial, 0.9 * np.eye(states) + 0.1 * initial, np.linspace(1, 2, states)


def _hmmlearn(signal, states, options):
    def fit():
        model = GaussianHMM(states, n_iter=5, tol=-np.inf, init_params="", implementation="scaling")
        model.startprob_, model.transmat_, means = _start(states)
        model.means_, model.covars_ = means[:, None], np.full((states, 1), 0.25)
        return model.fit(column).monitor_.iter

    column = signal.astype(np.float64)[:, None]
    seconds, count = steady(fit, options, 3)
    return seconds / count


def _dynamax(signal, states, options):
    initial, transitions, means = (jax.numpy.float32(each) for each in _start(states))

    @jax.jit
    @jax.vmap
    def expect(piece):
        log_densities = jax.scipy.stats.norm.logpdf(piece[:, None], means, 0.5)
        posterior = hmm_smoother(initial, transitions, log_densities)
        moments = jax.numpy.stack([piece**0, piece, piece**2]) @ posterior.smoothed_probs
        return posterior.marginal_loglik, posterior.trans_probs, moments

    batches = (jax.numpy.asarray(signal.reshape(pieces, -1)) for pieces in (64, 1024))
    return min(
        steady(lambda batch=batch: jax.block_until_ready(expect(batch)), options)[0]
        for batch in batches
    )
