"""The files and folders that are remembered from one launch to the next."""

from pathlib import Path

from PySide6.QtCore import QSettings

_RECENT_FILES = 10


def recent_files() -> list[Path]:
    """The images and projects last opened, newest first."""
    stored = QSettings().value("recent", [], list)
    return [Path(path) for path in stored] if isinstance(stored, list) else []


def remember_file(path: Path) -> None:
    """Put `path` first among the recent files."""
    remember_folder(path.absolute().parent)
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    QSettings().setValue("recent", list(map(str, paths))[:_RECENT_FILES])


def image_folder() -> Path:
    """That of the last file opened. The samples' folder is no place for results."""
    return next((path.parent for path in recent_files()), Path.cwd())


def last_folder() -> Path:
    """Where the user last chose a file."""
    return Path(str(QSettings().value("folder", str(Path.cwd()))))


def remember_folder(folder: Path) -> None:
    """Start the next file dialog in `folder`."""
    QSettings().setValue("folder", str(folder))


def recovery_folder() -> Path:
    """Where copies of unsaved work are kept: beside the user's settings."""
    settings = QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "peanoseg", "peanoseg"
    )
    return Path(settings.fileName()).with_name("unsaved")


def export_folder() -> Path:
    """Where the last export went, if that was not simply beside its image."""
    return Path(str(QSettings().value("exports", "")) or image_folder())


def remember_export(folder: Path) -> None:
    """Offer `folder` for the next export."""
    QSettings().setValue("exports", "" if folder == image_folder() else str(folder))
