"""The image being worked on, and the ways to get one. They are slow: call them from a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from peanoseg.core import (
    Image,
    InputError,
    add_noise,
    read_image,
    read_mask,
    read_truth,
    sample_set,
)
from peanoseg.core.internal import (
    MAX_CLASSES,
    NO_LABEL,
    Array,
    Bools,
    Floats,
    Labels,
    display_levels,
)


@dataclass(frozen=True, eq=False)
class Document:
    """One plane of an image, with what is known about it.

    Attributes:
        title: Its name on screen.
        stem: The start of the names of files made from it.
        image: The chosen plane and channels.
        levels: The values that suit black and white.
        source: Shared by the documents that came from opening one file once.
        channels: The chosen channels, or None for all.
        channel_names: Those of all the file's channels.
        truth: The true classes, if known.
        mask: True where pixels count, if the user gave one.
        delta: The true δ of a sampled set.
    """

    title: str
    stem: str
    image: Image
    levels: tuple[float, float]
    source: object = field(default_factory=object)
    channels: tuple[int, ...] | None = None
    channel_names: tuple[str, ...] = ()
    truth: Labels | None = None
    truth_path: Path | None = None
    mask: Bools | None = None
    mask_path: Path | None = None
    delta: Floats | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width."""
        height, width = self.image.shape
        return height, width

    @property
    def inputs(self) -> list[Path | None]:
        """The files that it came from, which nothing may replace."""
        return [self.image.path, self.truth_path, self.mask_path]

    @property
    def summary(self) -> str:
        """Its size, type and calibration in a line."""
        image, kind = self.image, self.image.pixels.dtype
        parts = [
            f"{self.shape[1]} × {self.shape[0]}",
            f"{kind.itemsize * 8}-bit{' float' if kind.kind == 'f' else ''}",
            "grey" if image.channels == 1 else f"{image.channels} channels",
        ]
        if image.pixel_size is not None:
            parts.append(f"{image.pixel_size.width:.3g} {image.pixel_size.unit} a pixel")
        return ", ".join(parts)

    def shows_same_scene(self, other: "Document") -> bool:
        """Whether one truth serves both."""
        return self.source is other.source and self.image.plane == other.image.plane

    def difference_from(self, current: "Document") -> str:
        """Why a result on this document does not hold for `current`; empty if it does."""
        if self.source is not current.source:
            return f"made from {self.title}"
        if self.image.plane != current.image.plane:
            return f"made from plane {self.image.plane + 1}"
        if self.channels != current.channels:
            return "made from other channels"
        return "" if self.mask_path == current.mask_path else "the mask has changed"


def open_file(path: Path, truth_path: Path | None = None) -> Document:
    """The first plane of a file."""
    image = read_image(path.absolute())
    document = Document(
        path.name, path.stem, image, display_levels(image), channel_names=image.channel_names
    )
    return with_truth(document, truth_path)


def with_part(document: Document, plane: int, channels: Sequence[int] | None) -> Document:
    """Another plane or other channels of the same file, with their truth and mask."""
    assert document.image.path is not None
    image = read_image(document.image.path, plane, channels)
    kept = None if channels is None else tuple(channels)
    part = replace(document, image=image, levels=display_levels(image), channels=kept)
    return with_mask(with_truth(part, part.truth_path), part.mask_path)


def with_truth(document: Document, path: Path | None) -> Document:
    """With the truth in a file, or with none."""
    truth = None if path is None else read_truth(path, document.shape, document.image.plane)
    return replace(document, truth=truth, truth_path=path)


def with_mask(document: Document, path: Path | None) -> Document:
    """With the mask in a file, or with none."""
    mask = None if path is None else read_mask(path, document.shape, document.image.plane)
    return replace(document, mask=mask, mask_path=path)


def from_pixels(title: str, stem: str, pixels: Array, valid: Bools | None = None) -> Document:
    """An image that no file holds. Without `valid`, it is grey and NaN marks missing data."""
    image = Image(pixels, np.isfinite(pixels) if valid is None else valid)
    return Document(title, stem, image, display_levels(image))


def from_set(name: str, seed: int) -> Document:
    """One of the paper's sampled sets, laid along the scan."""
    sampled = sample_set(name, seed, as_image=True)
    document = from_pixels(f"Set {name}, seed {seed}", f"set-{name}-{seed}", sampled.pixels)
    return replace(document, truth=sampled.truth, delta=sampled.delta)


def with_noise(clean: Document, kind: str, level: float, seed: int) -> Document:
    """A noisy image of the classes in `clean`: its truth if it has one, or else its own values."""
    truth, path = clean.truth, clean.truth_path
    if truth is None:
        truth, path = _classes_of(clean), clean.image.path
    name = clean.title.partition(" + ")[0]
    noisy = from_pixels(
        f"{name} + {kind} noise {level:g}, seed {seed}",
        f"{clean.stem.partition('+')[0]}+{kind}",
        add_noise(truth, kind, level, seed),
    )
    return replace(noisy, truth=truth, truth_path=path)


def class_count(truth: Labels) -> int:
    """The K that suits `truth`."""
    return min(max(2, int(truth.max(where=truth != NO_LABEL, initial=0)) + 1), MAX_CLASSES)


def _classes_of(document: Document) -> Labels:
    if document.image.path is None:
        raise InputError("noise is added to a clean class image: open one from a file first")
    return read_truth(document.image.path, plane=document.image.plane)
