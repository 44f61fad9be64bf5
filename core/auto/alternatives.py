"""Alternatives to Auto's result: a few plausible ones that differ from it and from each other."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Array, Floats, Labels
from ..methods.classifier import Classifier
from ..methods.network.classifiers import ClassLevels, Network
from ..methods.network.fitting import ViewSearch
from ..methods.network.running import MAPS
from ..methods.network.views import View
from ..numerics.probabilities import most_probable
from ..numerics.sampling import spread_pixels
from ..runtime.work import in_parallel
from ..settings import MAX_ALTERNATIVE, Settings
from .thresholds import DISTINCT, DOUBTFUL, UNRELATED

_WINDOW_SIDE, _BOX_SIDE, _SAMPLE_PIXELS, _COMPARED_PIXELS = 768, 256, 600_000, 16_384


def alternative_classifiers(
    first: Classifier, search: ViewSearch, settings: Settings
) -> list[Classifier]:
    """Each is the one that most shortens the distance from all candidates to their nearest pick.

    Candidates count by how sure of them the network is, so poor ones do not outvote a good one.
    """
    candidates, sampler = list(search.candidates()), search.sampler
    windows = sampler.blocks(_BOX_SIDE if sampler.grid.is_volume else _WINDOW_SIDE, _SAMPLE_PIXELS)
    places = spread_pixels(windows.valid, _COMPARED_PIXELS)

    def maps_of(view: View) -> Floats:
        found = (view.read(plane, slice(None), MAPS, np.asarray) for plane in windows.planes())
        return np.hstack(
            [
                maps[:, *(axis[places[0] == at] for axis in places[1:])]
                for at, maps in enumerate(found)
            ]
        )

    def decoded(classifier: Classifier) -> Labels:
        blocks = windows.planes()
        if classifier.cut(sampler.grid).axes < windows.valid.ndim - 1:
            blocks = [plane for block in blocks for plane in block.planes()]
        found = [most_probable(classifier.decode(block, False).scores) for block in blocks]
        return np.asarray(np.reshape(found, windows.valid.shape)[places])

    def labels_of(maps: dict[View, Floats], classifier: Network) -> Labels:
        """Levels cannot be interpolated, but a coarse view costs little to read again."""
        if isinstance(classifier, ClassLevels) and classifier.views[0].size > 1:
            return decoded(classifier)
        return most_probable(classifier.scores_from(maps))

    views = list(dict.fromkeys(view for each in candidates for view in each.classifier.views))
    maps = dict(zip(views, in_parallel(maps_of, views), strict=True))
    others = in_parallel(partial(labels_of, maps), [each.classifier for each in candidates])
    labels = np.array([decoded(first.look(sampler)), *others])
    distances = _distances(labels, settings.classes).clip(max=UNRELATED)
    weights = np.append(0, [each.error**-2.0 for each in candidates])
    shares = (
        np.array([np.bincount(each, minlength=settings.classes) for each in labels])
        / labels.shape[1]
    )
    weights *= (shares.min(axis=1) > 0) & (weights > weights.max() / DOUBTFUL**2)
    nearest = distances[0]
    picks: list[int] = []
    while len(picks) < MAX_ALTERNATIVE:
        gains = (nearest**0.5 - distances**0.5).clip(0) @ weights
        gains *= (nearest >= DISTINCT) * (weights > 0)
        if not gains.any():
            break
        picks.append(pick := int(gains.argmax()))
        nearest = np.minimum(nearest, distances[pick])
    return [_described(candidates[at - 1].classifier, shares[at], shares[0]) for at in picks]


def _distances(labels: Labels, classes: int) -> Array:
    """(N, N) 1 − the mean Dice coefficient between labellings (N, pixels), either way round."""
    members = np.array([labels == k for k in range(classes)], np.float32)
    sizes = members.sum(axis=2)

    def likeness(order: slice) -> Array:
        overlap = members @ members[order].swapaxes(1, 2)
        return np.asarray(
            np.mean((2 * overlap + 1) / (sizes[:, :, None] + sizes[order, None] + 1), axis=0)
        )

    return np.asarray(1 - np.maximum(likeness(slice(None)), likeness(slice(None, None, -1))))


def _described(reading: Network, shares: Array, usual: Array) -> Classifier:
    """With the share of the class that has changed most; of two, the rarer."""
    k = int(
        usual.argmin()
        if len(usual) == 2
        else np.abs(np.log((shares + 0.01) / (usual + 0.01))).argmax()
    )
    ratio = (shares[k] + 1e-4) / (usual[k] + 1e-4)
    degree = ("a little ", "", "much ")[np.digitize(max(ratio, 1 / ratio), (1.2, 1.8))]
    change = degree + ("more" if ratio > 1 else "less")
    return replace(reading, words=f"{change} of class {k}, {reading.words}")
