"""Work on a Dask cluster that the user has started, and that sees the same files."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from peanoseg.core import InputError
from peanoseg.core.internal import limit_memory

from .job import Outcome

_PATIENCE = 4  # seconds


@contextmanager
def cluster_at(address: str | None) -> Iterator[Executor | None]:
    """Nothing is imported or opened without an address. Dask does again what a lost worker had."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'a scheduler needs Dask\'s distributed: pip install "peanoseg[cluster]"'
        ) from error
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)


def as_worker(attempt: Callable[[Path], Outcome], image: Path) -> Outcome:
    """Within the worker's own memory, short of the share at which Dask would pause it."""
    from distributed import get_worker

    limit = get_worker().memory_manager.memory_limit
    limit_memory(limit and int(0.8 * limit))
    return attempt(image)
