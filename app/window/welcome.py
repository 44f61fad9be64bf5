"""The empty window: what to do, recent files, and samples to try."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QPushButton, QToolButton, QVBoxLayout, QWidget

from peanoseg.resources import SAMPLES

from .commands import Commands
from .files.opener import Opener
from .widgets.controls import button, label, literal, row, tip
from .widgets.locations import recent_files

_RECENT = 5


class Welcome(QWidget):
    """Shown until an image is open."""

    def __init__(self, commands: Commands, opener: Opener) -> None:
        super().__init__()
        heading = label("Segment a noisy image")
        heading.setStyleSheet(f"font-size: {self.font().pointSize() * 2}pt; font-weight: bold")
        self.open = button("Open an image or a project…", commands["Open"].trigger)
        self.open.setObjectName("primary")
        self.samples: dict[str, QToolButton] = {}
        for name, sample in SAMPLES.items():
            card = self.samples[name] = QToolButton()
            card.setText(sample.title.replace(": ", "\n"))
            card.setObjectName("card")
            card.setIcon(QIcon(str(sample.icon)))
            card.setIconSize(QSize(104, 104))
            card.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            card.setToolTip(tip(f"{sample.description}\n{sample.credit}"))
            card.clicked.connect(partial(opener.open_sample, name))

        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addStretch(2)
        for widget in (
            heading,
            label("Open an image, say how many classes it has, and click Segment."),
            self.open,
            label("or drop a file here, or paste an image", faint=True),
        ):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        self.recent = [_link(path, opener) for path in recent_files() if path.exists()][:_RECENT]
        if self.recent:
            layout.addStretch(1)
            layout.addWidget(row(1, label("Go on with"), 1))
            layout.addWidget(row(1, *self.recent, 1))
        layout.addStretch(1)
        layout.addWidget(row(1, label("Or try a sample"), 1))
        layout.addWidget(row(1, *self.samples.values(), 1))
        layout.addStretch(2)


def _link(path: Path, opener: Opener) -> QPushButton:
    link = button("", partial(opener.open_path, path), str(path))
    link.setText(
        literal(link.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 160))
    )
    return link
