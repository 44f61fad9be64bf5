"""The image being worked on, and the ways to get one. They are slow: call them from a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from peanoseg.core import (
    Image,
    InputError,
    Region,
    add_noise,
    read_image,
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
    Lazy,
    ReadOptions,
    display_levels,
    glimpse,
    read_layout,
    stem_of,
    with_pixel_size,
)

from ..jobs import Stack, mask_of
from ..jobs.project import stamp_of
from .tiles import tiled_image

_RUN_BYTES = 12  # for each pixel


@dataclass(frozen=True, eq=False)
class Document:
    """One part of a file, a picture or a volume, with what is known about it.

    Attributes:
        title: Its name on screen.
        stem: The start of the names of files made from it.
        image: The chosen part and channels.
        levels: The values that suit black and white.
        source: Shared by the documents that came from opening one file once.
        channels: The chosen channels, or None for all.
        channel_names: Those of all the file's channels.
        truth: The true classes, if known.
        mask: True where pixels count, if the user gave a file or drew a `region`.
        delta: The true δ of a sampled set.
        typed_size: The pixel size that the user gave in place of the file's.
        as_volume: Whether the user said that the planes lie along Z, or that they do not.
        stamp: That of its file when it was opened.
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
    typed_size: str | None = None
    as_volume: bool | None = None
    region: Region | None = None
    stamp: object = None

    @property
    def choices(self) -> tuple[object, ...]:
        """All that the user has settled about it, but for the part on show."""
        return *self.inputs, self.channels, self.typed_size, self.as_volume, self.region

    @property
    def reading(self) -> ReadOptions:
        """The keywords that read its file as it was read."""
        image = self.image
        first = not image.datasets or image.dataset == image.datasets[0]
        return {
            "dataset": None if first else image.dataset,
            "pixel_size": self.typed_size,
            "volume": bool(self.as_volume),
        }

    @property
    def stack(self) -> Stack:
        """Its file, which it must have, as it is read."""
        assert self.image.path is not None
        files = self.image.path, self.channels, self.mask_path, self.truth_path
        return Stack(
            *files,
            reading=self.reading,
            apart=self.as_volume is False,
            region=self.region,
            lazy=self.out_of_core,
        )

    @property
    def depth(self) -> int:
        """The number of its planes."""
        return self.image.grid.box[0]

    @property
    def part(self) -> int:
        """Its number among the file's pictures or volumes."""
        return self.image.plane // self.depth

    @property
    def parts(self) -> int:
        """How many of those there are."""
        return self.image.planes // self.depth

    @property
    def shape(self) -> tuple[int, ...]:
        """Any depth, the height and the width."""
        return self.image.shape

    @property
    def out_of_core(self) -> bool:
        """Whether it is too large for memory, so that only the tiles in view are read."""
        return isinstance(self.image.pixels, Lazy)

    @property
    def fits_png(self) -> bool:
        """Whether its maps can be written as PNG, which holds one plane and is written at once."""
        return self.depth == 1 and not self.out_of_core

    @property
    def proportions(self) -> tuple[float, float]:
        """A pixel's depth and height, in widths of it."""
        size = self.image.pixel_size
        return self.image.grid.depth_step, size.height / size.width if size else 1

    @property
    def inputs(self) -> list[Path | None]:
        """The files that it came from, which nothing may replace."""
        return [self.image.path, self.truth_path, self.mask_path]

    @property
    def summary(self) -> str:
        """Its size and type in a line."""
        image, kind = self.image, self.image.pixels.dtype
        parts = [
            " × ".join(map(str, self.shape[::-1])),
            f"{kind.itemsize * 8}-bit{' float' if kind.kind == 'f' else ''}",
            "grey" if image.channels == 1 else f"{image.channels} channels",
        ]
        remark = "; too large to hold, and read in parts" if self.out_of_core else ""
        return ", ".join(parts) + remark

    @property
    def size_text(self) -> str:
        """The pixel size as a user would type it; empty if there is none."""
        if (size := self.image.pixel_size) is None:
            return ""
        spacing = self.image.slice_spacing
        depth = [spacing] if spacing and self.image.layout.slices > 1 else []
        sides = [size.width, size.height, *depth]
        shown = sides if depth or size.width != size.height else sides[:1]
        return f"{' × '.join(f'{side:.6g}' for side in shown)} {size.unit}"

    @property
    def size_origin(self) -> str:
        """Where the pixel size came from, or why there is none, in a sentence."""
        source = self.image.size_source
        if self.typed_size:
            return "You set the pixel size."
        if self.image.pixel_size:
            return f"The pixel size is from {source}."
        return f"There is no pixel size: {source or 'the file gives none'}."

    def require_in_memory(self, what: str) -> None:
        """Refuse `what` if the image is out of core."""
        if self.out_of_core:
            raise InputError(
                f"this image is too large to hold, so it takes no {what}: "
                "crop a part, and save its model"
            )

    def shows_same_scene(self, other: "Document") -> bool:
        """Whether one truth serves both."""
        return self.source is other.source and (self.part, self.depth) == (other.part, other.depth)

    def difference_from(self, current: "Document") -> str:
        """Why a result on this document does not hold for `current`; empty if it does."""
        if self.source is not current.source:
            return f"made from {self.title}"
        if self.depth != current.depth:
            return "made from a volume" if self.depth > 1 else "made from the planes apart"
        if not np.allclose(self.proportions, current.proportions):
            return "the spacing has changed"
        if self.channels != current.channels:
            return "made from other channels"
        if self.region != current.region:
            return "the region has changed"
        return "" if self.mask_path == current.mask_path else "the mask has changed"


