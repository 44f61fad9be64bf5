"""A fitted model, and how it is applied to an image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Doubles
from .auto.choosing import holds_one_class
from .auto.drift import without_drift
from .auto.exposure import Exposure, units_for
from .auto.padding import without_padding
from .auto.thickness import with_seeming_step
from .errors import InputError
from .files.stored.tags import stored
from .image import Image
from .methods.classifier import Classifier, FitRecord
from .methods.one_class import OneClass
from .models import MODELS
from .numerics.sampling import Sampler
from .result import Segmentation, check_maps
from .runtime.margins import without_margins
from .runtime.source import Source, check_source
from .runtime.units import Units
from .runtime.work import ProgressCallback, working
from .settings import Settings

VAST = 1 << 27
"""An image of more pixels is never looked at whole, even if it is in memory."""


@stored("model")
@dataclass(frozen=True, eq=False)
class FittedModel:
    """An immutable value that segments any image with the same channels into the same classes.

    If it `knows_stacks`, which older ones do not, a volume's margins, drift and slice thickness
    are judged from all its planes, and any model follows a change of exposure.
    """

    settings: Settings
    units: Units
    classifier: Classifier
    record: FitRecord
    exposure: Exposure | None = None
    knows_stacks: bool = False

    @property
    def description(self) -> str:
        """What was chosen, in plain words."""
        words, fitting = self.classifier.describe(), self.settings.fitting
        if fitting == Settings.fitting or "fitting" not in MODELS[self.settings.model].own_settings:
            return words
        return f"{words}, fitted by {fitting.upper()}"

    @property
    def auxiliary_names(self) -> tuple[str, ...]:
        """A name for each value of the U map."""
        return self.classifier.auxiliary_names()

    @property
    def transition_matrices(self) -> dict[str, Doubles]:
        """The chain's matrices by caption; empty for a model without a chain."""
        return self.classifier.transition_matrices()

    def class_densities(self, values: ArrayLike) -> Doubles | None:
        """(K, N) fitted densities at N grey values, or None if the model has no such law."""
        return self.classifier.class_densities(np.asarray(values, np.float64), self.units)

    def apply(
        self,
        image: Image | ArrayLike,
        *,
        mask: ArrayLike | None = None,
        scribbles: ArrayLike | None = None,
        axes: str | None = None,
        spacing: Sequence[float] | None = None,
        maps: Iterable[str] = (),
        progress: ProgressCallback | None = None,
        threads: int | None = None,
    ) -> Segmentation:
        """Segment `image` without fitting again. The keywords are those of `segment`."""
        source = _check_image(self, image, mask, scribbles, axes, spacing)
        maps = check_maps(maps)
        with working(progress, threads):
            result = _prepare(self, source.kept(), threads)
            result._decode(["labels", *maps])
        return result

    def lazy(
        self,
        array: Any,
        name: str = "labels",
        *,
        axes: str | None = None,
        spacing: Sequence[float] | None = None,
    ) -> Any:
        """One map of a Dask, Zarr or HDF5 array as a Dask array. Only a sample is read now.

        It has the values that `apply` gives.
        """
        from .methods.graphs import cached, lazy_map

        source = _check_image(self, array, axes=axes, spacing=spacing)
        if self.classifier.maker_of(check_maps([name])[0]) is None:
            raise InputError(f"the model must give the map {name!r}, but it has none")
        with working(None, None):
            return lazy_map(_prepare(self, cached(source.kept())).decoding([name]), array)


def undecoded(model: FittedModel, image: Image) -> Segmentation:
    """A result that has only looked at its image. Its maps come from `Segmentation.decoding`."""
    return _prepare(model, _check_image(model, image).kept())


def specimen_of(
    source: Source, settings: Settings, knows_stacks: bool = True
) -> tuple[Source, Bools | None]:
    """What is to be segmented, and the margins that are not. See `FittedModel.knows_stacks`."""
    source, margins = replace(source, vast=knows_stacks and source.grid.size > VAST), None
    if not settings.keep_margins:
        source, margins = (
            without_padding(source) if source.vast else without_margins(source, knows_stacks)
        )
    if not knows_stacks:
        return source, margins
    if settings.lighting is not False:
        source = without_drift(source, 3 if settings.auto_classes else settings.classes)
    return with_seeming_step(source), margins


def _check_image(
    model: FittedModel,
    image: Any,
    mask: ArrayLike | None = None,
    scribbles: ArrayLike | None = None,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
) -> Source:
    channels = model.units.channels
    if axes is None and channels > 1 and getattr(image, "shape", ())[2:] == (channels,):
        axes = "YXC"
    source = check_source(image, model.settings.classes, mask, scribbles, axes, spacing)
    if source.channels != channels:
        raise InputError(
            f"the model was fitted to {channels} channel(s), but the image has {source.channels}"
        )
    return source


def _prepare(model: FittedModel, source: Source, threads: int | None = None) -> Segmentation:
    """Find the image's margins and match its exposure, but decode nothing."""
    source, margins = specimen_of(source, model.settings, model.knows_stacks)
    sampler = Sampler([source], model.units)
    if isinstance(model.classifier, OneClass) and not holds_one_class(sampler, model.settings):
        raise InputError(
            "the model was fitted to an image of one class, but this image shows more: "
            "fit a model to an image that holds every class"
        )
    follows = model.knows_stacks and model.settings.lighting is not False
    units, remark = units_for(sampler, model.exposure, model.settings, follows)
    return Segmentation(model, source, units, margins, threads, remark)
