"""Images whose truth is known, and the experiments of the papers."""

from .chain_table import ChainRow, chain_table
from .drawings import DRAWINGS, draw_classes
from .noising import MAX_NOISE_LEVEL, NOISE_KINDS, add_noise
from .sets import SETS, SampledSet, sample_set

__all__ = [
    "DRAWINGS",
    "MAX_NOISE_LEVEL",
    "NOISE_KINDS",
    "SETS",
    "ChainRow",
    "SampledSet",
    "add_noise",
    "chain_table",
    "draw_classes",
    "sample_set",
]
