"""Auto's other answers for the image on show."""

from dataclasses import dataclass, field, replace

from peanoseg.core import Settings

from ..jobs import Preview
from .document import Document


@dataclass(eq=False)
class Offer:
    """The answers found so far for a document under some settings, Auto's own first."""

    document: Document
    settings: Settings
    answers: list[Preview] = field(default_factory=list)
    complete: bool = False

    def suits(self, document: Document, settings: Settings) -> bool:
        """Whether these are its answers, whichever of them is adopted."""
        same = replace(settings, alternative=0) == self.settings
        return same and not self.document.difference_from(document)
