"""Classification under spatially correlated noise, and segmentation from painted strokes."""

from .estimators import FieldParameters, NormalInverseGamma
from .risk_table import RiskRow, risk_ratios, risk_table
from .rule import ExpectedRisk, SpatialRule

__all__ = [
    "ExpectedRisk",
    "FieldParameters",
    "NormalInverseGamma",
    "RiskRow",
    "SpatialRule",
    "risk_ratios",
    "risk_table",
]
