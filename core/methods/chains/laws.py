"""Choosing and starting a noise law, on a few pixels."""

from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...numerics.scale import power_scale
from ...runtime.units import Units
from ...settings import FEWEST_PIXELS, LAWS, Settings
from .candidate import Candidate, plainest_or_better
from .chain import Chain
from .em import Estimate, best_of, limits_of
from .lighting import evened, first_lightings, refine_lighting
from .noise import WhiteNoise
from .sample import Sample
from .starts import noise_starts

# So many spreads above zero, speckle is the same in every class, and its root would lose precision.
_FARTHEST_ZERO = 200


def choose_noise(units: Units, trial: Sample, chain: Chain, settings: Settings) -> Candidate:
    """The law that the settings name; for "auto", the likeliest, in even or uneven light."""
    if settings.noise != "auto":
        return start_noise(units, trial, chain, settings.noise or "shared", settings)
    laws = [
        name for name, law in LAWS.items() if law.power is None or _are_intensities(units, trial)
    ]
    found = [start_noise(units, trial, chain, law, settings) for law in laws]
    best = plainest_or_better(found)
    if settings.lighting is not None or len(trial) < FEWEST_PIXELS:
        return best
    lit = replace(settings, lighting=True)
    return plainest_or_better([best, start_noise(units, trial, chain, law_of(best), lit)])


def law_of(candidate: Candidate) -> str:
    """The name of the white noise law that `candidate` has."""
    noise = candidate.estimate.noise
    return noise.law if isinstance(noise, WhiteNoise) else "shared"


def start_noise(
    units: Units, trial: Sample, chain: Chain, law: str, settings: Settings
) -> Candidate:
    """The best of a few starts of one noise law, under uneven light if the settings say so."""
    scale, log_slope = None, 0.0
    if LAWS[law].power and (-units.zero > _FARTHEST_ZERO).any():
        law = "shared"
    if power := LAWS[law].power:
        if not _are_intensities(units, trial):
            raise InputError(
                f'noise "{law}" needs intensities of 0 or more, got negative ones; '
                'for data in decibels use "shared"'
            )
        scale = power_scale(trial.values, units.zero, power)
        log_slope = float(scale.log_slopes(trial.values).mean())
        trial = trial.with_values(scale.apply(trial.values))

    def race(sample: Sample) -> Estimate:
        limits, sites = limits_of(sample, settings.classes), sample.sites()
        starts = noise_starts(sample.values, law, settings.outliers, limits, settings.seed)
        estimates = [Estimate(chain, noise, sites, limits) for noise in starts]
        return best_of(estimates, min(16, settings.max_iterations))

    if not settings.lighting:
        return Candidate(race(trial), scale, None, log_slope)
    found = [
        refine_lighting(trial, rough, race(evened(trial, rough)))
        for rough in first_lightings(trial)
    ]
    lighting, estimate = max(found, key=lambda each: each[1].history[-1])
    return Candidate(estimate, scale, lighting, log_slope)


def _are_intensities(units: Units, sample: Sample) -> bool:
    """Multiplicative noise leaves no pixel below zero; allow for a few that resampling did."""
    return bool(np.mean(sample.values < units.zero[:, None] - 1e-5) < 0.01)
