"""Auto's decisions: a noise law by likelihood, then a route by what that law leaves unexplained.

white residuals                        chain over several scans, with learned context
sharp edges under correlated noise     the field
anything else                          smoothing, and a cut between class levels
"""

from dataclasses import replace

import numpy as np

from ..chains.backing import WithRegimes
from ..chains.candidate import Candidate, plainest_or_better
from ..chains.decoding import TRIAL_PIXELS
from ..chains.fitting import finish, race_chains
from ..chains.hemc import hemc_starts
from ..chains.laws import choose_noise, law_of
from ..chains.pmc import start_pairwise
from ..chains.sample import Sample, draw_sample
from ..chains.shmc import PICTURE_STAYS, shmc_starts, switching_start
from ..classifier import Fit, FitRecord
from ..context.learning import learn_context
from ..sampling import patchwork
from ..scene import Scene
from ..settings import FEWEST_PIXELS, Settings
from ..smoothing.route import fit_smoothed
from ..spatial.field_fitting import fit_field_if_suited
from ..work import Work
from .painted import fit_painted
from .whiteness import is_smooth, leaves_white_noise

_REGIMES = 2  # calm and busy; with learned context, more earn nothing
# Past three scans, the context leaves more of them only a hundredth of the errors to remove.
_SCANS, _FEWEST_SCANS, _SCANNED_PIXELS = 8, 3, 8 << 20
_REGIME_SCANS = 2  # enough where the chain gives only the U map


def fit_auto(scene: Scene, settings: Settings, work: Work) -> Fit:
    """Choose and fit whatever suits the scene."""
    settings = replace(settings, noise=settings.noise or "auto")
    sample = draw_sample(scene, settings.fit_pixels, work.part(0, 0))
    if min(scene.valid.shape) == 1 or np.count_nonzero(scene.valid) < FEWEST_PIXELS:
        return _fit_chain_alone(scene, sample, settings, work)
    trial = sample.thinned(TRIAL_PIXELS)
    best, white = _explain(scene, trial, settings, work.part(0, 0.35))
    best = _with_regimes(best, settings, work.part(0.35, 0.4))
    chained = None
    if white or settings.noise != "auto":
        chained = _fit_with_context(scene, sample, best, white, settings, work.part(0.4, 0.9))
    rest = work.part(0.4 if chained is None else 0.9, 1)
    if scene.scribbles is not None:
        found = fit_painted(scene, settings, rest, chained)
    else:
        found = (
            chained
            or fit_field_if_suited(scene, settings, rest.part(0, 0.3))
            or Fit(fit_smoothed(scene, settings, rest.part(0.3, 1)), FitRecord())
        )
    if found is chained:
        return found
    chain = best.classifier(scene, settings.scans or _REGIME_SCANS)
    return Fit(WithRegimes(chain, found.classifier), found.record)


def _explain(scene: Scene, trial: Sample, settings: Settings, work: Work) -> tuple[Candidate, bool]:
    """The likeliest noise law, and whether it leaves white noise.

    Likelihood nearly always favours uneven light, so that must earn its place by whitening.
    """
    regimes = _REGIMES if settings.classes < 5 else 1
    chain = switching_start(settings.classes, regimes, *PICTURE_STAYS)
    patches = patchwork(scene)

    def attempt(noise: str | None, lighting: bool, part: Work) -> tuple[Candidate, bool]:
        asked = replace(settings, noise=noise, lighting=lighting)
        found = choose_noise(scene, trial, chain, asked, part.part(0, 0.6))
        found.estimate.run(min(20, settings.max_iterations), 1e-5, part.part(0.6, 0.8))
        prepared = found.prepare_patches(patches, scene.frame)
        return found, leaves_white_noise(found.classifier(scene, 1), prepared, part.part(0.8, 1))

    best, white = attempt(settings.noise, bool(settings.lighting), work.part(0, 0.5))
    if white or settings.lighting is not None or is_smooth(patches.scene):
        return best, white
    # Uneven light can make any law look like another, so the plainest is tried first.
    laws = dict.fromkeys(["shared" if settings.noise == "auto" else law_of(best), law_of(best)])
    for index, law in enumerate(laws):
        lit, white = attempt(law, True, work.part(0.5, 1).share(index, len(laws)))
        if white:
            return lit, True
    return best, False


def _with_regimes(best: Candidate, settings: Settings, work: Work) -> Candidate:
    regimes = settings.regimes or _REGIMES
    if len(best.estimate.chain.auxiliary_names()) == regimes:
        return best
    start = switching_start(settings.classes, regimes, *PICTURE_STAYS)
    return race_chains(best, [start], settings, work)


def _fit_with_context(
    scene: Scene, sample: Sample, best: Candidate, white: bool, settings: Settings, work: Work
) -> Fit:
    best, record = finish(scene, sample, best, settings, work.part(0, 0.3))
    if not white:  # the context would learn to predict the noise
        return Fit(best.classifier(scene, settings.scans or _SCANS), record)
    scans = min(max(_SCANNED_PIXELS // scene.valid.size, _FEWEST_SCANS), _SCANS)
    chain = best.classifier(scene, settings.scans or scans)
    prepared = best.prepare_patches(patchwork(scene, 171), scene.frame)
    return Fit(learn_context(chain, prepared, settings.seed, work.part(0.3, 1)), record)


def _fit_chain_alone(scene: Scene, sample: Sample, settings: Settings, work: Work) -> Fit:
    """A signal has no second dimension to learn from, so the BIC chooses everything."""
    trial, chains = sample.thinned(TRIAL_PIXELS), shmc_starts(settings) + hemc_starts(settings)
    best = choose_noise(scene, trial, chains[0], settings, work.part(0, 0.3))
    found = [race_chains(best, chains, settings, work.part(0.3, 0.6))]
    if settings.noise == "auto" and len(sample) >= FEWEST_PIXELS:
        found.append(
            start_pairwise(found[0], trial, min(20, settings.max_iterations), work.part(0.6, 0.7))
        )
    best, record = finish(scene, sample, plainest_or_better(found), settings, work.part(0.7, 1))
    return Fit(best.classifier(scene, settings.scans or _SCANS), record)
