"""Changing labels by the shapes of their regions."""

from collections.abc import Callable

import numpy as np

from ..arrays import NO_LABEL, Array, Floats, Indices, Labels
from ..errors import InputError
from ..numerics.neighbours import runs
from ..runtime.limits import require_memory
from ..steps import Steps
from .classes import class_counts
from .shapes import touches
from .splitting import connected, renumbering

_RIM = 2  # pixels around a refilled region
_SLIVER = 4  # pixels from a touch-up, within which a sliver must lie
_LEFT_OVER = 0.1  # of a touch-up: the largest sliver that it takes with it


def likeliest_objects(labels: Labels, classes: int) -> int | None:
    """The class whose largest connected part is the smallest: the ground runs between objects."""
    present = np.flatnonzero(class_counts(labels, classes)).tolist()
    if len(present) < 2:  # a blank image has no objects
        return None
    return int(min(present, key=lambda k: np.bincount(connected(labels == k).ravel())[1:].max()))


def touched_up(labels: Labels, marks: Labels) -> Labels:
    """A copy with `marks` laid over it, and over any slivers that they leave beside them."""
    from scipy import ndimage

    found = np.where(np.maximum(marks, labels) == NO_LABEL, labels, marks)
    for label in np.unique(found[found != labels]):
        patches = connected(marks == label)
        for number, box in enumerate(ndimage.find_objects(patches), 1):
            box = _around(box, _SLIVER + 1)
            patch, own = patches[box] == number, found[box]
            pieces = connected((own != label) & (own != NO_LABEL))
            kept = np.bincount(pieces.ravel()) > _LEFT_OVER * np.count_nonzero(patch)
            far = ~ndimage.binary_dilation(patch, iterations=_SLIVER) | (marks[box] != NO_LABEL)
            kept[0] = kept[pieces[far]] = True
            own[~kept[pieces]] = label
    return found


def _around(box: tuple[slice, ...], width: int) -> tuple[slice, ...]:
    return tuple(slice(max(0, each.start - width), each.stop + width) for each in box)


def merge_classes(labels: Labels, steps: Steps) -> Labels:
    """A copy, in which every class keeps its number and the merged ones are empty."""
    return np.array([steps.after_merging(label) for label in range(256)], np.uint8)[labels]


def clean(labels: Labels, steps: Steps, objects_in: Callable[[Labels], Indices]) -> Indices | None:
    """Fill holes and remove objects, in place. If objects were judged, give those that remain."""
    if (own := steps.of_class) is None:
        return None
    outside = labels == NO_LABEL
    if steps.fill_holes:
        gaps = connected(labels != own)
        labels[np.append(False, ~touches(gaps, outside))[gaps] & ~outside] = own
    if steps.smallest < 2 and not steps.clear_border:
        return None
    numbers = objects_in(labels)
    if steps.split and steps.smallest > 1:
        numbers = _without_fragments(numbers, steps.smallest)
    small = np.bincount(numbers.ravel())[1:] < steps.smallest
    cut = touches(numbers, outside) & steps.clear_border & ~small
    new_labels = np.where(cut, NO_LABEL, _bordering_classes(labels, numbers, own))
    gone, kept = np.append(False, small | cut)[numbers], np.append(False, ~(small | cut))
    labels[gone] = new_labels[numbers[gone] - 1]
    return renumbering(kept)[numbers]


def _without_fragments(numbers: Indices, smallest: int) -> Indices:
    """A small piece that was split off goes back to its neighbours: it is no speck."""
    from skimage.segmentation import watershed

    inside, large = numbers > 0, np.bincount(numbers.ravel()) >= smallest
    large[0] = False
    if large[1:].all():
        return numbers
    seeds = renumbering(large)[numbers]
    grown = watershed(np.zeros(numbers.shape, np.uint8), seeds, mask=inside)
    rest = connected(inside & (grown == 0))
    return np.asarray(np.where(rest, rest + large.sum(), grown), np.int32)


def edited_probabilities(found: Floats, before: Labels, after: Labels, steps: Steps) -> Floats:
    """(K, ...) merged classes add up, and a pixel whose label was changed is certain of it."""
    found = found.copy()
    for one, to in steps.merged:
        if one != to:
            found[to] += found[one]
            found[one] = 0
    changed = after != merge_classes(before, steps)
    new = after[changed]
    certain = new == np.arange(len(found))[:, None]
    found[:, changed] = np.where(new == NO_LABEL, 1 / len(found), certain)
    return found


def _bordering_classes(labels: Labels, numbers: Array, own: int) -> Array:
    """For each of the objects 1, 2, … of the class `own`, the other class that it borders most.

    One that borders none keeps its own.
    """
    classes = int(labels.max(where=labels != NO_LABEL, initial=own)) + 1
    votes = np.zeros((int(numbers.max(initial=0)) + 1) * classes)
    for offset in np.eye(labels.ndim, dtype=int).tolist():
        windows = runs(labels.shape, offset)
        for here, there in (windows, windows[::-1]):
            edge = (numbers[here] > 0) & (labels[there] != own) & (labels[there] != NO_LABEL)
            pairs = numbers[here][edge].astype(np.int64) * classes + labels[there][edge]
            votes += np.bincount(pairs, minlength=len(votes))
    table = votes.reshape(-1, classes)[1:]
    return np.where(table.any(axis=1), table.argmax(axis=1), own)


def refill(
    labels: Labels, pixel: tuple[int, ...], label: int | None, objects: Indices | None = None
) -> tuple[Array, int]:
    """The flat places and the class of a touch-up that gives the region at `pixel` another label.

    It takes in a rim that has this label already, so that a later result leaves no slivers there.

    Args:
        label: None takes the class that the region borders most.
        objects: If `pixel` is in one of these, the region is that object alone.
    """
    from scipy import ndimage
    from skimage.segmentation import flood

    require_memory(labels.size, 4)
    inside = flood(
        objects if objects is not None and objects[pixel] else labels, pixel, connectivity=1
    )
    if 2 * (size := int(np.count_nonzero(inside))) > np.count_nonzero(labels != NO_LABEL):
        raise InputError("that region is most of the image: click an object, or merge the classes")
    require_memory(size, 48)
    (box,) = ndimage.find_objects(inside.view(np.uint8))
    box = _around(box, _RIM)
    if label is None:
        label = int(
            _bordering_classes(labels[box], inside[box].view(np.int8), int(labels[pixel]))[0]
        )
    inside[box] |= ndimage.binary_dilation(inside[box], iterations=_RIM) & (labels[box] == label)
    return np.flatnonzero(inside), label
