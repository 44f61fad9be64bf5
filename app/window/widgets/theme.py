"""Light and dark colours, which follow the system unless the user chooses."""

from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

Role = QPalette.ColorRole


class Theme(NamedTuple):
    """The few colours from which all others follow."""

    window: str
    base: str
    button: str
    line: str
    text: str
    faint: str
    accent: str
    notice: str


LIGHT = Theme(
    "#f3f4f6", "#ffffff", "#fbfbfc", "#d0d4da", "#1b1f24", "#5b6470", "#0b66c3", "#fff1cc"
)
DARK = Theme("#24272c", "#17191d", "#33373e", "#464b54", "#e8eaed", "#a0a7b2", "#2f7bd0", "#4d3f17")
THEMES = {"Follow the System": None, "Light": LIGHT, "Dark": DARK}

_STYLE = """
QPushButton#primary {{
    background: {accent}; color: white; font-weight: bold;
    border: 2px solid {accent}; border-radius: 5px; padding: 6px 16px; outline: none;
}}
QPushButton#primary:hover, QPushButton#primary:focus {{ border-color: {text}; }}
QPushButton#primary:disabled {{ background: {line}; border-color: {line}; color: {faint}; }}
QToolButton#chip {{ border: 1px solid {line}; border-radius: 10px; padding: 2px 4px; }}
QToolButton#toggle {{
    background: {button}; border: 1px solid {line}; border-radius: 3px; padding: 2px 0;
}}
QToolButton#chip:checked, QToolButton#toggle:checked {{ background: {accent}; color: white; }}
QToolButton#chip:hover, QToolButton#chip:focus,
QToolButton#toggle:hover, QToolButton#toggle:focus {{ border-color: {text}; }}
QToolButton#chip:disabled {{ border-style: dashed; }}
QToolButton#answer {{ background: {button}; border: 2px solid {line}; border-radius: 5px; }}
QToolButton#answer:hover, QToolButton#answer:focus {{ border-color: {text}; }}
QToolButton#answer:checked {{ border: 3px solid {accent}; }}
QToolButton#heading {{
    border: none; border-top: 1px solid {line}; padding: 6px 0; font-weight: bold;
}}
QToolButton#heading:hover, QToolButton#heading:focus {{ color: {accent}; }}
QToolButton#card {{ border: 2px solid transparent; border-radius: 8px; padding: 6px; }}
QToolButton#card:hover, QToolButton#card:focus {{ border-color: {accent}; }}
QToolBar {{ border: none; spacing: 4px; padding: 4px; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QCheckBox::indicator:unchecked, QTreeView::indicator:unchecked, QRadioButton::indicator:unchecked {{
    background: {base}; border: 1px solid {faint}; width: 12px; height: 12px;
}}
QRadioButton::indicator:unchecked {{ border-radius: 7px; }}
ComparePanel {{ padding: 0 6px 2px 6px; }}
QCheckBox {{ padding: 2px 0; }}
QFrame#notice {{ background: {notice}; border: 1px solid #c99a1b; border-radius: 5px; }}
QLabel#advice {{ background: {notice}; border-radius: 5px; margin: 2px 6px 0 4px; padding: 3px; }}
QLabel#faint {{ color: {faint}; }}
"""


class ThemeSwitch(QObject):
    """Colours the application. `name` is the one of `THEMES` that is chosen."""

    system_changed = Signal()

    def __init__(self, window: QWidget, name: str) -> None:
        super().__init__(window)
        self._window, self._scheme = window, QApplication.styleHints().colorScheme()
        self.choose(name)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def choose(self, name: str) -> None:
        """Use one of `THEMES`; any other name stands for the first."""
        self.name = name if name in THEMES else next(iter(THEMES))
        theme = THEMES[self.name] or (DARK if self._scheme == Qt.ColorScheme.Dark else LIGHT)
        QApplication.setPalette(palette_of(theme))
        self._window.setStyleSheet(_STYLE.format(**theme._asdict()))

    def is_chosen(self, name: str) -> bool:
        """For the ticks in a menu."""
        return name == self.name

    def _follow_system(self, scheme: Qt.ColorScheme) -> None:
        self._scheme = scheme
        self.choose(self.name)
        self.system_changed.emit()


def palette_of(theme: Theme) -> QPalette:
    """Qt's palette for `theme`."""
    palette = QPalette(QColor(theme.button), QColor(theme.window))
    texts = (Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipText)
    for roles, colour in (
        ((Role.Base, Role.ToolTipBase), theme.base),
        ((Role.AlternateBase,), theme.window),
        ((Role.Mid,), theme.line),
        (texts, theme.text),
        ((Role.PlaceholderText,), theme.faint),
        ((Role.Highlight, Role.Accent, Role.Link), theme.accent),
        ((Role.HighlightedText,), "white"),
    ):
        for role in roles:
            palette.setColor(role, QColor(colour))
    dimmed = QColor(theme.faint)
    dimmed.setAlpha(150)
    for role in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, role, dimmed)
    return palette
