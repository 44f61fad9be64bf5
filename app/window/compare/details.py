"""The figures of the selected run, as small tables."""

from collections.abc import Callable, Iterable, Sequence
from html import escape

import numpy as np
from PySide6.QtWidgets import QTextBrowser

from peanoseg.core import Legend
from peanoseg.core.internal import MAX_CLASSES

from ...state.colour_maps import format_number
from ...state.runs import Run
from ..hub import Hub


class Details(QTextBrowser):
    """Shows what `describe` says of the selected run."""

    def __init__(self, hub: Hub, describe: Callable[[Run, Legend], str]) -> None:
        super().__init__()
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setTabChangesFocus(True)
        self._session, self._describe, self._html = hub.session, describe, ""
        self.document().setDefaultStyleSheet("td, th { padding: 0 5px; white-space: nowrap }")

    def refresh(self) -> None:
        """Read the session again."""
        run = self._session.selected
        html = self._describe(run, self._session.legend.filled(MAX_CLASSES)) if run else ""
        if html != self._html:  # or the reader would lose their place
            self._html = html
            self.setHtml(html)


def describe_classes(run: Run, legend: Legend) -> str:
    """Each class's size and mean, and how the fit ended."""
    if run.awaits_measuring:
        return "Measuring…"
    if run.measures is None:
        return "Export writes the figures of so large an image."
    counts, size = run.measures.counts, run.document.image.pixel_size
    columns = {
        "Share": [f"{count / max(1, counts.sum()):.1%}" for count in counts],
        "Voxels" if run.document.depth > 1 else "Pixels": [f"{count:,}" for count in counts],
        "Mean": [", ".join(map(format_number, means)) for means in run.measures.means],
    }
    depth = run.document.image.slice_spacing
    if size is not None and run.document.depth > 1 and depth:
        columns[f"Volume ({size.unit}³)"] = [
            format_number(count * size.area * depth) for count in counts
        ]
    elif size is not None and run.document.depth == 1:
        columns[f"Area ({size.unit}²)"] = [format_number(count * size.area) for count in counts]
    if run.agreement is not None:
        columns["Dice"] = [
            format_number(round(dice, 3)) for dice in run.agreement.dice[: len(counts)]
        ]
    ending = f"{run.result.stop_reason}, {run.result.iterations} iterations"
    fit = "fitted earlier" if run.applied else ending if run.result.iterations else "no iteration"
    table = _table(list(columns), _keyed(legend), zip(*columns.values(), strict=True))
    return f"<p>{escape(run.result.description)} ({fit})</p>{table}"


def describe_confusion(run: Run, legend: Legend) -> str:
    """The confusion matrix."""
    if run.agreement is None:
        return "With a truth (File ▸ Load Truth), this shows which classes are confused."
    matrix = run.agreement.confusion[:MAX_CLASSES, :MAX_CLASSES]
    rows = ([f"{count:,}" for count in counts] for counts in matrix)
    table = _table(legend.names[: len(matrix)], _keyed(legend), rows)
    return f"<p>Pixels of each true class (row) given each label (column)</p>{table}"


def describe_transitions(run: Run, legend: Legend) -> str:
    """Every transition matrix, two abreast. Regimes are counted from 1, and classes from 0."""
    cells: list[str] = []
    classes = [*map(str, range(run.settings.classes)), "Ω"]
    for caption, matrix in run.result.model.transition_matrices.items():
        regimes = [str(m + 1) for m in range(len(matrix))]
        states = regimes if caption == "Regimes" else classes[: len(matrix)]
        table = _table(states, states, np.char.mod("%.4f", matrix).tolist())
        cells.append(f"<td valign=top>{escape(caption)}{table}<br></td>")
    if not cells:
        return "This model has no chain, and so no transitions."
    rows = "".join(f"<tr>{''.join(cells[at : at + 2])}</tr>" for at in range(0, len(cells), 2))
    return (
        f"<p>The chance of each next state (column) after each state (row)</p><table>{rows}</table>"
    )


def _keyed(legend: Legend) -> list[str]:
    pairs = zip(legend.names, legend.colours, strict=True)
    return [f'<font color="{colour}">■</font> {escape(name)}' for name, colour in pairs]


def _table(header: Sequence[str], leads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """`leads`, which start the rows, are HTML already; the rest is plain text."""
    lines = ["<th></th>" + "".join(f"<th align=right>{escape(text)}</th>" for text in header)]
    for lead, cells in zip(leads, rows, strict=False):
        lines.append(f"<td>{lead}</td>" + "".join(f"<td align=right>{c}</td>" for c in cells))
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
