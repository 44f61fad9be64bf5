"""Table 1 of Boudaren et al. (ICEIS 2017): each model's mean error on each set."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import NO_LABEL, Array, Floats, Labels
from ..errors import InputError
from ..runtime.work import ProgressCallback, begin_stage, finish_step, in_parallel, working
from ..segmenting import Options, segment
from ..settings import require_whole
from .noising import add_noise
from .sets import SETS, sample_set

_METHODS: dict[str, Options] = {
    "K-means": {"model": "kmeans"},
    "HEMC": {"model": "hemc"},
    "HMC": {"model": "hmc"},
    **{f"SHMC({regimes})": {"model": "shmc", "regimes": regimes} for regimes in range(2, 6)},
    **{f"SHEMC({regimes})": {"model": "shemc", "regimes": regimes} for regimes in (2, 3)},
}
# Error in %, in the order of `_METHODS`; the paper only proposes the SHEMC. The C rows are those of
# its Nazca image.
_PUBLISHED = {
    "A": (15.5, 10.2, 15.8, 11.4, 5.9, 5.9, 6.0),
    "B.1": (26.1, 11.4, 25.5, 11.0, 10.5, 10.4, 10.3),
    "B.2": (16.0, 12.0, 12.7, 12.1, 12.1, 12.0, 12.0),
    "B.3": (21.7, 17.6, 45.1, 17.8, 16.7, 16.5, 16.5),
    "B.4": (21.2, 12.0, 17.6, 12.2, 12.2, 12.3, 12.2),
    "C.1": (27.0, 5.0, 13.3, 5.2, 4.9, 5.2, 4.8),
    "C.2": (38.7, 11.0, 15.4, 16.4, 14.6, 14.1, 14.9),
}
_NOISE_LEVELS = {"C.1": 0.5, "C.2": 1.0}

_Draw = Callable[[int], tuple[Floats, Labels]]


class ChainRow(NamedTuple):
    """One cell of the table. Errors are in %.

    Attributes:
        set: "A", "B.1" to "B.4", "C.1" or "C.2".
        method: "K-means", "HEMC", "HMC", "SHMC(M)" or "SHEMC(M)".
        error: The mean over the draws.
        standard_error: Of that mean; NaN after a single draw.
        paper: The published figure, if any. For set C it belongs to the paper's own image.
    """

    set: str
    method: str
    error: float
    standard_error: float
    paper: float | None


def chain_table(
    class_image: ArrayLike,
    seed: int = 0,
    draws: int = 30,
    *,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
) -> list[ChainRow]:
    """Segment `draws` samples of each set with each model's default settings.

    Set C is `class_image` under white noise, its classes 2 (C.1) or 1 (C.2) standard deviations
    apart. Every model sees the same samples.
    """
    sequence = np.random.SeedSequence(require_whole("seed", seed, 0))
    seeds = sequence.generate_state(require_whole("draws", draws, 1, 100_000)).tolist()
    truth = np.asarray(class_image)
    add_noise(truth, level=0)  # refuses a bad class image before the long run, not after it
    sets: dict[str, tuple[int, _Draw]] = {
        name: (chain.classes, partial(_sampled, name)) for name, chain in SETS.items()
    }
    present = np.unique(truth[truth != NO_LABEL])
    if len(present) < 2:
        raise InputError(f"class_image must hold two classes or more, got {len(present)}")
    # Without gaps in the numbering, neighbouring classes are one step apart.
    truth = np.where(truth == NO_LABEL, NO_LABEL, present.searchsorted(truth))
    for name, level in _NOISE_LEVELS.items():
        sets[name] = len(present), partial(_noised, truth, level)
    rows = []
    with working(progress, threads):
        for index, (name, (classes, draw)) in enumerate(sets.items()):
            begin_stage(f"Set {name}", (index + 1) / len(sets), draws)
            errors = np.array(in_parallel(partial(_errors, classes, draw), seeds))
            published = dict(zip(_METHODS, _PUBLISHED[name], strict=False))
            for method, column in zip(_METHODS, errors.T, strict=True):
                spread = column.std(ddof=1) / np.sqrt(draws) if draws > 1 else np.nan
                mean, paper = float(column.mean()), published.get(method)
                rows.append(ChainRow(name, method, mean, float(spread), paper))
    return rows


def _sampled(name: str, seed: int) -> tuple[Floats, Labels]:
    sample = sample_set(name, seed)
    return sample.pixels, sample.truth


def _noised(truth: Array, level: float, seed: int) -> tuple[Floats, Labels]:
    return add_noise(truth, "white", level, seed), truth


def _errors(classes: int, draw: _Draw, seed: int) -> list[float]:
    """Each method's error on one sample. Samples share out the threads, so a fit takes one."""
    pixels, truth = draw(seed)
    known = truth != NO_LABEL
    results = (segment(pixels, classes, threads=1, **options) for options in _METHODS.values())
    errors = [100 * float((result.labels != truth)[known].mean()) for result in results]
    finish_step()
    return errors
