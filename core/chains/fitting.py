"""Fitting a chain model to a scene: choose among starts on a few pixels, then run EM."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..classifier import Fit, FitRecord
from ..scene import Scene
from ..settings import Settings
from ..work import Work
from .candidate import Candidate
from .chain import Chain
from .decoding import TRIAL_PIXELS
from .em import Estimate, best_of, limits_of
from .laws import choose_noise
from .sample import Sample, draw_sample

_RACE_ITERATIONS = 20


def chain_model(
    starts: Callable[[Settings], list[Chain]],
) -> Callable[[Scene, Settings, Work], Fit]:
    """The fitting function of the model whose chains start from `starts`."""

    def fit(scene: Scene, settings: Settings, work: Work) -> Fit:
        sample, chains = draw_sample(scene, settings.fit_pixels, work.part(0, 0)), starts(settings)
        trial = sample.thinned(TRIAL_PIXELS)
        best = choose_noise(scene, trial, chains[0], settings, work.part(0, 0.1))
        best = race_chains(best, chains, settings, work.part(0.1, 0.3))
        best, record = finish(scene, sample, best, settings, work.part(0.3, 1))
        return Fit(best.classifier(scene, settings.scans or 1), record)

    return fit


def race_chains(
    best: Candidate, chains: Sequence[Chain], settings: Settings, work: Work
) -> Candidate:
    """Run each of `chains` a little, from the noise of `best`, and keep the best by BIC."""
    first = best.estimate
    rivals = [Estimate(chain, first.noise, first.smoother.sites, first.limits) for chain in chains]
    iterations = min(_RACE_ITERATIONS, settings.max_iterations)
    return replace(best, estimate=best_of(rivals, iterations, work))


def finish(
    scene: Scene, sample: Sample, best: Candidate, settings: Settings, work: Work
) -> tuple[Candidate, FitRecord]:
    """Run EM to its end on the whole sample."""
    chain, noise, prepared = best.estimate.chain, best.estimate.noise, best.prepare(sample)
    limits = limits_of(prepared, settings.classes)
    estimate = Estimate(chain, noise, prepared.sites(noise.lagged), limits)
    offset = -float(np.log(scene.units.spread).sum())  # back to the stored units
    if best.scale is not None:
        offset += float(best.scale.log_slopes(sample.values).mean())
    estimate.run(settings.max_iterations, settings.tolerance, work.part(0, 0.95), offset)
    last = estimate.smoother.expect(
        estimate.noise.densities(), estimate.chain.states(), work.part(0.95, 1)
    )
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
