"""Images whose truth is known, and the experiments of the papers."""

from .drawings import DRAWINGS, draw_classes
from .noising import MAX_NOISE_LEVEL, NOISE_KINDS, add_noise
from .sets import SETS, SampledSet, sample_set

__all__ = [
    "DRAWINGS",
    "MAX_NOISE_LEVEL",
    "NOISE_KINDS",
    "SETS",
    "SampledSet",
    "add_noise",
    "draw_classes",
    "sample_set",
]
