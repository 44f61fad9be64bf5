"""Table 1 of Ducinskas, Zikariene and Dreiziene (2014), simulated again."""

from typing import NamedTuple

from .estimators import FieldParameters, NormalInverseGamma
from .rule import SpatialRule

_SITES = ((0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0), (0, 1))
_FIRST_CLASS_SITES = {"A": 4, "B": 5}
_DELTAS = (0.5, 0.7, 0.9, 1.1, 1.3, 1.5, 1.7, 1.9)
_PUBLISHED = {
    ("A", "ML"): (0.365, 0.277, 0.201, 0.140, 0.098, 0.067, 0.047, 0.033),
    ("A", "BA"): (0.349, 0.256, 0.180, 0.122, 0.083, 0.055, 0.036, 0.024),
    ("B", "ML"): (0.328, 0.257, 0.189, 0.136, 0.097, 0.066, 0.047, 0.032),
    ("B", "BA"): (0.315, 0.239, 0.171, 0.118, 0.081, 0.053, 0.035, 0.023),
}
# The paper states neither this, nor the variance, nor the prior: they are inferred from its table.
_REACH = 3.0


class RiskRow(NamedTuple):
    """One cell of the table.

    Attributes:
        configuration: "A", four training sites in each class, or "B", five and three.
        estimator: "ML", maximum likelihood, or "BA", Bayesian.
        delta: How many standard deviations apart the class means are.
        self_estimated: Expected risk with the estimated variance taken as true.
        actual: Expected risk.
        paper: The published figure, which matches `self_estimated`.
    """

    configuration: str
    estimator: str
    delta: float
    self_estimated: float
    actual: float
    paper: float


def risk_table(seed: int = 0, samples: int = 10_000) -> list[RiskRow]:
    """The table's 32 cells. They share their noise, so that ratios between them are precise."""
    rows = []
    for (configuration, estimator), published in _PUBLISHED.items():
        labels = [int(site >= _FIRST_CLASS_SITES[configuration]) for site in range(len(_SITES))]
        rule = SpatialRule(_SITES, labels, (1, 1), _REACH)
        for delta, paper in zip(_DELTAS, published, strict=True):
            means = (delta / 2, -delta / 2)
            prior = NormalInverseGamma(means, 1, 2, 1) if estimator == "BA" else None
            risk = rule.expected_risk(FieldParameters(means, 1), prior, samples=samples, seed=seed)
            rows.append(
                RiskRow(configuration, estimator, delta, risk.self_estimated, risk.actual, paper)
            )
    return rows


def risk_ratios(rows: list[RiskRow]) -> dict[tuple[str, float], tuple[float, float]]:
    """The paper's Figure 2, ML risk over BA risk: ours and its own, by configuration and delta."""
    bayes = {(row.configuration, row.delta): row for row in rows if row.estimator == "BA"}
    return {
        key: (row.self_estimated / bayes[key].self_estimated, row.paper / bayes[key].paper)
        for row in rows
        if row.estimator == "ML" and (key := (row.configuration, row.delta)) in bayes
    }
