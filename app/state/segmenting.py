"""From a document to a result. It is slow: call it from a worker."""

import time
from collections.abc import Collection
from dataclasses import replace

from peanoseg.core import FittedModel, InputError, Segmentation, Settings
from peanoseg.core.internal import ProgressCallback, both, portion, undecoded, working

from ..jobs import segment_part
from .document import Document
from .painting import Histories, classes_in, stack_with, strokes_of
from .runs import Request, Run
from .tiles import tiled_result

_FITTING = 0.7  # the share of the progress bar, where fitting and decoding are apart


def make_run(
    request: Request,
    document: Document,
    histories: Histories,
    maps: Collection[str],
    report: ProgressCallback,
) -> Run:
    """Segment `document` with its mask and its strokes."""
    started = time.perf_counter()
    used = max(map(classes_in, histories.values()), default=0)
    if not request.settings.auto_classes and used > request.settings.classes:
        raise InputError(
            f"the strokes use {used} classes, but only {request.settings.classes} "
            "are asked for: raise Classes, or erase the others"
        )
    model = request.model or request.settings
    if isinstance(model, Settings) and (document.parts > 1 or document.out_of_core):
        model = stack_with(document.stack, histories).fit(
            model, document.image, portion(report, 0, _FITTING)
        )
        report = portion(report, _FITTING, 1)
    result = segment_document(model, document, histories, maps, report)
    seconds = time.perf_counter() - started
    applied = request.model is not None and not request.adopted
    files = {} if request.model_path is None else {"model": request.model_path}
    return Run(result, document, histories, seconds, applied, files)


def segment_document(
    model: FittedModel | Settings,
    document: Document,
    histories: Histories,
    maps: Collection[str],
    report: ProgressCallback,
) -> Segmentation:
    """With its mask and its own part's strokes."""
    if document.out_of_core:
        assert isinstance(model, FittedModel)
        (image,) = document.stack.parts([document.part])
        if document.mask is not None:
            image = replace(image, valid=both(image.valid, document.mask))
        with working(report, None):
            return tiled_result(undecoded(model, image))
    history = histories.get(document.part)
    strokes = strokes_of(history, document.shape) if history else None
    result = segment_part(document.image, model, document.mask, strokes, maps, report)
    result.remarks  # noqa: B018 - counted here, and not on the window's thread
    return result
