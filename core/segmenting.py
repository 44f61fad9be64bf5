"""The entry points: fit a model, or fit and apply it in one call."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NO_LABEL, Labels
from .auto.alternatives import alternative_classifiers
from .auto.choosing import count_classes
from .auto.exposure import Exposure, exposed_alike
from .errors import InputError
from .fitted import FittedModel, specimen_of
from .image import Image
from .measures.summits import summits
from .methods.classifier import FitRecord
from .methods.network.fitting import ViewSearch
from .models import MODELS
from .numerics.sampling import Sampler
from .result import Segmentation, check_maps
from .runtime.source import Source, check_source
from .runtime.work import ProgressCallback, begin_stage, portion, working
from .settings import MAX_CLASSES, Settings, require_choice

Classes = int | Literal["auto"]


class Options(TypedDict, total=False):
    """The fields of `Settings` that are given as keywords."""

    model: str
    regimes: int | None
    noise: str | None
    lighting: bool | None
    outliers: bool
    scans: int | None
    estimator: str
    max_iterations: int
    tolerance: float
    fit_pixels: int | None
    seed: int
    alternative: int
    keep_margins: bool
    auto_classes: bool
    fitting: str
    decoding: str


def segment(
    image: Image | ArrayLike,
    classes: Classes = 2,
    *,
    scribbles: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    maps: Iterable[str] = (),
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Segmentation:
    """Fit a model to `image` and give each pixel its most probable class.

    Args:
        image: From `read_image`, or an array: a signal, a picture or a volume.
        classes: K, from 2 to 16, or "auto" to choose it.
        scribbles: Painted classes, 255 where unpainted. Painted classes keep their numbers.
        mask: True where pixels count. The others get label 255.
        axes: "X", "YX" or "ZYX", and then "C" for channels. It may go unsaid for (N,), (H, W), and
            (H, W, C) with too few channels to be a volume.
        spacing: The distance between pixels along each spatial axis.
        maps: Any of "probabilities", "auxiliary" and "weakening" to make in the same pass as the
            labels. The others are made when they are first read.
        progress: Called with a `Progress` now and then; it may raise `Cancelled`.
        threads: How many threads to use; all cores by default. The labels do not depend on it.
        **options: `model`, `regimes`, `noise` and the other fields of `Settings`.

    Raises:
        InputError: The image or an option cannot be used.
    """
    settings = _check_settings(classes, options)
    given = check_source(image, _most_classes(settings), mask, scribbles, axes, spacing)
    maps = check_maps(maps)
    with working(progress, threads):
        # Fitting looks at a sample, so its share of the time falls as the image grows.
        begin_stage("Fitting", 0.1 + 0.7 / (1 + given.grid.size / 2e6))
        source, margins = specimen_of(given.kept(), settings)
        model, sampler = _fit([source], settings)
        result = Segmentation(model, source, model.units, margins, threads)
        result._decode(["labels", *maps], sampler)
    return result


def alternatives(
    image: Image | ArrayLike,
    classes: Classes = 2,
    *,
    mask: ArrayLike | None = None,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> list[Segmentation]:
    """Up to six results that really differ, best first. The first is that of `segment`.

    Each has an ordinary `model`, which reads other images the same way.
    """
    if options.get("model", "auto") != "auto" or options.get("alternative"):
        raise InputError(
            "alternatives are to Auto's first answer: give neither model nor alternative"
        )
    steps = [progress and portion(progress, at / 8, (at + 1) / 8) for at in range(8)]
    first = segment(
        image,
        classes,
        mask=mask,
        axes=axes,
        spacing=spacing,
        progress=steps[0],
        threads=threads,
        **options,
    )
    others = [replace(first, model=model, _maps={}) for model in other_models(first, steps[1])]
    for result, step in zip(others, steps[-len(others) :], strict=False):
        result.compute(["labels"], step)
    return [first, *others]


def other_models(
    first: Segmentation, progress: ProgressCallback | None = None, fitted: Iterable[Image] = ()
) -> list[FittedModel]:
    """The models of the other results that `alternatives` gives for the image of `first`.

    If its model was `fitted` to several images, they are the alternatives for those.
    """
    model, settings = first.model, first.model.settings
    given = (check_source(image, settings.classes) for image in fitted)
    sources = _specimens(given, settings)
    with working(progress, first._threads):
        begin_stage("Comparing", 1)
        search = ViewSearch(
            Sampler(sources or [first._source], model.units), settings.classes, settings
        )
        others = alternative_classifiers(model.classifier, search, settings)
    return [
        replace(
            model,
            settings=replace(settings, alternative=number),
            classifier=each,
            record=FitRecord(),
        )
        for number, each in enumerate(others, 1)
    ]


def fit(
    images: Iterable[Image | ArrayLike],
    classes: Classes = 2,
    *,
    scribbles: ArrayLike | list[Labels | None] | None = None,
    mask: ArrayLike | None = None,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> FittedModel:
    """Fit one model to several images, such as planes of a stack, so that their classes agree.

    The images are held until the fit ends, so pass a spread of a long stack's planes. `mask`
    applies to each of them. `scribbles` are those of the first, or a list with those of each, or
    None for an unpainted one. The rest is as for `segment`.
    """
    settings = _check_settings(classes, options)
    images = list(images)
    strokes: list[Any] = [scribbles, *[None] * len(images)]
    if isinstance(scribbles, list) and all(s is None or hasattr(s, "shape") for s in scribbles):
        strokes = scribbles
        if len(strokes) != len(images):
            raise InputError(f"scribbles must be a list of {len(images)}, got {len(strokes)}")
    sources = [
        check_source(image, _most_classes(settings), mask, own, axes, spacing)
        for image, own in zip(images, strokes, strict=False)
    ]
    with working(progress, threads):
        begin_stage("Fitting", 1)
        return _fit(_specimens(sources, settings), settings)[0]


def warm_up(everything: bool = True) -> None:
    """Compile kernels, or load them from the cache, so that the first real call is quick.

    Short of `everything`, it readies only what Auto and the chains need by default.
    """
    truth = (np.indices((64, 64)).sum(axis=0) // 24 % 2).astype(np.uint8)
    noise = np.random.default_rng(0).standard_normal(truth.shape)
    strokes = np.where(np.indices(truth.shape)[0] % 16 == 0, truth, NO_LABEL)
    soft = np.cumsum(truth - 0.5, axis=1) + noise / 10
    segment(2 * truth + noise, threads=1)  # the chain and the context
    if everything:
        segment(soft, threads=1)  # the network, and the test for the field
        segment(soft, scribbles=strokes, threads=1)  # learning from strokes
        segment(soft, model="hmc", fitting="sem", decoding="map", max_iterations=1, threads=1)
        summits(soft, truth > 0, 1)  # splitting objects


def _check_settings(classes: Classes, options: Options) -> Settings:
    for name in options:
        require_choice("each keyword", name, Options.__annotations__)
    settings = (
        Settings(2, **options | {"auto_classes": True})
        if classes == "auto"
        else Settings(classes, **options)
    )
    require_choice("model", settings.model, MODELS)
    return settings


def _specimens(sources: Iterable[Source], settings: Settings) -> list[Source]:
    return exposed_alike([specimen_of(each, settings)[0] for each in sources], settings)


def _most_classes(settings: Settings) -> int:
    return MAX_CLASSES if settings.auto_classes else settings.classes


def _fit(sources: Sequence[Source], settings: Settings) -> tuple[FittedModel, Sampler]:
    model, sampler = (
        MODELS[settings.model],
        Sampler(sources, None, 2 if settings.auto_classes else settings.classes),
    )
    if model.needs_strokes and sampler.painted() is None:
        raise InputError(f"{model.title} learns from strokes: paint a few pixels of each class")
    if settings.auto_classes:
        settings = replace(settings, classes=count_classes(sampler, settings))
    classifier, record = model.fit(sampler, settings)
    exposure = Exposure.of(sampler)
    return FittedModel(settings, sampler.units, classifier, record, exposure, True), sampler
