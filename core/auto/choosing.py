"""Auto's decisions: a noise law by likelihood, then a route by what that law leaves unexplained.

white residuals                        chain over several scans, with learned context
sharp edges under correlated noise     the field
anything else                          smoothing, and a cut between class levels
"""

from dataclasses import replace

from ..files.stored.regimes import WithRegimes
from ..methods.chains.candidate import Candidate, plainest_or_better
from ..methods.chains.decoding import TRIAL_PIXELS
from ..methods.chains.fitting import finish, race_chains
from ..methods.chains.hemc import hemc_starts
from ..methods.chains.laws import choose_noise, law_of
from ..methods.chains.pmc import start_pairwise
from ..methods.chains.sample import Sample, draw_sample
from ..methods.chains.shmc import PICTURE_STAYS, shmc_starts, switching_start
from ..methods.classifier import Fit, FitRecord
from ..methods.context.learning import learn_context
from ..methods.smoothing.route import fit_smoothed
from ..methods.spatial.field_fitting import fit_field_if_suited
from ..numerics.sampling import Sampler
from ..settings import FEWEST_PIXELS, Settings
from .painted import fit_painted
from .whiteness import is_smooth, leaves_white_noise

_REGIMES = 2  # calm and busy; with learned context, more earn nothing
# Past three scans, the context leaves more of them only a hundredth of the errors to remove.
_SCANS, _FEWEST_SCANS, _SCANNED_PIXELS = 8, 3, 8 << 20
_REGIME_SCANS = 2  # enough where the chain gives only the U map


def fit_auto(sampler: Sampler, settings: Settings) -> Fit:
    """Choose and fit whatever suits the image."""
    settings = replace(settings, noise=settings.noise or "auto")
    sample = draw_sample(sampler, settings.fit_pixels)
    if sampler.grid.is_line or len(sample) < FEWEST_PIXELS:
        return _fit_chain_alone(sampler, sample, settings)
    trial = sample.thinned(TRIAL_PIXELS)
    best, white = _explain(sampler, trial, settings)
    best = _with_regimes(best, settings)
    chained = None
    if white or settings.noise != "auto":
        chained = _fit_with_context(sampler, sample, best, white, settings)
    if sampler.painted() is not None:
        found = fit_painted(sampler, settings, chained)
    else:
        found = (
            chained
            or fit_field_if_suited(sampler, settings)
            or Fit(fit_smoothed(sampler, settings), FitRecord())
        )
    if found is chained:
        return found
    chain = best.classifier(sampler.units, settings.scans or _REGIME_SCANS)
    return Fit(WithRegimes(chain, found.classifier), found.record)


def _explain(sampler: Sampler, trial: Sample, settings: Settings) -> tuple[Candidate, bool]:
    """The likeliest noise law, and whether it leaves white noise.

    Likelihood nearly always favours uneven light, so that must earn its place by whitening.
    """
    regimes = _REGIMES if settings.classes < 5 else 1
    chain = switching_start(settings.classes, regimes, *PICTURE_STAYS)
    windows = sampler.windows(128, 120_000)

    def attempt(noise: str | None, lighting: bool) -> tuple[Candidate, bool]:
        asked = replace(settings, noise=noise, lighting=lighting)
        found = choose_noise(sampler.units, trial, chain, asked)
        found.estimate.run(min(20, settings.max_iterations), 1e-5)
        return found, leaves_white_noise(found.classifier(sampler.units, 1), windows)

    best, white = attempt(settings.noise, bool(settings.lighting))
    if white or settings.lighting is not None or is_smooth(windows):
        return best, white
    # Uneven light can make any law look like another, so the plainest is tried first.
    laws = dict.fromkeys(["shared" if settings.noise == "auto" else law_of(best), law_of(best)])
    for law in laws:
        lit, white = attempt(law, True)
        if white:
            return lit, True
    return best, False


def _with_regimes(best: Candidate, settings: Settings) -> Candidate:
    regimes = settings.regimes or _REGIMES
    if len(best.estimate.chain.auxiliary_names()) == regimes:
        return best
    start = switching_start(settings.classes, regimes, *PICTURE_STAYS)
    return race_chains(best, [start], settings)


def _fit_with_context(
    sampler: Sampler, sample: Sample, best: Candidate, white: bool, settings: Settings
) -> Fit:
    best, record = finish(sampler.units, sample, best, settings)
    if not white:  # the context would learn to predict the noise
        return Fit(best.classifier(sampler.units, settings.scans or _SCANS), record)
    scans = min(max(_SCANNED_PIXELS // sampler.grid.size, _FEWEST_SCANS), _SCANS)
    chain = best.classifier(sampler.units, settings.scans or scans)
    return Fit(learn_context(chain, sampler, settings.seed), record)


def _fit_chain_alone(sampler: Sampler, sample: Sample, settings: Settings) -> Fit:
    """A signal has no second dimension to learn from, so the BIC chooses everything."""
    trial, chains = sample.thinned(TRIAL_PIXELS), shmc_starts(settings) + hemc_starts(settings)
    best = choose_noise(sampler.units, trial, chains[0], settings)
    found = [race_chains(best, chains, settings)]
    if settings.noise == "auto" and len(sample) >= FEWEST_PIXELS:
        found.append(start_pairwise(found[0], trial, min(20, settings.max_iterations)))
    best, record = finish(sampler.units, sample, plainest_or_better(found), settings)
    return Fit(best.classifier(sampler.units, settings.scans or _SCANS), record)
