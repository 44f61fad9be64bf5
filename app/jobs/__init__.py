"""Work that the command line and the window share, free of Qt: batches, and runs as scripts."""

from .batch import Batch, BatchResult
from .failures import explain
from .job import Outcome
from .planes import Stack, segment_plane
from .progress import portion
from .recipe import Destination, Recipe
from .scripts import as_command, as_python
from .sources import find_images
from .spreadsheet import write_csv

__all__ = [
    "Batch",
    "BatchResult",
    "Destination",
    "Outcome",
    "Recipe",
    "Stack",
    "as_command",
    "as_python",
    "explain",
    "find_images",
    "portion",
    "segment_plane",
    "write_csv",
]
