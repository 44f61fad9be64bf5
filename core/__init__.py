"""Segment noisy images with hidden and triplet Markov chains, and with spatial rules."""

from .arrays import *
from .chains.scan import scan_order
from .classifier import FitRecord
from .errors import Cancelled, InputError
from .experiments import *
from .files import *
from .image import Image
from .models import MODELS, Model
from .result import FittedModel, Segmentation
from .segmenting import fit, segment, warm_up
from .settings import *
from .spatial import *
from .work import Progress, ProgressCallback
