"""A run's curves and bands, thinned to the width of the screen."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsPathItem

from workbench.arrays import Floats, Ints
from workbench.figures.palette import BASELINE_COLOUR, learner_colour
from workbench.figures.series import Series
from workbench.widgets.theme import theme, translucent

_PIXELS_PER_STRETCH = 3


def series_colour(learner: int | None) -> str:
    return BASELINE_COLOUR if learner is None else learner_colour(learner, theme().dark)


def thinned(x: Floats, y: Floats, x_range: tuple[float, float], stretches: int) -> Ints:
    """The points in view and one to each side; of those in each stretch, its extremes and any gap."""
    low, high = x_range
    inside = np.flatnonzero((x >= low) & (x <= high))
    first, last = (inside[0], inside[-1] + 1) if len(inside) else (np.searchsorted(x, low),) * 2
    visible = np.arange(max(first - 1, 0), min(last + 1, len(x)))
    stretch = np.floor((x[visible] - low) / (high - low) * stretches)
    starts = np.flatnonzero(np.diff(stretch, prepend=-np.inf))
    if len(visible) <= 2 * len(starts):
        return visible
    values, sizes = y[visible], np.diff(starts, append=len(visible))
    kept = np.zeros(len(visible), bool)
    kept[[0, -1]] = True
    extremes = (np.repeat(extreme.reduceat(values, starts), sizes) for extreme in (np.fmin, np.fmax))
    for matches in (np.isnan(values), *(values == extreme for extreme in extremes)):
        found = np.flatnonzero(matches)
        kept[found[np.diff(stretch[found], prepend=-np.inf) != 0]] = True
    return visible[kept]


class Curves:
    def __init__(self, box: Any) -> None:
        self.box = box
        self.lines: list[Any] = []
        """A pyqtgraph curve for each series."""
        self.bands: list[QGraphicsPathItem] = []

    def draw(self, series: list[Series]) -> None:
        while len(self.lines) > len(series):
            self.box.removeItem(self.lines.pop())
            self.box.removeItem(self.bands.pop())
        while len(self.lines) < len(series):
            self._add()
        stretches = int(self.box.width() / _PIXELS_PER_STRETCH) + 1
        for each, line, band in zip(series, self.lines, self.bands, strict=True):
            kept = thinned(each.x, each.y, self.box.viewRange()[0], stretches)
            x, y, colour = each.x[kept], self._in_reach(each.y[kept]), series_colour(each.learner)
            if len(x) == 1:
                x, y = x + np.array([-2, 2]) * self.box.viewPixelSize()[0], np.repeat(y, 2)
            pen = pg.mkPen(colour, width=(1 if each.learner is None else 1.6) * self._density())
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            line.setData(x, y, pen=pen, connect="finite", antialias=True)
            line.setZValue(-1 if each.learner is None else 0)
            has_band = each.spread is not None and each.learner is not None and len(kept) > 1
            band.setVisible(has_band)
            if has_band and each.spread is not None:
                low, high = (self._in_reach(y + side * each.spread[kept]) for side in (-1, 1))
                known = np.isfinite(low)
                outline = np.r_[x[known], x[known][::-1]], np.r_[low[known], high[known][::-1]]
                band.setPath(pg.arrayToQPath(*outline))
                band.setBrush(translucent(colour, 0.18))

    def _add(self) -> None:
        line, band = pg.PlotCurveItem(), QGraphicsPathItem()
        # Separate segments are several times faster to draw than one wide, smooth path.
        line.setSegmentedLineMode("on")
        band.setPen(Qt.PenStyle.NoPen)
        band.setZValue(-2)
        for item in (line, band):
            self.box.addItem(item, ignoreBounds=True)
        self.lines.append(line)
        self.bands.append(band)

    def _density(self) -> float:
        """These pens count in the screen's own pixels."""
        return float(self.box.getViewWidget().devicePixelRatioF())

    def _in_reach(self, y: Floats) -> Floats:
        """Qt draws nothing at all of a curve that goes millions of pixels out of view."""
        low, high = self.box.viewRange()[1]
        return np.clip(y, low - 20 * (high - low), high + 20 * (high - low))
