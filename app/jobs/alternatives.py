"""Auto's other answers as small pictures: for the window's thumbnails and the command's sheet."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from peanoseg.core import FittedModel, Image, Segmentation
from peanoseg.core.internal import (
    NO_LABEL,
    Labels,
    ProgressCallback,
    other_models,
    portion,
)

_SHOWN_SIDE = 1536  # of a larger image, previews show the middle
_SHOWN_BOX = (7, 512, 512)


class Preview(NamedTuple):
    """One of the answers, and its labels on the picture or slice that is shown."""

    model: FittedModel
    labels: Labels


def previews(
    first: Segmentation, image: Image, progress: ProgressCallback, fitted: Iterable[Image] = ()
) -> Iterator[Preview]:
    """That of `first`, and then each other answer's as soon as it is made.

    `fitted` are the images that the model was fitted to, if they are not just this one.
    """
    labels = first.labels[_middle(image)]
    part = replace(image, pixels=image.pixels[_middle(image)], valid=labels != NO_LABEL)
    yield Preview(first.model, _plane(labels))
    models = other_models(first, portion(progress, 0, 0.5), fitted)
    applying = portion(progress, 0.5, 1)
    for index, model in enumerate(models):
        share = portion(applying, index / len(models), (index + 1) / len(models))
        yield Preview(model, _plane(model.apply(part, progress=share).labels))


def _middle(image: Image) -> tuple[slice, ...]:
    most = _SHOWN_BOX if len(image.shape) == 3 else (_SHOWN_SIDE,) * 2
    return tuple(
        slice(max(0, side - shown) // 2, (side + shown) // 2)
        for side, shown in zip(image.shape, most, strict=False)
    )


def _plane(labels: Labels) -> Labels:
    return labels[len(labels) // 2] if labels.ndim == 3 else labels


def shown_part(image: Image) -> Image:
    """The picture that the previews cover."""
    part = replace(image, pixels=image.pixels[_middle(image)], valid=image.valid[_middle(image)])
    planes = part.slices()
    return planes[len(planes) // 2]
