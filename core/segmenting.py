"""The entry points: fit a model, or fit and apply it in one call."""

from collections.abc import Iterable
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NO_LABEL
from .errors import InputError
from .image import Image
from .models import MODELS
from .result import FittedModel, Segmentation, decode
from .scene import Scene, measure_units, standardise
from .settings import Settings, require_choice
from .source import Source, check_source, joined
from .work import ProgressCallback, Work, working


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


def segment(
    image: Image | ArrayLike,
    classes: int = 2,
    *,
    scribbles: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Segmentation:
    """Fit a model to `image` and give each pixel its most probable class.

    Args:
        image: From `read_image`, or an array: (N,) a signal, (H, W) grey, (H, W, C) channels last.
        classes: K, from 2 to 16.
        scribbles: Painted classes, 255 where unpainted. Painted classes keep their numbers.
        mask: True where pixels count. The others get label 255.
        progress: Called with a `Progress` now and then; it may raise `Cancelled`.
        threads: How many threads to use; all cores by default. The labels do not depend on it.
        **options: `model`, `regimes`, `noise` and the other fields of `Settings`.

    Raises:
        InputError: The image or an option cannot be used.
    """
    settings = _check_settings(classes, options)
    auxiliary_values = MODELS[settings.model].auxiliary_values(settings)
    source = check_source(image, settings.classes, mask, scribbles, auxiliary_values)
    with working(progress, threads) as work:
        # Fitting looks at a sample, so its share of the time falls as the image grows.
        fitting = 0.1 + 0.7 / (1 + source.valid.size / 2e6)
        scene, model = _fit(source, settings, work.part(0, fitting, "Fitting"))
        return decode(model, scene, source.shape, work.part(fitting, 1))


def fit(
    images: Iterable[Image | ArrayLike],
    classes: int = 2,
    *,
    scribbles: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> FittedModel:
    """Fit one model to several images, such as planes of a stack, so that their classes agree.

    The images are held in memory together, so pass a spread of a long stack's planes. `mask`
    applies to each of them and `scribbles` to the first. The rest is as for `segment`.
    """
    settings = _check_settings(classes, options)
    sources = [
        check_source(image, settings.classes, mask, None if index else scribbles)
        for index, image in enumerate(images)
    ]
    with working(progress, threads) as work:
        return _fit(joined(sources, settings.classes), settings, work.part(0, 1, "Fitting"))[1]


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, so that the first real call is quick."""
    truth = (np.indices((64, 64)).sum(axis=0) // 24 % 2).astype(np.uint8)
    noise = np.random.default_rng(0).standard_normal(truth.shape)
    strokes = np.where(np.indices(truth.shape)[0] % 16 == 0, truth, NO_LABEL)
    soft = np.cumsum(truth - 0.5, axis=1) + noise / 10
    segment(2 * truth + noise, threads=1)  # the chain and the context
    segment(soft, threads=1)  # smoothing, and the test for the field
    segment(soft, scribbles=strokes, threads=1)  # the looks


def _check_settings(classes: int, options: Options) -> Settings:
    for name in options:
        require_choice("each keyword", name, Options.__annotations__)
    settings = Settings(classes, **options)
    require_choice("model", settings.model, MODELS)
    return settings


def _fit(source: Source, settings: Settings, work: Work) -> tuple[Scene, FittedModel]:
    model = MODELS[settings.model]
    if model.needs_strokes and source.scribbles is None:
        raise InputError(f"{model.title} learns from strokes: paint a few pixels of each class")
    scene = standardise(source, measure_units(source, settings.classes), work.part(0, 0.05))
    classifier, record = model.fit(scene, settings, work.part(0.05, 1))
    return scene, FittedModel(settings, scene.units, classifier, record)
