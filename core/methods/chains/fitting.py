"""Fitting a chain model to an image: choose among starts on a few pixels, then run EM."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...numerics.sampling import Sampler
from ...runtime.units import Units
from ...settings import Settings
from ..classifier import Fit, FitRecord
from .candidate import Candidate
from .chain import Chain
from .decoding import TRIAL_PIXELS
from .em import Estimate, best_of, limits_of
from .laws import choose_noise
from .sample import Sample, draw_sample
from .viterbi import ViterbiClassifier

_RACE_ITERATIONS = 20


def chain_model(
    starts: Callable[[Settings], Sequence[Chain]],
) -> Callable[[Sampler, Settings], Fit]:
    """The fitting function of the model whose chains start from `starts`."""

    def fit(sampler: Sampler, settings: Settings) -> Fit:
        sample, chains = draw_sample(sampler, settings.fit_pixels), starts(settings)
        trial = sample.thinned(TRIAL_PIXELS)
        best = choose_noise(sampler.units, trial, chains[0], settings)
        return finished_model(sampler, sample, race_chains(best, chains, settings), settings, 1)

    return fit


def finished_model(
    sampler: Sampler, sample: Sample, best: Candidate, settings: Settings, scans: int
) -> Fit:
    """Fit `best` to the whole sample, and decode as the settings say, by default over `scans`."""
    best, record = finish(sampler.units, sample, best, settings)
    chain = best.classifier(sampler, settings.scans or scans)
    return Fit(ViterbiClassifier(chain) if settings.decoding == "map" else chain, record)


def race_chains(best: Candidate, chains: Sequence[Chain], settings: Settings) -> Candidate:
    """Run each of `chains` a little, from the noise of `best`, and keep the best by BIC."""
    first = best.estimate
    rivals = [Estimate(chain, first.noise, first.smoother.sites, first.limits) for chain in chains]
    iterations = min(_RACE_ITERATIONS, settings.max_iterations)
    return replace(best, estimate=best_of(rivals, iterations))


def finish(
    units: Units, sample: Sample, best: Candidate, settings: Settings
) -> tuple[Candidate, FitRecord]:
    """Run EM, SEM or ICE to its end on the whole sample."""
    chain, noise, prepared = best.estimate.chain, best.estimate.noise, best.prepare(sample)
    limits = limits_of(prepared, settings.classes)
    sites = prepared.sites(noise.lagged)
    estimate = Estimate(chain, noise, sites, limits, settings.fitting, settings.seed)
    offset = -float(np.log(units.spread).sum())  # back to the stored units
    if best.scale is not None:
        offset += float(best.scale.log_slopes(sample.values).mean())
    estimate.run(settings.max_iterations, settings.tolerance, offset)
    last = estimate.smoother.expect(estimate.noise.densities(), estimate.chain.states())
    log_likelihood = last.log_likelihood + offset * len(sample)
    parameters = estimate.parameter_count + best.light_parameters
    record = FitRecord(
        len(estimate.history),
        "converged" if estimate.converged else "iteration limit",
        log_likelihood,
        float(parameters * np.log(len(sample)) - 2 * log_likelihood),
        tuple(each + offset for each in estimate.history),
    )
    return replace(best, estimate=estimate), record
