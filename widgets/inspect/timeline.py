"""A graph along the stream. The wheel zooms, dragging pans, and the vertical axis fits what is in view."""

import numpy as np
from PySide6.QtGui import QMouseEvent, QWheelEvent

from workbench.inspection.regions import Span, span_of
from workbench.widgets.inspect.graph import Drawing, Graph

_FEWEST_INSTANCES, _FEWEST_JOINED = 20, 15


class Timeline(Graph):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.whole = Drawing()
        self.zoomed: Span | None = None
        self._grip = 0.0

    def show_drawing(self, drawing: Drawing) -> None:
        self.whole = drawing
        low, high = span = self.zoomed or drawing.x.span
        seen = [np.zeros(int(drawing.y.is_rate))]
        for line in drawing.lines:
            first, last = np.searchsorted(line.x, (low, high))
            seen.append(line.y[max(first - 1, 0) : last + 1])
        y = drawing.y._replace(span=span_of(np.concatenate(seen)))
        # A line through a few samples would claim to know what lay between them.
        lines = [
            line._replace(only_points=not line.dashed and len(line.x) < _FEWEST_JOINED)
            for line in drawing.lines
        ]
        super().show_drawing(drawing._replace(x=drawing.x._replace(span=span), y=y, lines=lines))

    def fit(self) -> None:
        self._zoom_to(*self.whole.x.span)

    def wheelEvent(self, event: QWheelEvent) -> None:
        (low, high), anchor = self.drawing.x.span, self._instance_at(event.position().x())
        factor = max(1.4 ** (-event.angleDelta().y() / 120), _FEWEST_INSTANCES / (high - low))
        self._zoom_to(anchor + (low - anchor) * factor, anchor + (high - anchor) * factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = self._instance_at(event.position().x())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            (low, high), moved = self.drawing.x.span, self._grip - self._instance_at(event.position().x())
            self._zoom_to(low + moved, high + moved)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def _instance_at(self, x: float) -> float:
        low, high = self.drawing.x.span
        return low + (x - self.box.left()) / self.box.width() * (high - low)

    def _zoom_to(self, low: float, high: float) -> None:
        first, last = self.whole.x.span
        start = min(max(low, first), last - (high - low))
        self.zoomed = (start, start + high - low) if high - low < (last - first) * 0.999 else None
        self.show_drawing(self.whole)
