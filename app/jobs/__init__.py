"""Work that the command line and the window share, free of Qt: batches, and runs as scripts."""

from .batch import Batch, BatchResult
from .failures import explain
from .job import Outcome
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
    "as_command",
    "as_python",
    "explain",
    "find_images",
    "write_csv",
]
