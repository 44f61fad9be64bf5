"""The JSON that this program stores: each document names its format and its version."""

import json
import re
from importlib.metadata import PackageNotFoundError, version
from typing import Any, NamedTuple

from ...errors import InputError

Json = dict[str, Any]


class DocumentKind(NamedTuple):
    """One stored format. Raise `version` when an older release would misread what is written."""

    name: str
    version: int

    def dump(self, content: Json) -> bytes:
        """Strict JSON in UTF-8, indented, but with each list of numbers on one line."""
        document = {"format": f"peanoseg {self.name}", "version": self.version, **content}
        text = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
        text = re.sub(r"(?<=\[)\n +(?=-?\d)|(?<=\d)\n +(?=\])", "", text)
        text = re.sub(r"\n +(?=-?\d)", " ", text)
        # A file name that is not valid Unicode becomes a JSON escape.
        return f"{text}\n".encode(errors="backslashreplace")

    def parse(self, text: str | bytes) -> Json:
        """The document, if it is of this kind and no newer than this release."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not a {self.name} file, or is damaged ({error})") from error
        found = document.get("format") if isinstance(document, dict) else None
        if found != f"peanoseg {self.name}":
            ours = isinstance(found, str) and re.fullmatch("peanoseg [a-z]+", found)
            raise InputError(
                f"it is not a {self.name} file" + (f" but a {found} file" if ours else "")
            )
        stored = document.get("version")
        if not (isinstance(stored, int | float) and stored >= 1):
            raise InputError(f"its version must be a whole number of 1 or more, got {stored!r}")
        if stored > self.version:
            raise InputError(
                f"it needs a newer peanoseg: its format has version {stored}, "
                f"and this release reads up to {self.version}"
            )
        return dict(document)


def software() -> str:
    """The name and release of this program."""
    try:
        return f"peanoseg {version('peanoseg')}"
    except PackageNotFoundError:
        return "peanoseg"
