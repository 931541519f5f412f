"""A tab order that follows the layout, though forms make their widgets in any order."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QSplitter, QWidget


def in_reading_order(widget: QWidget) -> Iterator[QWidget]:
    """The visible widgets that Tab can reach."""
    if widget.isHidden() or not widget.isEnabled():
        return
    if isinstance(widget, QScrollArea):
        inside = [widget.widget()]
    elif isinstance(widget, QSplitter):
        inside = [widget.widget(index) for index in range(widget.count())]
    elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
        return
    else:
        inside = list(_laid_out(widget.layout()))
    for child in filter(None, inside):
        yield from in_reading_order(child)


def _laid_out(layout: QLayout | None) -> Iterator[QWidget | None]:
    for index in range(layout.count() if layout else 0):
        if layout and (item := layout.itemAt(index)):
            yield item.widget()
            yield from _laid_out(item.layout())


def follow_layout(root: QWidget) -> None:
    for first, second in pairwise(in_reading_order(root)):
        QWidget.setTabOrder(first, second)
