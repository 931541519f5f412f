"""The button that exports a study's tables, figures and report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from workbench.study import StudyResult
from workbench.widgets.background import Background
from workbench.widgets.controls import button, row

EXPORTS = {
    "Report (HTML)": ("report.html", "report"),
    "Table (LaTeX)": ("table.tex", "table"),
    "Table (Markdown)": ("table.md", "table"),
    "Table (CSV)": ("table.csv", "table"),
    "Every cell (CSV)": ("results.csv", "cells"),
    "Critical-difference diagram": ("critical-difference.pdf", "critical-difference"),
    "Curves": ("curves.pdf", "curves"),
    "Score against speed": ("speed.pdf", "speed"),
}
"""Each entry's suggested file name, and the part of the result that it writes."""
_FIGURE_FILTERS = "PDF (*.pdf);;SVG (*.svg);;PNG (*.png)"


class ExportButton(QWidget):
    reported = Signal(str, bool)
    """A message, and whether it tells of a failure."""

    def __init__(self, source: Callable[[], tuple[StudyResult | None, str | None]]) -> None:
        """`source` gives the result and the metric to export."""
        super().__init__()
        self._source, self._folder = source, Path()
        self._background = Background(self)
        self.menu = QMenu(self)
        for title, (name, part) in EXPORTS.items():
            self.menu.addAction(f"{title}…", partial(self._ask, name, part))
        self.menu.addSeparator()
        self.menu.addAction("All of these, into a new folder…", partial(self._ask, "study-results", "all"))
        opener = button(
            "Export", lambda: self.menu.popup(self.mapToGlobal(self.rect().bottomLeft())), "export", "flat"
        )
        self.setLayout(row(opener))

    def write(self, path: Path, part: str) -> None:
        result, metric = self._source()
        if result:
            self._folder = path.parent
            self._background.start(
                partial(result.export, path, metric, part),
                lambda _: self.reported.emit(f"Exported to {path}", False),
                lambda message: self.reported.emit(message, True),
            )

    def _ask(self, name: str, part: str) -> None:
        suffix = Path(name).suffix
        dialog = QFileDialog(
            self, "Export", str(self._folder), _FIGURE_FILTERS if suffix == ".pdf" else f"*{suffix}"
        )
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(chosen[:3].lower()))
        dialog.selectFile(name)
        if dialog.exec():
            self.write(Path(dialog.selectedFiles()[0]), part)
        dialog.deleteLater()
