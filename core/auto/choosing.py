"""Auto's decisions: a noise law by likelihood, then a method by what that law leaves unexplained.

white residuals                        a chain over several scans, with learned context
sharp edges under correlated noise     the field
anything else                          the network, unless it finds one class only

The network may also overrule a chain or a field: see `overruling`. With more than two classes,
it gives way to K-means if the values alone part them more clearly.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..methods.chains.candidate import Candidate, plainest_or_better
from ..methods.chains.decoding import TRIAL_PIXELS, ChainClassifier
from ..methods.chains.fitting import finish, race_chains
from ..methods.chains.hemc import hemc_starts
from ..methods.chains.laws import choose_noise, law_of
from ..methods.chains.pmc import start_pairwise
from ..methods.chains.sample import draw_sample
from ..methods.chains.shmc import PICTURE_STAYS, shmc_starts, switching_start
from ..methods.classifier import Classifier, Fit, FitRecord
from ..methods.context.learning import learn_context
from ..methods.kmeans import NearestMean, fit_kmeans
from ..methods.network.fitting import ViewSearch
from ..methods.one_class import OneClass
from ..methods.spatial.field_fitting import fit_field_if_suited
from ..numerics.photons import are_clustered, count_rate
from ..numerics.sampling import Sampler
from ..runtime.scene import Scene
from ..settings import FEWEST_PIXELS, Settings
from .clusters import has_two_modes, overlap
from .overruling import Contest
from .thresholds import APART, BLANK, CLEARER, FAINT, FEW_COUNTS, TEXTURE_SIDE
from .whiteness import has_structure, is_smooth, leaves_white_noise

_REGIMES = 2  # calm and busy; with learned context, more earn nothing
# Past three scans, the context leaves more of them only a hundredth of the errors to remove.
_SCANS, _FEWEST_SCANS, _SCANNED_PIXELS = 8, 3, 8 << 20


class ModelSelection:
    """Auto's tests and fits for an image. Each is run at most once, and only if it is needed."""

    def __init__(self, sampler: Sampler, settings: Settings) -> None:
        self._sampler = sampler
        self._settings = replace(settings, noise=settings.noise or "auto", fitting="em")
        self._sample = draw_sample(sampler, settings.fit_pixels)
        self._trial = self._sample.thinned(TRIAL_PIXELS)
        self._named = self._settings.noise != "auto"
        self._tiny = len(self._sample) < FEWEST_PIXELS // 2
        self._alone = sampler.grid.is_line or len(self._sample) < FEWEST_PIXELS

    def fit(self) -> Fit:
        """Whatever suits the image."""
        if self.is_blank:
            return Fit(OneClass(self._settings.classes), FitRecord())
        return self.noise_model or self._clear_clusters() or Fit(self.search.best, FitRecord())

    @cached_property
    def is_blank(self) -> bool:
        """Whether it shows nothing but noise and smooth light."""
        if self._tiny or self._named:
            return False
        if self._has_few_counts and not are_clustered(self._windows):
            return True
        best, white = self._explanation
        if white:
            plain = not (has_structure(best.estimate) or has_two_modes(self._trial.values))
            return plain and self.search.error > FAINT
        return self._field is None and self.search.error > BLANK

    @cached_property
    def search(self) -> ViewSearch:
        """What the network makes of the image."""
        return ViewSearch(self._sampler, self._settings.classes, self._settings)

    @cached_property
    def noise_model(self) -> Fit | None:
        """A chain or the field, if the image bears it out or the user names a noise."""
        if self._tiny:
            return self._finished(self._best_chain(), self._settings.scans or _SCANS)
        if self.is_blank:
            return None
        best, white = self._explanation
        if not (self._named or white) and (self._field is None or not self._sampler.grid.is_line):
            found = self._field
        elif self._alone:
            return self._finished(best, self._settings.scans or _SCANS)
        else:
            found = self._chain_with_context(best, white)
        return None if found is None or self._is_overruled(found.classifier) else found

    def _clear_clusters(self) -> Fit | None:
        """K-means, for levels that the histogram parts but that are too close for the network."""
        if self._settings.classes == 2:
            return None
        found = fit_kmeans(self._sampler, self._settings)
        assert isinstance(found.classifier, NearestMean)
        unclear = overlap(self._sampler.pixels(TRIAL_PIXELS), found.classifier.means)
        return found if unclear < min(APART, self.search.best_error / CLEARER) else None

    def _is_overruled(self, model: Classifier) -> bool:
        """Strokes may mean other classes than the network's, so they leave the model standing."""
        if self._named or self._sampler.painted():
            return False
        contest = Contest(self._sampler, model, lambda: self.search.best)
        if contest.model_parts_noise():
            return True
        # In a volume, the network's expected errors are not known to be calibrated.
        return not self._sampler.grid.is_volume and contest.model_parts_texture(self._is_flat)

    def _is_flat(self) -> bool:
        """Whether the chain leaves no texture, however faint. The field's noise is texture."""
        best, white = self._explanation
        return white and leaves_white_noise(
            best.classifier(self._sampler, 1), self._windows, TEXTURE_SIDE
        )

    @cached_property
    def _explanation(self) -> tuple[Candidate, bool]:
        """The best chain so far, and whether it leaves white noise."""
        if self._alone:
            best = self._best_chain()
            white = not (best.estimate.noise.lagged or is_smooth(self._windows))
        else:
            best, white = self._explain()
        return best, white and not self._has_few_counts

    @cached_property
    def _has_few_counts(self) -> bool:
        """If so, Gaussian classes would part the pixels with a count from those without."""
        return not self._named and count_rate(self._windows) < FEW_COUNTS

    @cached_property
    def _field(self) -> Fit | None:
        """It has no 3-D form, so a volume is better left to the network."""
        return (
            None
            if self._sampler.grid.is_volume
            else fit_field_if_suited(self._sampler, self._settings)
        )

    @cached_property
    def _windows(self) -> Scene:
        return self._sampler.blocks(128, 120_000)

    def _explain(self) -> tuple[Candidate, bool]:
        """The likeliest noise law, and whether it leaves white noise.

        Likelihood nearly always favours uneven light, so that must earn its place by whitening.
        """
        settings, units, windows = self._settings, self._sampler.units, self._windows
        chain = switching_start(
            settings.classes, _REGIMES if settings.classes < 5 else 1, *PICTURE_STAYS
        )

        def attempt(noise: str | None, lighting: bool) -> tuple[Candidate, bool]:
            found = choose_noise(
                units, self._trial, chain, replace(settings, noise=noise, lighting=lighting)
            )
            found.estimate.run(min(20, settings.max_iterations), 1e-5)
            return found, leaves_white_noise(found.classifier(self._sampler, 1), windows)

        best, white = attempt(settings.noise, bool(settings.lighting))
        if white or settings.lighting is not None or is_smooth(windows):
            return best, white
        # Uneven light can make any law look like another, so the plainest is tried first.
        for law in dict.fromkeys(
            ["shared" if settings.noise == "auto" else law_of(best), law_of(best)]
        ):
            lit, white = attempt(law, True)
            if white:
                return lit, True
        return best, False

    def _chain_with_context(self, best: Candidate, white: bool) -> Fit:
        settings = self._settings
        if len(best.estimate.chain.auxiliary_names()) != (regimes := settings.regimes or _REGIMES):
            best = race_chains(
                best, [switching_start(settings.classes, regimes, *PICTURE_STAYS)], settings
            )
        if not white:  # the context would learn to predict the noise
            return self._finished(best, settings.scans or _SCANS)
        scans = min(max(_SCANNED_PIXELS // self._sampler.grid.size, _FEWEST_SCANS), _SCANS)
        chain, record = self._finished(best, settings.scans or scans)
        assert isinstance(chain, ChainClassifier)
        return Fit(learn_context(chain, self._sampler, settings.seed), record)

    def _best_chain(self) -> Candidate:
        """With no second dimension or few pixels to learn from, the BIC chooses everything."""
        settings, units, trial = self._settings, self._sampler.units, self._trial
        chains = [*shmc_starts(settings), *hemc_starts(settings)]
        found = [race_chains(choose_noise(units, trial, chains[0], settings), chains, settings)]
        if settings.noise == "auto" and len(self._sample) >= FEWEST_PIXELS:
            found.append(start_pairwise(found[0], trial, min(20, settings.max_iterations)))
        return plainest_or_better(found)

    def _finished(self, best: Candidate, scans: int) -> Fit:
        best, record = finish(self._sampler.units, self._sample, best, self._settings)
        return Fit(best.classifier(self._sampler, scans), record)


def holds_one_class(sampler: Sampler, settings: Settings) -> bool:
    """Whether Auto would find a single class in the image, in whatever units the sampler has."""
    if not sampler.has_data or not np.ptp(sampler.pixels(None), axis=1).any():
        return True
    afresh = Sampler(sampler.sources, None).unpainted()
    return ModelSelection(afresh, Settings(seed=settings.seed)).is_blank


def count_classes(sampler: Sampler, settings: Settings) -> int:
    """The number of classes that the image shows, from two up, and no fewer than are painted."""
    painted = sampler.painted()
    count = ViewSearch(sampler.unpainted(), 0, settings).count_classes()
    count = min(count, len(np.unique(sampler.pixels(4096), axis=1).T))
    return max(count, 2, 0 if painted is None else int(painted.marks.max()) + 1)
