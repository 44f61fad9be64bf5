"""Small standard widgets, made the same way everywhere."""

import html
from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QColor, QIcon, QKeyEvent, QKeySequence, QPainter, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)


class Section(QWidget):
    """A heading that folds away the form beneath it."""

    def __init__(self, title: str, *, unfolded: bool = False) -> None:
        super().__init__()
        self.setObjectName(title)
        self.heading = QToolButton()
        self.heading.setText(title)
        self.heading.setCheckable(True)
        self.heading.setObjectName("heading")
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.heading.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._body = QWidget()
        self.form = QFormLayout(self._body)
        self.form.setContentsMargins(2, 0, 2, 8)
        self.form.setVerticalSpacing(4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.heading)
        layout.addWidget(self._body)
        self.heading.setChecked(unfolded)
        self.heading.toggled.connect(self._unfold)
        self._unfold(unfolded)

    def _unfold(self, unfolded: bool) -> None:
        self._body.setVisible(unfolded)
        self.heading.setArrowType(Qt.ArrowType.DownArrow if unfolded else Qt.ArrowType.RightArrow)


class _Spin(QSpinBox):
    """Leaves Ctrl+E, Ctrl+Z and the like to the menus; a text field would take them to edit."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            clipboard = (QKeySequence.StandardKey.Copy, QKeySequence.StandardKey.Paste)
            control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if control and not any(map(event.matches, clipboard)):
                return False
        return super().event(event)


def label(text: str = "", *, faint: bool = False, wrap: bool = False) -> QLabel:
    """A label that shows any text as it is, never as markup."""
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setObjectName("faint" if faint else "")
    return widget


def tip(text: str) -> str:
    """`text` as a tooltip that wraps, and that shows any markup in it as text."""
    return f"<p>{html.escape(text)}</p>".replace("\n", "<br>") if text else ""


def literal(text: str) -> str:
    """`text` for a menu or a button, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def button(text: str, click: Callable[[], object], hint: str = "") -> QPushButton:
    """A push button that calls `click`."""
    widget = QPushButton(text, autoDefault=False)
    widget.setToolTip(tip(hint))
    widget.clicked.connect(lambda: click())
    return widget


def action_button(action: QAction) -> QToolButton:
    """A button that mirrors a menu's `action`, and shares its row evenly."""
    widget = QToolButton()
    widget.setDefaultAction(action)
    widget.setObjectName("toggle" if action.isCheckable() else "")
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return widget


def tick(text: str, hint: str = "", *, ticked: bool = False) -> QCheckBox:
    """A tick box."""
    widget = QCheckBox(literal(text))
    widget.setToolTip(tip(hint))
    widget.setChecked(ticked)
    return widget


def spin(least: int, most: int, value: int, hint: str = "", *, unset: str = "") -> QSpinBox:
    """A whole number. With `unset`, one step below `least` shows that word instead."""
    widget = _Spin(minimum=least - bool(unset), maximum=most)
    widget.setToolTip(tip(hint))
    widget.setSpecialValueText(unset)
    widget.setValue(value)
    return widget


def show_value(widget: QSpinBox, value: int) -> None:
    """Set a number, but leave alone the first digits of one that is being typed."""
    if widget.value() != value:
        widget.setValue(value)


def slider(least: int, most: int, value: int, name: str) -> QSlider:
    """A horizontal slider; `name` is read out by screen readers."""
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setRange(least, most)
    widget.setAccessibleName(name)
    widget.setValue(value)
    return widget


def choice(options: Iterable[tuple[str, object, str]] = (), hint: str = "") -> QComboBox:
    """A drop-down list of (text, value, tooltip)."""
    widget = QComboBox(minimumContentsLength=9)
    widget.setToolTip(tip(hint))
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for index, (text, value, explanation) in enumerate(options):
        widget.addItem(text, value)
        widget.setItemData(index, tip(explanation), Qt.ItemDataRole.ToolTipRole)
    return widget


def set_items(widget: QComboBox, texts: Sequence[str], current: int) -> None:
    """Make a list show `texts`. Its `activated` signal, which only users cause, is not sent."""
    if [widget.itemText(index) for index in range(widget.count())] != list(texts):
        widget.clear()
        widget.addItems(texts)
    widget.setCurrentIndex(current)


def row(*widgets: QWidget | int) -> QWidget:
    """`widgets` side by side; a number is a stretch of empty space."""
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        if isinstance(widget, int):
            layout.addStretch(widget)
        else:
            layout.addWidget(widget)
    return holder


def swatch(colour: str) -> QIcon:
    """A square of one colour, which stands out also when its row is selected."""
    square = QPixmap(16, 16)
    square.fill("white")
    with QPainter(square) as painter:
        painter.fillRect(1, 1, 14, 14, QColor(colour))
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Selected)
    return icon
