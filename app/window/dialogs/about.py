"""The Help menu's two short pages."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from peanoseg.core.internal import software
from peanoseg.resources import SAMPLES

from ..widgets.prompts import show_dialog

_CITATIONS = (
    "M. E. Y. Boudaren, E. Monfrini, K. Beghdad Bey, A. Habbouchi and W. Pieczynski, “Unsupervised "
    "Segmentation of Nonstationary Data using Triplet Markov Chains”, ICEIS 2017.",
    "K. Ducinskas, E. Zikariene and L. Dreiziene, “Comparison of Performances of Plug-in Spatial "
    "Classification Rules based on Bayesian and ML Estimators”, 2014.",
)

_GESTURES = {
    "Drag": "Pan, or paint while a brush is in hand",
    "Right or middle drag": "Pan while a brush is in hand",
    "Wheel": "Zoom a picture, or step through planes; with Shift, through frames",
    "Ctrl + wheel, or pinch": "Zoom",
    "Click": "Pick out an object, or move a volume’s crosshair",
    "Right click": "The same while a tool is in hand",
    "Double-click, or Enter": "Enlarge a pane, or go back",
    "Tab": "Go to the next pane or control",
    "Arrow keys": "Move the crosshair; the view follows it",
    "Shift + arrow keys": "Paint along the way",
    "Space": "Click at the crosshair",
    "Esc": "Give up the region that is being drawn",
    "0 to 9": "Pick the class to paint",
}


def show_about(parent: QWidget) -> None:
    """The version, the papers, and the credits of the samples."""
    real = (f"{s.title}. {s.credit}." for s in SAMPLES.values() if s.truth is None)
    _show(
        parent,
        "About peanoseg",
        f"<h3>{escape(software())}</h3>"
        "<p>Segments noisy images with no training and no tuning. MIT licence.</p>"
        + "<p><b>Methods</b></p>"
        + "".join(f"<p>{escape(text)}</p>" for text in _CITATIONS)
        + "<p><b>Sample images</b></p>"
        + "".join(f"<p>{escape(text)}</p>" for text in real),
    )


def show_gestures(parent: QWidget) -> None:
    """What the menus cannot show."""
    rows = (f"<tr><td><b>{keys}</b></td><td>{text}</td></tr>" for keys, text in _GESTURES.items())
    _show(parent, "Mouse and Keys", f"<table cellpadding=4>{''.join(rows)}</table>")


def _show(parent: QWidget, title: str, html: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, html, parent=parent)
    box.setTextFormat(Qt.TextFormat.RichText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setIconPixmap(parent.windowIcon().pixmap(64))
    show_dialog(box)
