"""The entry points: fit a model, or fit and apply it in one call."""

from collections.abc import Iterable, Sequence
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NO_LABEL
from .errors import InputError
from .image import Image
from .models import MODELS
from .numerics.sampling import Sampler
from .result import FittedModel, Segmentation, check_maps
from .runtime.source import check_source
from .runtime.work import ProgressCallback, begin_stage, working
from .settings import Settings, require_choice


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
        classes: K, from 2 to 16.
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
    source, maps = (
        check_source(image, settings.classes, mask, scribbles, axes, spacing).kept(),
        check_maps(maps),
    )
    with working(progress, threads):
        # Fitting looks at a sample, so its share of the time falls as the image grows.
        begin_stage("Fitting", 0.1 + 0.7 / (1 + source.grid.size / 2e6))
        sampler = Sampler([source], None, settings.classes)
        result = Segmentation(_fit(sampler, settings), source, threads)
        result._decode(["labels", *maps], sampler)
    return result


def fit(
    images: Iterable[Image | ArrayLike],
    classes: int = 2,
    *,
    scribbles: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> FittedModel:
    """Fit one model to several images, such as planes of a stack, so that their classes agree.

    The images are held until the fit ends, so pass a spread of a long stack's planes. `mask`
    applies to each of them and `scribbles` to the first. The rest is as for `segment`.
    """
    settings = _check_settings(classes, options)
    sources = [
        check_source(image, settings.classes, mask, None if index else scribbles, axes, spacing)
        for index, image in enumerate(images)
    ]
    with working(progress, threads):
        begin_stage("Fitting", 1)
        return _fit(Sampler(sources, None, settings.classes), settings)


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, so that the first real call is quick."""
    truth = (np.indices((64, 64)).sum(axis=0) // 24 % 2).astype(np.uint8)
    noise = np.random.default_rng(0).standard_normal(truth.shape)
    strokes = np.where(np.indices(truth.shape)[0] % 16 == 0, truth, NO_LABEL)
    soft = np.cumsum(truth - 0.5, axis=1) + noise / 10
    segment(2 * truth + noise, threads=1)  # the chain and the context
    segment(soft, threads=1)  # smoothing, and the test for the field
    segment(soft, scribbles=strokes, threads=1)  # learning from strokes


def _check_settings(classes: int, options: Options) -> Settings:
    for name in options:
        require_choice("each keyword", name, Options.__annotations__)
    settings = Settings(classes, **options)
    require_choice("model", settings.model, MODELS)
    return settings


def _fit(sampler: Sampler, settings: Settings) -> FittedModel:
    model = MODELS[settings.model]
    if model.needs_strokes and sampler.painted() is None:
        raise InputError(f"{model.title} learns from strokes: paint a few pixels of each class")
    return FittedModel(settings, sampler.units, *model.fit(sampler, settings))
