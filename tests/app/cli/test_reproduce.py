import csv
from pathlib import Path

import pytest
from scipy.stats import norm

from peanoseg.core import draw_classes, risk_table


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_risk_writes_the_table_and_prints_the_ratios(peanoseg):
    status, out, _ = peanoseg("reproduce risk --seed 3 --csv risk.csv")
    header = Path("risk.csv").read_text().splitlines()[0]
    assert status == 0
    assert header == "configuration,estimator,delta,self_estimated,actual"
    assert len(rows("risk.csv")) == 32
    for row, cell in zip(rows("risk.csv"), risk_table(3), strict=True):
        assert list(row.values()) == [str(value) for value in cell[:5]]
        assert f"{cell.self_estimated:.3f} / {cell.paper:.3f}" in out
    assert "ML risk over BA risk" in out
    assert f"/ {0.033 / 0.024:.2f}" in out


def test_chains_prints_each_cell_beside_the_papers(peanoseg, save):
    save("stripes.png", draw_classes("maze", 72) * 255)
    status, out, _ = peanoseg("reproduce chains --draws 2 --image stripes.png --csv chains.csv")
    table = {(row["set"], row["method"]): row for row in rows("chains.csv")}
    errors = {key: float(row["error"]) for key, row in table.items()}
    lines = {line.split()[0]: line for line in out.splitlines() if line}
    assert status == 0
    assert len(table) == 63
    for (name, method), row in table.items():
        assert (row["paper"] == "") == method.startswith("SHEMC")
        paper = row["paper"] and f" / {float(row['paper']):4.1f}"
        assert f"{float(row['error']):.1f}{paper}" in lines[name]
    # A threshold midway between two normal laws has a known error.
    for name, half_distance in ("B.2", 1), ("C.1", 1), ("C.2", 0.5):
        assert errors[name, "K-means"] == pytest.approx(100 * norm.cdf(-half_distance), abs=1.5)
    for name in "B.2", "B.3", "B.4":
        paper = float(table[name, "SHMC(3)"]["paper"])
        assert errors[name, "SHMC(3)"] == pytest.approx(paper, abs=2.5)
    assert errors["A", "SHMC(3)"] < errors["A", "K-means"] - 4
    assert errors["A", "SHEMC(3)"] < errors["A", "HEMC"]
