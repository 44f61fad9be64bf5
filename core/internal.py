"""What the application needs beyond the public names. Any of it may change without notice."""

from .arrays import NO_LABEL, Array, Bools, Doubles, Floats, Labels
from .experiments.noising import MAX_NOISE_LEVEL, NOISE_KINDS
from .files.display import (
    AUXILIARY_COLOURS,
    colour_labels,
    colour_table,
    display_levels,
    display_pixels,
    outlines,
    overlay,
)
from .files.exporting.outputs import DEFAULT_OUTPUTS, output_paths
from .files.exporting.provenance import fingerprint, was_made_by
from .files.exporting.report import read_report
from .files.legend import CLASS_COLOURS
from .files.reading.class_maps import read_truths
from .files.reading.formats import (
    IMAGE_SUFFIXES,
    files_in,
    is_dicom,
    is_image_name,
    numbered,
    stem_of,
)
from .files.reading.images import with_pixel_size
from .files.reading.opening import ReadOptions, files_of, is_one_image, read_layout, reading
from .files.reading.parts import OpenFile, glimpse, open_parts, open_pyramid
from .files.reading.raster import MAX_PIXELS
from .files.reading.sizes import parse_scale
from .files.scribbles import IGNORED, IGNORED_COLOUR, write_marks
from .files.stored.documents import DocumentKind, software
from .files.stored.saved_model import dump_model, parse_model
from .files.streaming.stream import require_disk
from .files.writing.atomic import atomic_write, check_targets
from .files.writing.drafts import is_being_written, remove_abandoned_drafts
from .files.writing.spreadsheet import csv_bytes, write_csv
from .fitted import undecoded
from .image import Layout, ScannerPlacement
from .measures.classes import class_sums
from .measures.cleaning import refill
from .methods.chains.scan import scan_within
from .methods.decoding import MAPS, Decoding
from .models import MODELS, Model
from .runtime.lazy import Box, Lazy, both, box_of, even_edges, overlaps
from .runtime.limits import free_memory, limit_memory, memory_budget, require_memory, usable_cores
from .runtime.work import ProgressCallback, outcomes_of, portion, working
from .segmenting import other_models
from .settings import (
    DECODINGS,
    ESTIMATORS,
    FITTINGS,
    MAX_ALTERNATIVE,
    MAX_CLASSES,
    MAX_REGIMES,
    MAX_SCANS,
    NOISES,
)

__all__ = [
    "AUXILIARY_COLOURS",
    "CLASS_COLOURS",
    "DECODINGS",
    "DEFAULT_OUTPUTS",
    "ESTIMATORS",
    "FITTINGS",
    "IGNORED",
    "IGNORED_COLOUR",
    "IMAGE_SUFFIXES",
    "MAPS",
    "MAX_ALTERNATIVE",
    "MAX_CLASSES",
    "MAX_NOISE_LEVEL",
    "MAX_PIXELS",
    "MAX_REGIMES",
    "MAX_SCANS",
    "MODELS",
    "NOISES",
    "NOISE_KINDS",
    "NO_LABEL",
    "Array",
    "Bools",
    "Box",
    "Decoding",
    "DocumentKind",
    "Doubles",
    "Floats",
    "Labels",
    "Layout",
    "Lazy",
    "Model",
    "OpenFile",
    "ProgressCallback",
    "ReadOptions",
    "ScannerPlacement",
    "atomic_write",
    "both",
    "box_of",
    "check_targets",
    "class_sums",
    "colour_labels",
    "colour_table",
    "csv_bytes",
    "display_levels",
    "display_pixels",
    "dump_model",
    "even_edges",
    "files_in",
    "files_of",
    "fingerprint",
    "free_memory",
    "glimpse",
    "is_being_written",
    "is_dicom",
    "is_image_name",
    "is_one_image",
    "limit_memory",
    "memory_budget",
    "numbered",
    "open_parts",
    "open_pyramid",
    "other_models",
    "outcomes_of",
    "outlines",
    "output_paths",
    "overlaps",
    "overlay",
    "parse_model",
    "parse_scale",
    "portion",
    "read_layout",
    "read_report",
    "read_truths",
    "reading",
    "refill",
    "remove_abandoned_drafts",
    "require_disk",
    "require_memory",
    "scan_within",
    "software",
    "stem_of",
    "undecoded",
    "usable_cores",
    "was_made_by",
    "with_pixel_size",
    "working",
    "write_csv",
    "write_marks",
]
