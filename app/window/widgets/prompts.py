"""Questions to the user. Each returns at once, and calls `then` if and when it is answered."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from .locations import last_folder, remember_folder

Chosen = Callable[[Path], object]


def show_dialog(dialog: QDialog) -> None:
    """Show `dialog` over its parent without blocking, and free it once it closes."""
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def ask(parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]) -> None:
    """Offer a button for each of `answers`, and Cancel, which is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, "peanoseg", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    for text in answers:
        box.addButton(text, QMessageBox.ButtonRole.AcceptRole).setObjectName(text)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))

    def answer() -> None:
        button = box.clickedButton()
        if button is not None and button.objectName() in answers:
            answers[button.objectName()]()

    box.finished.connect(answer)
    show_dialog(box)


def ask_to_replace(parent: QWidget, paths: Sequence[Path], then: Callable[[], object]) -> None:
    """Get consent to overwrite `paths`."""
    more = f" and {len(paths) - 1} more already exist" if paths[1:] else " already exists"
    ask(parent, f"{paths[0].name}{more} in {paths[0].parent}.", {"Replace": then})


def ask_to_open(parent: QWidget, title: str, kinds: str, then: Chosen) -> None:
    """Choose an existing file. `kinds` is a filter such as "Models (*.json)"."""
    dialog = _file_dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters([kinds, "All files (*)"])
    show_dialog(dialog)


def ask_to_save(parent: QWidget, title: str, name: str, then: Chosen) -> None:
    """Choose a file like `name` to write. The dialog gets consent to replace an existing one."""
    dialog = _file_dialog(parent, title, then)
    suffix = Path(name).suffix
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilter(f"{suffix[1:].upper()} files (*{suffix})")
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    show_dialog(dialog)


def ask_for_folder(parent: QWidget, title: str, then: Chosen) -> None:
    """Choose a folder."""
    dialog = _file_dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    show_dialog(dialog)


def _file_dialog(parent: QWidget, title: str, then: Chosen) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(last_folder()))

    def answer() -> None:
        path = Path(dialog.selectedFiles()[0])
        remember_folder(path.parent)
        then(path)

    dialog.accepted.connect(answer)
    return dialog
