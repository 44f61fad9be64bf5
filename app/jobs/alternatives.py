"""Auto's other answers as small pictures: for the window's thumbnails and the command's sheet."""

from collections.abc import Iterator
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


class Preview(NamedTuple):
    """One of the answers, and its labels on the part of the image that is shown."""

    model: FittedModel
    labels: Labels


def previews(first: Segmentation, image: Image, progress: ProgressCallback) -> Iterator[Preview]:
    """That of `first`, and then each other answer's as soon as it is made."""
    part = shown_part(replace(image, valid=first.labels != NO_LABEL))
    yield Preview(first.model, first.labels[_middle(image)])
    models = other_models(first, portion(progress, 0, 0.5))
    for index, model in enumerate(models):
        share = portion(
            progress, 0.5 + index / len(models) / 2, 0.5 + (index + 1) / len(models) / 2
        )
        yield Preview(model, model.apply(part, progress=share).labels)


def _middle(image: Image) -> tuple[slice, ...]:
    return tuple(
        slice(max(0, side - _SHOWN_SIDE) // 2, (side + _SHOWN_SIDE) // 2) for side in image.shape
    )


def shown_part(image: Image) -> Image:
    """What the previews cover."""
    return replace(image, pixels=image.pixels[_middle(image)], valid=image.valid[_middle(image)])
