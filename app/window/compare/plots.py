"""Plots of the selected run: histogram, shares by depth, likelihood, and maps along the scan."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QVBoxLayout, QWidget

from peanoseg.core.internal import CLASS_COLOURS, NO_LABEL

from ...state.colour_maps import LabelColourMap
from ...state.curves import Scan, histogram, sample_scan
from ...state.panes import PaneContent, contents_of_view, pane_contents
from ...state.tasks import Task
from ...state.views import VIEWS
from ..hub import Hub
from ..widgets.controls import choice, label, row, set_items

_SCANNING = "scanning"


class Plot(QWidget):
    """A caption over a plot. The plot is built when first drawn, to keep start-up quick."""

    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub, self._session = hub, hub.session
        self.caption = label(faint=True)
        self.plot: pg.PlotWidget = None
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(4, 4, 4, 4)
        self._layout.setSpacing(2)
        self._layout.addWidget(self.caption)

    def _clear(self, caption: str) -> pg.PlotWidget:
        if self.plot is None:
            self.plot = pg.PlotWidget(background=None, enableMenu=False)
            self.plot.setMouseEnabled(y=False)
            self.plot.setAntialiasing(True)
            self._layout.addWidget(self.plot, 1)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setTextPen(self.palette().text().color())
        self.plot.setBackground(self.palette().base().color())
        self.caption.setText(caption)
        self.plot.clear()
        return self.plot


class HistogramPlot(Plot):
    """The pixels' values, with the density of each class."""

    def refresh(self) -> None:
        """Read the session again."""
        run = self._session.selected
        document = run.document if run else self._session.document
        if document is None:
            return
        edges, total, classes, fitted = histogram(document, run)
        curves = "fitted density" if fitted else "labelled pixels"
        plot = self._clear("Pixel values" + (f", with each class’s {curves}" if run else ""))
        plot.hideAxis("left")
        plot.plot(edges, total, stepMode="center", fillLevel=0, brush=(128, 128, 128, 90), pen=None)
        colours = self._session.legend.filled(len(classes)).colours
        for density, colour in zip(classes, colours, strict=True):
            plot.plot((edges[1:] + edges[:-1]) / 2, density, pen=pg.mkPen(colour, width=2))
        plot.setYRange(0, 1.1 * total.max() or 1, padding=0)


class DepthPlot(Plot):
    """Each class's share of each slice."""

    def refresh(self) -> None:
        """Read the session again."""
        run = self._session.selected
        if run is None or run.measures is None or run.document.depth == 1:
            self._clear("For a volume, this shows each class’s share of each slice")
            return
        image, counts = run.document.image, run.measures.by_slice
        step, unit = (
            (image.slice_spacing, image.unit)
            if image.slice_spacing and image.unit
            else (1, "slices")
        )
        plot = self._clear(f"Each class’s share of a slice, in %, by its depth in {unit}")
        totals = counts.sum(axis=1)
        shares = 100 * counts.T / np.where(totals, totals, np.nan)
        for share, colour in zip(
            shares, self._session.legend.filled(len(shares)).colours, strict=True
        ):
            plot.plot(
                step * np.arange(len(share)), share, pen=pg.mkPen(colour, width=2), connect="finite"
            )


class LikelihoodPlot(Plot):
    """The log-likelihood at each EM iteration: live while a model is fitted."""

    def refresh(self) -> None:
        """Read the session again."""
        session, caption = self._session, "Log-likelihood per pixel at each EM iteration"
        if session.requests:
            values, caption = session.requests[0].likelihoods[:], f"{caption} of each start, so far"
        else:
            values = list(session.selected.result.model.record.history if session.selected else ())
            caption = caption if values else "This run has no EM iterations to show"
        pen = pg.mkPen(self.palette().highlight().color(), width=2)
        self._clear(caption).plot(np.arange(len(values)) + 1, values, pen=pen)


class ScanPlot(Plot):
    """Any map, in the order in which the chain visits its pixels."""

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._scan: Scan | None = None
        self._asked: tuple[int, ...] | None = None
        self._title = ""
        self.map = choice(hint="The map to follow along the Hilbert-Peano scan")
        self.map.setMinimumContentsLength(18)
        self.map.textActivated.connect(self._choose)
        self._layout.addWidget(row(self.map, self.caption, 1))

    def refresh(self) -> None:
        """Read the session again."""
        document = self._session.document
        if self._session.out_of_core:
            self._clear("This image is too large to follow along the scan")
            return
        maps = self._maps()
        if document is None or self._scan is None or self._scan.shape != document.shape:
            self._clear("")
            self._find_scan()
            return
        title = self._title if self._title in maps else next(iter(maps))
        set_items(self.map, list(maps), list(maps).index(title))
        layer, (_, sites, pixels) = maps[title].layer, self._scan
        assert layer is not None
        values = layer.values(pixels).astype(np.float64).reshape(len(sites), -1).mean(axis=1)
        if isinstance(layer.colour_map, LabelColourMap):
            values[values == NO_LABEL] = np.nan
        known = document.delta is not None
        plot = self._clear("in blue, and the true δ in orange" if known else "along the scan")
        plot.setAntialiasing(False)
        plot.plot(sites, values, pen=CLASS_COLOURS[0], connect="finite")
        if document.delta is not None:
            plot.plot(sites, document.delta[pixels], pen=CLASS_COLOURS[1])

    def _maps(self) -> dict[str, PaneContent]:
        """By title. Weakening coefficients come first, and then the selected run."""
        session = self._session
        found = [content for view in VIEWS for content in contents_of_view(session, view)]
        found = [content for content in found if content.layer and not content.layer.picture]
        found.sort(key=lambda content: content.run is not session.selected)
        found = contents_of_view(session, "weakening") + found
        found += [
            content for content in pane_contents(session) if content.layer and not content.run
        ]
        return {content.title: content for content in found}

    def _choose(self, title: str) -> None:
        self._title = title
        self.refresh()

    def _find_scan(self) -> None:
        shape = self._session.sections.shape
        if self._asked == shape:
            return
        self._asked, self._session.display.scanning = shape, True

        def work(task: Task) -> Scan:
            self._hub.kernels.wait(task)
            return sample_scan(shape)

        self._hub.tasks.start("Scanning", _SCANNING, work, lambda s: setattr(self, "_scan", s))
        self._hub.watch()

    def hideEvent(self, event: object) -> None:
        self._asked = None  # If it was cancelled, try again when next shown.
        self._session.display.scanning = False
