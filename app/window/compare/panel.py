"""The table of runs beside a tab for each page about the selected run."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSplitter, QTabWidget

from ..hub import Hub
from .details import Details, describe_classes, describe_confusion, describe_transitions
from .object_page import ObjectPage
from .plots import DepthPlot, HistogramPlot, LikelihoodPlot, ScanPlot
from .run_table import RunTable

Page = Details | ObjectPage | DepthPlot | HistogramPlot | LikelihoodPlot | ScanPlot


class ComparePanel(QSplitter):
    """Only the page on show is kept up to date."""

    def __init__(self, hub: Hub) -> None:
        super().__init__(childrenCollapsible=False)
        self._hub, self._session = hub, hub.session
        self.table = RunTable(hub)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.objects = ObjectPage(hub)
        self.pages: dict[str, Page] = {
            "Classes": Details(hub, describe_classes),
            "Objects": self.objects,
            "By Depth": DepthPlot(hub),
            "Confusion": Details(hub, describe_confusion),
            "Transitions": Details(hub, describe_transitions),
            "Histogram": HistogramPlot(hub),
            "Likelihood": LikelihoodPlot(hub),
            "Scan": ScanPlot(hub),
        }
        self.tabs = QTabWidget()
        for title, page in self.pages.items():
            self.tabs.addTab(page, title)
        self.addWidget(self.table)
        self.addWidget(self.tabs)
        self.setSizes([1000, 1000])
        self._iterations = 0
        self.tabs.currentChanged.connect(self._refresh)
        self.tabs.currentChanged.connect(self._share_room)
        hub.changed.connect(self._refresh)
        hub.progressed.connect(self._follow_fit)

    def is_open(self) -> bool:
        """Whether it shows, or will once there is an image."""
        return not self.isHidden()

    def toggle(self) -> None:
        """Open or close it."""
        self.setVisible(not self.is_open())

    def count_objects(self) -> None:
        """Show the selected run's objects, in a pane and in the table."""
        if self._session.out_of_core:
            advice = 'to count so large an image, tick "Table of objects" in Export'
            self._hub.error_reported.emit(advice)
            return
        self._session.display.views.add("objects")
        self._hub.postprocessor.try_again()
        self.show()
        self.tabs.setCurrentWidget(self.objects)

    def sizeHint(self) -> QSize:
        return QSize(900, 13 * self.fontMetrics().height())

    def _refresh(self) -> None:
        if self.isVisible():
            self.pages[self.tabs.tabText(self.tabs.currentIndex())].refresh()

    def _share_room(self) -> None:
        self.setSizes([1000, 6000 if self.tabs.currentWidget() is self.objects else 1000])

    def _follow_fit(self) -> None:
        iterations = sum(len(request.likelihoods) for request in self._session.requests)
        if iterations != self._iterations and self.pages["Likelihood"].isVisible():
            self._iterations = iterations
            self._refresh()
