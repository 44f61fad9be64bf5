"""Fitting a chain model to a scene: choose among starts on a few pixels, then run EM."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Doubles
from ..classifier import Fit, FitRecord
from ..errors import InputError
from ..scene import Scene
from ..settings import Settings
from ..strokes import find_anchors
from ..work import Work
from .chain import Chain
from .decoding import TRIAL_PIXELS, ChainClassifier
from .em import Estimate, best_of
from .lighting import TERM_COUNT, evened, refine_lighting, rough_lighting
from .noise import Limits, Noise, Spread, least_variance
from .sample import Sample, draw_sample
from .scale import SPECKLE_POWER, PowerScale, power_scale
from .starts import noise_starts

_SPREADS: dict[str, Spread] = {
    "shared": "shared",
    "per-class": "per-class",
    "speckle": "proportional",
}


@dataclass(frozen=True, eq=False)
class Candidate:
    """An estimate, with the scale and the light under which it sees the pixels."""

    estimate: Estimate
    scale: PowerScale | None = None
    lighting: Doubles | None = None
    log_slope: float = 0.0  # the scale's mean log-Jacobian

    def prepare(self, sample: Sample) -> Sample:
        """The sample as the estimate sees it."""
        if self.scale is not None:
            sample = sample.with_values(self.scale.apply(sample.values))
        return sample if self.lighting is None else evened(sample, self.lighting)

    def classifier(self, scene: Scene, scans: int) -> ChainClassifier:
        """With the classes numbered from dark to bright, or as painted."""
        chain, noise = self.estimate.chain, self.estimate.noise
        means = noise.means if self.scale is None else self.scale.invert(noise.means)
        order = self.estimate.limits.anchors.class_order(means @ scene.units.brightness)
        return ChainClassifier(
            chain.renumbered(order), noise.renumbered(order), self.scale, self.lighting, scans
        )


def chain_model(
    starts: Callable[[Settings], list[Chain]],
) -> Callable[[Scene, Settings, Work], Fit]:
    """The fitting function of the model whose chains start from `starts`."""

    def fit(scene: Scene, settings: Settings, work: Work) -> Fit:
        sample = draw_sample(scene, settings.fit_pixels)
        trial, chains = sample.thinned(TRIAL_PIXELS), starts(settings)
        law = settings.noise or "shared"
        best = start_noise(scene, trial, chains[0], law, settings, work.part(0, 0.1))
        best = race_chains(best, chains, len(sample), settings, work.part(0.1, 0.3))
        best, record = finish(scene, sample, best, settings, work.part(0.3, 1))
        return Fit(best.classifier(scene, settings.scans or 1), record)

    return fit


def new_estimate(chain: Chain, noise: Noise, sample: Sample) -> Estimate:
    """Ready to run on `sample`."""
    return Estimate(chain, noise, sample.sites(noise.lagged), _limits(sample, len(noise.means)))


def start_noise(
    scene: Scene, trial: Sample, chain: Chain, law: str, settings: Settings, work: Work
) -> Candidate:
    """The best of a few starts of one noise law, under uneven light if the settings say so."""
    scale, log_slope = None, 0.0
    if law == "speckle":
        if not could_be_speckle(scene, trial):
            raise InputError(
                'noise "speckle" needs intensities of 0 or more, got negative ones; '
                'for data in decibels use "shared"'
            )
        scale = power_scale(trial.values, scene.zero, SPECKLE_POWER)
        log_slope = float(scale.log_slopes(trial.values).mean())
        trial = trial.with_values(scale.apply(trial.values))

    def race(sample: Sample, part: Work) -> Estimate:
        limits, sites = _limits(sample, settings.classes), sample.sites()
        starts = noise_starts(
            sample.values, _SPREADS[law], settings.outliers, limits, settings.seed
        )
        estimates = [Estimate(chain, noise, sites, limits) for noise in starts]
        return best_of(estimates, min(8, settings.max_iterations), len(sample), part)

    if not settings.lighting:
        return Candidate(race(trial, work), scale, None, log_slope)
    found = []
    for index, degree in enumerate((0, 2)):
        part, rough = work.share(index, 2), rough_lighting(trial, degree)
        estimate = race(evened(trial, rough), part.part(0, 0.4))
        found.append(refine_lighting(trial, rough, estimate, part.part(0.4, 1)))
    lighting, estimate = max(found, key=lambda each: each[1].history[-1])
    return Candidate(estimate, scale, lighting, log_slope)


def could_be_speckle(scene: Scene, sample: Sample) -> bool:
    """Multiplicative noise leaves no pixel below zero; allow for a few that resampling did."""
    return bool(np.mean(sample.values < scene.zero[:, None] - 1e-5) < 0.01)


def race_chains(
    best: Candidate, chains: list[Chain], pixels: int, settings: Settings, work: Work
) -> Candidate:
    """Try the other `chains` with the noise of `best`, which has run on the first."""
    first = best.estimate
    others = [
        Estimate(each, first.noise, first.smoother.sites, first.limits) for each in chains[1:]
    ]
    winner = best_of([first, *others], min(20, settings.max_iterations), first.limits.pixels, work)
    return replace(best, estimate=winner)


def finish(
    scene: Scene, sample: Sample, best: Candidate, settings: Settings, work: Work
) -> tuple[Candidate, FitRecord]:
    """Run EM to its end on the whole sample."""
    estimate = new_estimate(best.estimate.chain, best.estimate.noise, best.prepare(sample))
    offset = -float(np.log(scene.units.spread).sum())  # back to the stored units
    if best.scale is not None:
        offset += float(best.scale.log_slopes(sample.values).mean())
    estimate.run(settings.max_iterations, settings.tolerance, work.part(0, 0.95), offset)
    estimate.smoother.settle(
        estimate.noise.densities(), estimate.chain.states(), work.part(0.95, 1)
    )
    log_likelihood = estimate.smoother.log_likelihood + offset * len(sample)
    parameters = estimate.parameter_count
    if best.lighting is not None:
        parameters += len(best.lighting) * (TERM_COUNT - 1)
    record = FitRecord(
        len(estimate.history),
        "converged" if estimate.converged else "iteration limit",
        log_likelihood,
        float(parameters * np.log(len(sample)) - 2 * log_likelihood),
        tuple(each + offset for each in estimate.history),
    )
    return replace(best, estimate=estimate), record


def _limits(sample: Sample, classes: int) -> Limits:
    anchors = find_anchors(sample.values, sample.marks, classes)
    return Limits(len(sample), least_variance(sample.values, classes), anchors)
