"""`peanoseg reproduce`: the two papers' tables, simulated again."""

import argparse
from itertools import groupby
from pathlib import Path

from peanoseg.core import (
    ChainRow,
    RiskRow,
    chain_table,
    draw_classes,
    read_truth,
    risk_ratios,
    risk_table,
)
from peanoseg.core.internal import check_targets, write_csv

from .console import Watch, say, say_table

_RISK_COLUMNS = ("configuration", "estimator", "delta", "self_estimated", "actual")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Give `parser` one command for each table."""
    parser.description = "Simulate a paper's table again, and print it beside the paper's figures."
    tables = parser.add_subparsers(title="tables", metavar="chains|risk", required=True)
    summary = "Table 1 of Boudaren et al. (2017): the errors of K-means and the chains"
    chains = tables.add_parser("chains", help=summary, description=summary)
    chains.set_defaults(run=_run_chains)
    chains.add_argument(
        "--image",
        type=Path,
        metavar="FILE",
        help="the clean class image of set C (default: a fish)",
    )
    chains.add_argument(
        "--draws", type=int, default=30, metavar="N", help="samples of each set (default: 30)"
    )
    summary = "Table 1 of Ducinskas et al. (2014): the risk of the plug-in spatial rule"
    risk = tables.add_parser("risk", help=summary, description=summary)
    risk.set_defaults(run=_run_risk)
    for table in chains, risk:
        table.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
        table.add_argument("--csv", type=Path, metavar="FILE", help="also write the table here")
        table.add_argument("--overwrite", action="store_true", help="replace that file")


def _run_chains(options: argparse.Namespace) -> int:
    check_targets(filter(None, [options.csv]), options.overwrite, [options.image])
    classes = draw_classes("fish", 128) if options.image is None else read_truth(options.image)
    watch = Watch()
    rows = watch.run(
        lambda: chain_table(classes, options.seed, options.draws, progress=watch.report)
    )
    say(f"Error in %, as ours / the paper's: the mean of {options.draws} draws\n")
    sets = {name: list(cells) for name, cells in groupby(rows, lambda row: row.set)}
    say_table(
        [
            ["Set", *(cell.method for cell in sets["A"])],
            *([name, *map(_beside_paper, cells)] for name, cells in sets.items()),
        ]
    )
    say(
        "\nB.1: the paper's row cannot come from the data that it describes, "
        "on which K-means errs on 15.9%."
    )
    say(
        f"C: ours are for {options.image or 'the bundled fish'}; "
        "the paper's hold for its own Nazca image only."
    )
    say("SHEMC: the switching evidential chain, which the paper proposes but does not measure.")
    if options.csv:
        write_csv(options.csv, ChainRow._fields, rows, options.overwrite)
    return 0


def _beside_paper(cell: ChainRow) -> str:
    return f"{cell.error:.1f}" + ("" if cell.paper is None else f" / {cell.paper:4.1f}")


def _run_risk(options: argparse.Namespace) -> int:
    check_targets(filter(None, [options.csv]), options.overwrite)
    rows = risk_table(options.seed)
    _say_risks(
        "Self-estimated risk, as ours / the paper's", rows, "{0.self_estimated:.3f} / {0.paper:.3f}"
    )
    _say_risks("Actual risk", rows, "{0.actual:.3f}")
    ratios = risk_ratios(rows)
    _say_by_delta(
        "ML risk over BA risk (the paper's Figure 2), as ours / the paper's",
        {key: f"{ours:.2f} / {paper:.2f}" for key, (ours, paper) in ratios.items()},
    )
    say("A and B are the training configurations; ML is maximum likelihood, and BA Bayesian.")
    if options.csv:
        cells = ([getattr(row, column) for column in _RISK_COLUMNS] for row in rows)
        write_csv(options.csv, _RISK_COLUMNS, cells, options.overwrite)
    return 0


def _say_risks(title: str, rows: list[RiskRow], form: str) -> None:
    cells = {(f"{row.configuration}, {row.estimator}", row.delta): form.format(row) for row in rows}
    _say_by_delta(title, cells)


def _say_by_delta(title: str, cells: dict[tuple[str, float], str]) -> None:
    columns, deltas = (sorted(set(part)) for part in zip(*cells, strict=True))
    say(f"{title}\n")
    lines = ([f"{delta}", *(cells[column, delta] for column in columns)] for delta in deltas)
    say_table([["Delta", *columns], *lines])
    say()
