"""The tags under which the parts of a model are stored. A tag never changes its meaning.

A stored class is a frozen dataclass. Its annotations say what a file must hold to be loaded:

    Annotated[Doubles, "K+1 C"]         finite, and of this shape
    Annotated[Doubles, "C", "positive"]
    Annotated[int, range(1, 33)]

K is the number of classes and C that of the kept channels. Any other letter stands for one length
throughout its own part. Rules between fields go in `__post_init__`, which raises `ValueError`.
"""

from collections.abc import Callable
from typing import TypeVar

Kind = TypeVar("Kind", bound=type)

KINDS: dict[str, type] = {}
TAGS: dict[type, str] = {}


def stored(tag: str) -> Callable[[Kind], Kind]:
    """Let the class be saved, and loaded, under `tag`."""

    def register(kind: Kind) -> Kind:
        KINDS[tag], TAGS[kind] = kind, tag
        return kind

    return register
