"""Whether a new image is exposed as the fitted one was, and what to do if it is not."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ..arrays import Doubles
from ..errors import InputError
from ..files.stored.tags import stored
from ..numerics.channels import mix
from ..numerics.neighbours import differences
from ..numerics.resampling import shrink
from ..numerics.sampling import Sampler
from ..runtime.source import Source
from ..runtime.units import Units
from ..settings import Settings
from .choosing import holds_one_class
from .thresholds import CONTRAST, DRIFT, FADED, FAR, OTHER_UNITS, SAME_PLACE


@stored("exposure")
@dataclass(frozen=True, eq=False)
class Exposure:
    """The brightness of an image's small squares, in a model's units.

    Attributes:
        low, high: Nearly the least, and nearly the greatest.
        deciles: The nine between them.
        noise: The usual step from one square to the next.
    """

    low: float
    high: float
    deciles: Annotated[Doubles, "9"]
    noise: float

    @classmethod
    def of(cls, sampler: Sampler) -> "Exposure":
        """From a few windows."""
        scene = sampler.windows(48, 1 << 16)
        means, valid = shrink(mix(sampler.units.brightness[None], scene.values), scene.valid, 3)
        steps = np.abs(differences(means, valid))
        low, high = np.quantile(means[:, valid], [0.003, 0.997]).tolist()
        deciles = np.quantile(means[:, valid].astype(np.float64), np.arange(1, 10) / 10)
        return cls(low, high, deciles, 1.35 * float(np.quantile(steps, 0.4)) if steps.size else 0.0)

    @property
    def middle(self) -> float:
        """The median."""
        return float(self.deciles[4])

    @property
    def span(self) -> float:
        """From `low` to `high`."""
        return self.high - self.low

    @property
    def centre(self) -> float:
        """Midway from `low` to `high`, whichever class is the larger."""
        return (self.low + self.high) / 2

    @property
    def has_contrast(self) -> bool:
        """Whether it shows more than noise."""
        return self.span > CONTRAST * self.noise

    def is_like(self, fitted: "Exposure", classes: int) -> bool:
        """Whether it shows the same kind of scene, however dimly.

        A scene that lacks its brightest class is dimmer too, but then its deciles lie elsewhere.
        """
        ours, theirs = ((each.deciles - each.low) / each.span for each in (self, fitted))
        moves = np.abs(ours - theirs)
        return bool((moves[4] if classes == 2 else moves.max()) < SAME_PLACE)


def units_for(
    sampler: Sampler, fitted: Exposure | None, settings: Settings, follows: bool
) -> tuple[Units, str]:
    """The units in which a model should see a new image, and a remark if they are not its own.

    A model from Auto, or one that `follows`, adapts to other units and to fading. The rest refuse
    other units.
    """
    units = sampler.units
    if not sampler.has_data:
        return units, ""
    new = Exposure.of(sampler)
    if fitted is None or not (new.has_contrast and fitted.has_contrast):
        if _is_far(new, fitted):
            raise _refusal(units, new)
        return units, ""
    gain = new.span / fitted.span
    noisier = (new.noise / gain + fitted.span / 200) / (fitted.noise + fitted.span / 200)
    # In other units the noise is scaled too, or else both ends have moved alike.
    scaled = max(gain, 1 / gain) > OTHER_UNITS > max(noisier, 1 / noisier)
    moved = 2 * abs(new.centre - fitted.centre) > max(new.span, fitted.span)
    shifted = moved and max(gain, 1 / gain) < OTHER_UNITS
    alike = new.is_like(fitted, settings.classes)
    faded = alike and gain < FADED and abs(new.low - fitted.low) < SAME_PLACE * fitted.span
    moves = sorted([new.low - fitted.low, new.high - fitted.high], key=abs)
    drifted = abs(moves[0]) > DRIFT * fitted.span and 1 <= moves[1] / moves[0] < (
        np.inf if follows and alike else 2
    )
    if not (scaled or shifted or faded or drifted) or holds_one_class(sampler, settings):
        if _is_far(new, fitted):
            raise _refusal(units, new)
        return units, ""
    if settings.model != "auto" and not follows:
        if scaled or shifted:
            raise _refusal(units, new)
        return units, "brighter or dimmer than the fitted image"
    # Every channel takes the same gain and the same offset, as stored.
    shift = new.middle - gain * fitted.middle if faded else new.centre - gain * fitted.centre
    offset = _as_stored(units, shift + gain * float(units.brightness @ units.zero))
    adapted = replace(units, centre=gain * units.centre + offset, spread=gain * units.spread)
    return adapted, "contrast matched to the fitted image's"


def exposed_alike(sources: Sequence[Source], settings: Settings) -> list[Source]:
    """Each as a model of the first would see it, so that one fit suits frames that fade."""
    if len(sources) < 2 or settings.lighting is False:
        return list(sources)
    found = [sources[0]]
    try:
        first = Sampler(sources[:1], None)
    except InputError:  # it holds no data
        return list(sources)
    units, exposure = first.units, Exposure.of(first)
    for source in sources[1:]:
        adapted = units
        with suppress(InputError):
            if source.channels == units.channels:
                adapted = units_for(Sampler([source], units), exposure, settings, True)[0]
        if adapted is not units:
            gain = adapted.spread[0] / units.spread[0]
            source = source.relit(adapted.centre[0] - gain * units.centre[0], gain)
        found.append(source)
    return found


def _is_far(new: Exposure, fitted: Exposure | None) -> bool:
    """Whether it varies, wholly outside the fitted range or on a far larger or smaller scale."""
    if fitted is None:
        return min(abs(new.middle), 10 * new.noise) > FAR
    apart = max(new.low - fitted.high, fitted.low - new.high) > OTHER_UNITS * fitted.span
    return new.noise > 0 and (
        apart or new.span * FAR < fitted.noise or new.noise > OTHER_UNITS * fitted.span
    )


def _as_stored(units: Units, level: float) -> float:
    """The stored value that gives this brightness, if every channel has it."""
    return float((level - units.brightness @ units.zero) / (units.brightness @ (1 / units.spread)))


def _refusal(units: Units, new: Exposure) -> InputError:
    ours, theirs = (_as_stored(units, level) for level in (0, new.middle))
    return InputError(
        f"the image is not in the units that the model was fitted to: its values lie around "
        f"{theirs:.4g}, not {ours:.4g}; rescale it, or fit a model to it"
    )
