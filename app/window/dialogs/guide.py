"""The manual, which ships with the program."""

import re
from importlib.resources import files

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QVBoxLayout, QWidget

from ..widgets.controls import button, row

_WIDTH = 820
_SMOOTH = Qt.TransformationMode.SmoothTransformation
_PICTURE = QTextDocument.ResourceType.ImageResource


class Guide(QDialog):
    """Opens on the guide, and follows its links to the other pages. Work goes on beside it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("peanoseg guide")
        self.text = QTextBrowser(openLinks=False)
        self.text.anchorClicked.connect(self._follow)
        self.text.sourceChanged.connect(self._tidy)
        back = button("Back", self.text.backward)
        self.text.backwardAvailable.connect(back.setEnabled)
        layout = QVBoxLayout(self)
        layout.addWidget(self.text)
        layout.addWidget(row(back, 1, button("Close", self.close)))
        self.resize(_WIDTH + 70, min(800, round(0.9 * self.screen().availableSize().height())))
        self.finished.connect(self.deleteLater)
        self.text.setSource(QUrl.fromLocalFile(str(files("peanoseg.docs") / "guide.md")))

    def _follow(self, link: QUrl) -> None:
        if link.isRelative():
            self.text.setSource(self.text.source().resolved(link))
        else:
            QDesktopServices.openUrl(link)

    def _tidy(self, source: QUrl) -> None:
        """Qt's Markdown neither fits pictures to the page nor gives headings their anchors."""
        block, density = self.text.document().begin(), self.devicePixelRatioF()
        while block.isValid():
            cursor = QTextCursor(block)
            cursor.movePosition(cursor.MoveOperation.Right, cursor.MoveMode.KeepAnchor)
            style = cursor.charFormat()
            if style.isImageFormat():
                style = picture = style.toImageFormat()
                image = QImage(source.resolved(QUrl(picture.name())).toLocalFile())
                shown = image.scaledToWidth(round(min(image.width(), _WIDTH) * density), _SMOOTH)
                shown.setDevicePixelRatio(density)
                self.text.document().addResource(_PICTURE, QUrl(picture.name()), shown)
                picture.setWidth(min(image.width(), _WIDTH))
            elif block.blockFormat().headingLevel():
                style.setAnchor(True)
                style.setAnchorNames(
                    [re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")]
                )
            cursor.setCharFormat(style)
            block = block.next()
        self.text.scrollToAnchor(source.fragment())
