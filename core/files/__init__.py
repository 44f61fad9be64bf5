"""Read images, truths, masks and strokes; write results and fitted models."""

from .class_maps import read_mask, read_truth, read_truths
from .display import (
    AUXILIARY_COLOURS,
    colour_labels,
    colour_table,
    display_levels,
    display_pixels,
    outlines,
    overlay,
)
from .documents import software
from .exporting import Exported, export, export_stack
from .formats import IMAGE_SUFFIXES
from .legend import CLASS_COLOURS, Legend
from .outputs import DEFAULT_OUTPUTS, OUTPUTS, Output, output_paths
from .raster import MAX_PIXELS
from .reading import count_planes, read_image, read_planes
from .report import fingerprint, read_report, was_made_by
from .saved_model import load_legend, load_model, save_model
from .scribbles import IGNORED, IGNORED_COLOUR, Strokes, read_scribbles, write_scribbles
from .writing import AlreadyExistsError, atomic_write, check_targets

__all__ = [
    "AUXILIARY_COLOURS",
    "CLASS_COLOURS",
    "DEFAULT_OUTPUTS",
    "IGNORED",
    "IGNORED_COLOUR",
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "OUTPUTS",
    "AlreadyExistsError",
    "Exported",
    "Legend",
    "Output",
    "Strokes",
    "atomic_write",
    "check_targets",
    "colour_labels",
    "colour_table",
    "count_planes",
    "display_levels",
    "display_pixels",
    "export",
    "export_stack",
    "fingerprint",
    "load_legend",
    "load_model",
    "outlines",
    "output_paths",
    "overlay",
    "read_image",
    "read_mask",
    "read_planes",
    "read_report",
    "read_scribbles",
    "read_truth",
    "read_truths",
    "save_model",
    "software",
    "was_made_by",
    "write_scribbles",
]
