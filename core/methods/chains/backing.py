"""Classifiers that stand on a chain, and show its parameters."""

from dataclasses import dataclass

from ..classifier import Classifier, Wrapper
from .decoding import ChainClassifier


@dataclass(frozen=True, eq=False)
class ChainBacked(Wrapper):
    """A classifier that shows the parameters of its chain."""

    chain: ChainClassifier

    @property
    def wrapped(self) -> Classifier:
        return self.chain