def open_document(
    path: Path,
    truth_path: Path | None = None,
    dataset: str | None = None,
    as_volume: bool | None = None,
) -> Document:
    """The first part of a file, or of a folder of slices."""
    reading: ReadOptions = {"dataset": dataset, "volume": bool(as_volume)}
    image, levels = _read(Stack(path.absolute(), reading=reading, apart=as_volume is False), 0)
    names = (*image.channel_names, "Alpha") if image.has_alpha else tuple(image.channel_names)
    document = Document(
        path.name,
        stem_of(path),
        image,
        levels,
        channel_names=names,
        as_volume=as_volume,
        stamp=stamp_of(path),
    )
    return with_truth(document, truth_path)


def open_volume_or_planes(path: Path) -> tuple[Document, str]:
    """With its planes apart if it cannot be held as a volume, and then the reason why."""
    try:
        return open_document(path), ""
    except InputError as error:
        if not read_layout(path).along_z:
            raise
        return open_document(path, as_volume=False), f"{error}; its planes are opened apart"


def with_part(document: Document, part: int, channels: Sequence[int] | None) -> Document:
    """Another part or other channels of the same file, with their truth and mask."""
    other = replace(document, channels=None if channels is None else tuple(channels))
    image, levels = _read(replace(other.stack, lazy=False), part)
    other = replace(other, image=image, levels=levels)
    return with_mask(with_truth(other, other.truth_path), other.mask_path)


def regrouped(document: Document, volume: bool, plane: int) -> Document:
    """The same file as volumes or as separate planes, at the part that holds `plane`."""
    other = replace(document, as_volume=volume)
    return with_part(other, plane // other.stack.depth, other.channels)


def with_size(document: Document, text: str) -> Document:
    """With a pixel size that the user typed or, for no text, with the file's own again."""
    image, typed = document.image, replace(document, typed_size=text.strip() or None)
    if document.out_of_core:
        unsized = replace(typed.stack, reading={**typed.reading, "pixel_size": None})
        (image,) = unsized.parts([document.part])
    elif image.path is not None:
        image = read_image(image.path, image.plane, dataset=image.dataset)
    elif not typed.typed_size:
        image = replace(image, pixel_size=None, size_source="")
    return sized_like(typed, with_pixel_size(image, text) if typed.typed_size else image)


def sized_like(document: Document, image: Image) -> Document:
    """With the pixel size of `image`."""
    size = {name: getattr(image, name) for name in ("pixel_size", "slice_spacing", "size_source")}
    return replace(document, image=replace(document.image, **size))


def with_truth(document: Document, path: Path | None) -> Document:
    """With the truth in a file, or with none."""
    if path is None:
        return replace(document, truth=None, truth_path=None)
    document.require_in_memory("truth")
    truth = read_truth(path, document.shape, document.image.plane)
    return replace(document, truth=truth, truth_path=path)


def with_mask(document: Document, path: Path | None) -> Document:
    """With the mask in a file, or with none."""
    if path is not None:
        document.require_in_memory("mask file")
    return replace(document, mask=mask_of(document.image, path, document.region), mask_path=path)


def with_region(document: Document, region: Region | None) -> Document:
    """Limited to a drawn shape, or no longer."""
    return with_mask(replace(document, region=region), document.mask_path)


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
    clean.require_in_memory("noise")
    if clean.depth > 1:
        raise InputError("noise is added to a picture: untick Planes form a volume")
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


def _read(stack: Stack, part: int) -> tuple[Image, tuple[float, float]]:
    """One part, and the values that suit black and white."""
    if stack.is_too_large(_RUN_BYTES):
        pyramid = stack.pyramid(part)
        return tiled_image(pyramid), display_levels(glimpse(pyramid[0]))
    (image,) = stack.parts([part])
    return image, display_levels(image)


def _classes_of(document: Document) -> Labels:
    if document.image.path is None:
        raise InputError("noise is added to a clean class image: open one from a file first")
    return read_truth(document.image.path, document.shape, document.image.plane)
