"""The words and the legend around a map, drawn alike in panes and in exported figures."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QLinearGradient, QPainter, QPalette

from ...state.colour_maps import LabelColourMap, LinearColourMap, format_number
from ...state.panes import PaneContent

PADDING = 6
FRAME_COLOUR = QColor(128, 128, 128, 90)
"""Of the line around a map, without which a white or black edge would vanish."""

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MOST_LINES = 4
_WARNING = QColor("#f5c242")


def note_lines(contents: Iterable[PaneContent], font: QFont, width: int) -> int:
    """How many lines the longest note wants in frames of `width`."""
    metrics, room = QFontMetrics(font), width - 2 * PADDING
    return max(len(_wrapped(content.note, metrics, room, _MOST_LINES)) for content in contents)


def margins(font: QFont, lines: int) -> tuple[int, int]:
    """The heights needed above and below a map, with notes of `lines` lines."""
    line = QFontMetrics(font).height()
    return (1 + lines) * line + PADDING + 2, line + PADDING + 2


def draw_captions(
    painter: QPainter,
    frame: QRect,
    content: PaneContent,
    palette: QPalette,
    lines: int,
    corner: int = 0,
) -> None:
    """Draw the title and the note at the top of `frame`, and the legend at its bottom.

    So much of the top right `corner` is left free.
    """
    plain = painter.font()
    height = painter.fontMetrics().height()
    line = QRect(frame.left() + PADDING, frame.top() + 4, frame.width() - 2 * PADDING, height)
    painter.setPen(palette.text().color())
    painter.drawText(line.adjusted(0, 0, -corner, 0), _RIGHT, content.score)
    taken = corner + painter.fontMetrics().horizontalAdvance(f" {content.score}")
    bold = QFont(plain)
    bold.setBold(True)
    painter.setFont(bold)
    _draw_text(painter, line.adjusted(0, 0, -taken, 0), content.title)
    painter.setFont(plain)

    painter.setPen(QColor("black") if content.stale else palette.placeholderText().color())
    for text in _wrapped(content.note, painter.fontMetrics(), line.width(), lines):
        line.translate(0, height)
        if content.stale:
            painter.fillRect(line.adjusted(-2, 0, 2, 0), _WARNING)
        _draw_text(painter, line, text)

    line.moveBottom(frame.bottom() - 4)
    painter.setPen(palette.text().color())
    colour_map = content.layer and content.layer.colour_map
    if isinstance(colour_map, LabelColourMap):
        _draw_classes(painter, line, colour_map)
    elif isinstance(colour_map, LinearColourMap):
        _draw_colour_bar(painter, line, colour_map)


def _wrapped(text: str, metrics: QFontMetrics, width: int, lines: int) -> list[str]:
    """At most `lines` lines, of which only the last may be too wide. "8 scans" stays whole."""
    first, *words = re.split(r"(?<!\d) ", text)
    wrapped = [first]
    for word in words:
        if len(wrapped) < lines and metrics.horizontalAdvance(f"{wrapped[-1]} {word}") > width:
            wrapped.append(word)
        else:
            wrapped[-1] += f" {word}"
    return wrapped


def _draw_text(painter: QPainter, line: QRect, text: str) -> None:
    fitting = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width())
    painter.drawText(line, _LEFT | Qt.TextFlag.TextSingleLine, fitting)


def _draw_classes(painter: QPainter, line: QRect, colour_map: LabelColourMap) -> None:
    metrics, side = painter.fontMetrics(), line.height() - 4
    # As the pane gets narrower, a name gives way to its share or its number, and then to nothing.
    short = [re.sub(r"^\w+ (?=\d+(,|$))", "", name) for name in colour_map.names]
    shorter = [name.replace(", ", "").partition(" ")[0][:4] for name in short]
    both = [": ".join(pair) for pair in zip(colour_map.names, colour_map.shares, strict=False)]
    for names in filter(
        None, (both, colour_map.shares, colour_map.names, short, shorter, [""] * len(short))
    ):
        widths = [side + 2 + (metrics.horizontalAdvance(f" {n}  ") if n else 0) for n in names]
        if sum(widths) <= line.width():
            break
    left = line.left()
    for name, colour, width in zip(names, colour_map.colours, widths, strict=True):
        painter.fillRect(left, line.top() + 2, side, side, QColor(colour))
        painter.drawText(QRect(left + side, line.top(), width, line.height()), _LEFT, f" {name}")
        left += width


def _draw_colour_bar(painter: QPainter, line: QRect, colour_map: LinearColourMap) -> None:
    low, high = f"{format_number(colour_map.low)} ", f" {format_number(colour_map.high)}"
    before, after = map(painter.fontMetrics().horizontalAdvance, (low, high))
    length = max(8, min(8 * line.height(), line.width() - before - after))
    bar = QRect(line.left() + before, line.top() + 3, length, line.height() - 6)
    gradient = QLinearGradient(bar.topLeft(), bar.topRight())
    for index, colour in enumerate(colour_map.colours):
        gradient.setColorAt(index / (len(colour_map.colours) - 1), QColor(colour))
    painter.fillRect(bar, gradient)
    painter.drawText(line, _LEFT, low)
    painter.drawText(line.adjusted(before + length, 0, 0, 0), _LEFT, high)
