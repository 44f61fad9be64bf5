"""Which files a batch reads, and what their results are called."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from peanoseg.core import OUTPUTS, InputError
from peanoseg.core.internal import (
    MAX_CLASSES,
    files_in,
    is_dicom,
    is_image_name,
    is_one_image,
    output_paths,
    stem_of,
)

_RESULT_ENDINGS = tuple(
    path.name.removeprefix("stem")
    for kind in ({}, {"tiff": True}, {"nifti": True}, {"zarr": True})
    for path in output_paths("", "stem", OUTPUTS, MAX_CLASSES, **kind)
)
# "a.truth.png", "a_mask.tif" and "a.strokes.png" go with "a.png", or with "a.image.png".
_ROLE = re.compile(r"(.+?)[-_. ](truth|mask|strokes|touch-ups|comparison)", re.IGNORECASE)
# Ever longer names for an image's results: the first that no other image would take is used.
_NAMINGS: tuple[Callable[[Path], str], ...] = (
    stem_of,
    lambda image: image.name,
    lambda image: f"{image.absolute().parent.name}-{stem_of(image)}",
)


def find_images(
    sources: Iterable[Path], besides: Iterable[Path] = (), slices: bool = False
) -> list[Path]:
    """The files named and the images in the folders named, each once.

    From a folder, earlier results, the files that go with an image, and `besides` are not taken.
    A Zarr store or a DICOM series is one image, and with `slices` so is any folder.
    """
    left_out = set(map(os.path.realpath, besides))
    found: dict[Path, Path] = {}
    for source in sources:
        images = [source]
        if source.is_dir() and not slices:
            series = [source] if is_one_image(source) else []
            images = [each for each in images_in(source) if not (series and is_dicom(each))]
            images = _without_companions(_without_results(images))
            images = series + [each for each in images if os.path.realpath(each) not in left_out]
            if not images:
                raise InputError(f"{source} holds no image to segment (subfolders are not read)")
        for image in images:
            found.setdefault(Path(os.path.realpath(image.parent), image.name), image)
    return list(found.values())


def images_in(folder: Path) -> list[Path]:
    """In the order in which people number them."""
    files = files_in(folder)
    return [path for path in files if is_image_name(path) or (not path.suffix and is_dicom(path))]


def named_like_result(path: Path) -> bool:
    """Whether an export could have this name."""
    return path.name.lower().endswith(_RESULT_ENDINGS)


def _without_results(images: list[Path]) -> list[Path]:
    """A result is named like one, and lies beside its report or the image that it came from."""
    stems = {stem_of(image) for image in images if not named_like_result(image)}

    def is_result(image: Path) -> bool:
        stem = Path(stem_of(image).removesuffix(".ome")).stem
        origins = {stem_of(image)[: gap.start()] for gap in re.finditer(r"[-_. ]", stem_of(image))}
        return bool(origins & stems) or output_paths(image.parent, stem, ["report"])[0].exists()

    return [image for image in images if not (named_like_result(image) and is_result(image))]


def _subjects(image: Path) -> set[str]:
    """How the names of the files that go with `image` may start."""
    return {stem_of(image), re.sub(r"[-_. ]image$", "", stem_of(image), flags=re.IGNORECASE)}


def _without_companions(images: list[Path]) -> list[Path]:
    subjects = {subject for image in images for subject in _subjects(image)}
    roles = {image: _ROLE.fullmatch(stem_of(image)) for image in images}
    return [image for image, role in roles.items() if not (role and role[1] in subjects)]


def distinct_stems(images: Sequence[Path]) -> list[str]:
    """A name for each image's results. They differ even on a disk that ignores case."""
    stems: dict[Path, str] = {}
    taken: set[str] = set()
    for naming in _NAMINGS:
        waiting = {image: naming(image) for image in images if image not in stems}
        claims = Counter(map(_folded, waiting.values()))
        for image, stem in waiting.items():
            if claims[_folded(stem)] == 1 and _folded(stem) not in taken:
                stems[image] = stem
                taken.add(_folded(stem))
    for image in images:
        number = 1
        while image not in stems:
            if _folded(stem := f"{stem_of(image)}-{number}") not in taken:
                stems[image] = stem
                taken.add(_folded(stem))
            number += 1
    return [stems[image] for image in images]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


class Companions:
    """The truth or the mask of each image: one file for all, or a folder of namesakes."""

    def __init__(self, kind: str, given: Path | None) -> None:
        self._kind, self._given = kind, given
        self._by_stem: dict[str, list[Path]] | None = None
        self._by_subject: dict[str, list[Path]] = {}
        if given is not None and given.is_dir():
            self._by_stem = {}
            for path in images_in(given):
                self._by_stem.setdefault(stem_of(path), []).append(path)
                if (role := _ROLE.fullmatch(stem_of(path))) and role[2].lower() == kind:
                    self._by_subject.setdefault(role[1], []).append(path)

    def of(self, image: Path) -> Path | None:
        """The file with the image's name or, failing that, its stem, or else "<stem>.<kind>"."""
        if self._by_stem is None:
            return self._given
        found = [path for path in self._by_stem.get(stem_of(image), []) if not path.samefile(image)]
        found = [path for path in found if path.name == image.name] or found
        found = found or [p for name in _subjects(image) for p in self._by_subject.get(name, [])]
        if len(found) != 1:
            raise InputError(
                f"{self._given} must hold one {self._kind} named {stem_of(image)}.* or "
                f"{stem_of(image)}.{self._kind}.*, but holds {len(found)}"
            )
        return found[0]
