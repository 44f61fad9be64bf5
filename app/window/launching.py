"""Starting and ending the application, or saying why it cannot start."""

import ctypes
import gc
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

# A worker that runs Python code hands the interpreter back this often, in seconds. The window
# asks for it hundreds of times a frame, so the default of 5 ms would add up to long stalls.
_SWITCH_INTERVAL = 1e-4
_PATIENCE = 0.5


def launch(path: Path | None = None) -> int:
    """Show the window, with `path` open if given, and return the exit status once it closes."""
    try:
        application = start_application()
    except ImportError as error:
        return _refuse(f"Qt cannot be loaded ({error})")
    from .main_window import MainWindow

    window = MainWindow()
    sys.excepthook = lambda kind, error, trace: window.hub.fail(error)
    signal.signal(signal.SIGINT, lambda number, frame: window.close())
    window.show()
    window.hub.kernels.prepare()
    if path is not None:
        window.opener.open_path(path)
    window.recovery.offer()
    gc.freeze()  # What start-up made lasts, and need not be searched by every collection.
    status = application.exec()
    if not window.hub.shut_down(_PATIENCE):
        # A thread is deep in a decoder or the compiler; a normal exit would wait or crash on it.
        os._exit(status)
    return status


def start_application() -> "QApplication":
    """Qt's application, set up to stay smooth beside worker threads."""
    from pyqtgraph.util.garbage_collector import GarbageCollector
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    def exit_on_failure(kind: QtMsgType, context: object, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:  # Qt would abort next.
            os._exit(_refuse(_why_no_screen()))

    qInstallMessageHandler(exit_on_failure)
    application = QApplication(["peanoseg"])
    qInstallMessageHandler(None)
    application.setOrganizationName("peanoseg")
    application.setStyle("Fusion")
    sys.setswitchinterval(_SWITCH_INTERVAL)
    # Left to itself, Python would also collect garbage, widgets included, on worker threads.
    application.setProperty("collector", GarbageCollector(interval=0.2))
    return application


def _why_no_screen() -> str:
    """Qt blames libxcb-cursor0 whatever is wrong, so ask the system's loader instead."""
    from PySide6.QtCore import QLibraryInfo

    if platform := os.environ.get("QT_QPA_PLATFORM", "").removeprefix("xcb"):
        return f"Qt cannot start on QT_QPA_PLATFORM={platform}"
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if not display:
        return "there is no display (DISPLAY is not set)"
    plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
    try:
        ctypes.CDLL(str(plugins / "platforms" / "libqxcb.so"))
    except OSError as error:
        return f"a system library is missing ({error})"
    return f"the display {display} does not answer"


def _refuse(cause: str) -> int:
    print(
        f"peanoseg: cannot open the window: {cause}. "
        "Without a window, use: peanoseg segment IMAGE -o FOLDER",
        file=sys.stderr,
        flush=True,
    )
    return 1
