"""Work that the command line and the window share, free of Qt: batches, and runs as scripts."""

from .alternatives import Preview, previews
from .batch import Batch, BatchResult
from .failures import explain
from .job import Outcome
from .recipe import Destination, Recipe
from .scripts import as_command, as_python
from .sources import find_images
from .stack import Stack, mask_of, segment_part

__all__ = [
    "Batch",
    "BatchResult",
    "Destination",
    "Outcome",
    "Preview",
    "Recipe",
    "Stack",
    "as_command",
    "as_python",
    "explain",
    "find_images",
    "mask_of",
    "previews",
    "segment_part",
]
