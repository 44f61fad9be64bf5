"""Segment noisy signals, pictures and volumes, with no labelling and no tuning."""

from .errors import Cancelled, InputError
from .experiments.chain_table import ChainRow, chain_table
from .experiments.drawings import DRAWINGS, draw_classes
from .experiments.noising import add_noise
from .experiments.sets import SETS, SampledSet, sample_set
from .files.exporting.export import export, export_stack
from .files.exporting.exporter import Exported
from .files.exporting.outputs import OUTPUTS, Output
from .files.legend import Legend
from .files.reading.class_maps import read_mask, read_truth
from .files.reading.images import read_image, read_planes, read_volume
from .files.reading.parts import open_image
from .files.scribbles import Strokes, read_scribbles, write_scribbles
from .files.stored.saved_model import load_legend, load_model, save_model
from .files.streaming.stream import stream
from .files.writing.atomic import AlreadyExistsError
from .fitted import FittedModel
from .grid import Grid
from .image import Image, PixelSize
from .measures.agreement import Agreement, compare, error_rate
from .measures.classes import class_areas, class_counts, class_means, uncertainty
from .methods.chains.scan import scan_order
from .methods.classifier import FitRecord
from .methods.spatial.estimators import FieldParameters, NormalInverseGamma
from .methods.spatial.risk_table import RiskRow, risk_ratios, risk_table
from .methods.spatial.rule import ExpectedRisk, SpatialRule
from .objects import Objects, find_objects
from .region import Region
from .result import Segmentation
from .runtime.work import Progress
from .segmenting import alternatives, fit, segment, warm_up
from .settings import Settings
from .steps import Steps

__all__ = [
    "DRAWINGS",
    "OUTPUTS",
    "SETS",
    "Agreement",
    "AlreadyExistsError",
    "Cancelled",
    "ChainRow",
    "ExpectedRisk",
    "Exported",
    "FieldParameters",
    "FitRecord",
    "FittedModel",
    "Grid",
    "Image",
    "InputError",
    "Legend",
    "NormalInverseGamma",
    "Objects",
    "Output",
    "PixelSize",
    "Progress",
    "Region",
    "RiskRow",
    "SampledSet",
    "Segmentation",
    "Settings",
    "SpatialRule",
    "Steps",
    "Strokes",
    "add_noise",
    "alternatives",
    "chain_table",
    "class_areas",
    "class_counts",
    "class_means",
    "compare",
    "draw_classes",
    "error_rate",
    "export",
    "export_stack",
    "find_objects",
    "fit",
    "load_legend",
    "load_model",
    "open_image",
    "read_image",
    "read_mask",
    "read_planes",
    "read_scribbles",
    "read_truth",
    "read_volume",
    "risk_ratios",
    "risk_table",
    "sample_set",
    "save_model",
    "scan_order",
    "segment",
    "stream",
    "uncertainty",
    "warm_up",
    "write_scribbles",
]
