"""The gallery of examples that come with the app."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from workbench.widgets.controls import column, label
from workbench.widgets.forms.picker import SUMMARY, EntryDelegate
from workbench.widgets.theme import ASSETS

_WIDTH = 660


class Example(NamedTuple):
    path: Path
    title: str
    notes: str


@cache
def examples() -> tuple[Example, ...]:
    """In the order of their files' names. The app first opens on the first."""
    paths = sorted((ASSETS / "examples").glob("*.toml"))
    read = ((path, tomllib.loads(path.read_text(encoding="utf-8"))) for path in paths)
    return tuple(Example(path, data["title"], data["notes"]) for path, data in read)


def is_example_text(text: str | None) -> bool:
    return any(text in (example.title, example.notes) for example in examples())


class Gallery(QDialog):
    chosen = Signal(object)
    """The example's path."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Examples")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("look", "surface")
        self.list = QListWidget()
        self.list.setAccessibleName("Examples")
        self.list.setItemDelegate(EntryDelegate(self.list, _WIDTH - 60))
        self.list.setMouseTracking(True)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for example in examples():
            QListWidgetItem(example.title, self.list).setData(SUMMARY, example.notes)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        heading = column(
            label("Examples", "title"),
            label("Click one to open it. Undo brings back your own experiment.", "muted"),
            margins=(9, 0, 0, 0),
        )
        self.setLayout(column(heading, self.list, margins=(12, 14, 8, 10), spacing=10))
        self.setFixedWidth(_WIDTH)
        self.resize(_WIDTH, min(720, parent.height() - 70))

    def _choose(self, entry: QListWidgetItem) -> None:
        if self.isVisible():
            self.accept()
            self.chosen.emit(examples()[self.list.row(entry)].path)
