"""Compiling the built-in plugins while the window is open and has nothing else to do."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from workbench.processes.parallel import thread_count
from workbench.widgets.common.background import Background
from workbench.widgets.forms.picker import NAME, Picker

if TYPE_CHECKING:
    from workbench.preparing.preparer import Preparer
    from workbench.widgets.main_window import MainWindow

_LOOK_MILLISECONDS = 400


def is_wanted() -> bool:
    """WORKBENCH_PREPARE=0 or 1 decides. Otherwise it is, unless there is no screen and so nobody waits."""
    if choice := os.environ.get("WORKBENCH_PREPARE"):
        return choice != "0"
    return QApplication.platformName() not in ("offscreen", "minimal")


class QuietPreparing(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.preparer: Preparer | None = None
        self._background = Background(self)
        self._timer = QTimer(self, interval=_LOOK_MILLISECONDS)
        self._timer.timeout.connect(self._look)
        self._timer.start()
        window.view.runner.started.connect(self._give_way)

    @property
    def has_ended(self) -> bool:
        return not self._timer.isActive()

    def close(self) -> None:
        self._timer.stop()
        self._give_way()

    def _look(self) -> None:
        if self._is_busy():
            self._give_way()
        elif self.preparer is None:
            if not self._background.busy:
                self._background.start(_new_preparer, self._begin, lambda message: self.close())
        elif self.preparer.wait(0):
            self.close()
        else:
            self.preparer.prefer(self._likely_next())

    def _begin(self, preparer: Preparer) -> None:
        if not self.has_ended and not self._is_busy():
            self.preparer = preparer
            preparer.prefer(self._likely_next())
            preparer.start()

    def _give_way(self) -> None:
        if self.preparer:
            self.preparer.stop()
        self.preparer = None

    def _is_busy(self) -> bool:
        runner, study = self._window.view.runner, self._window.study
        return runner.active or runner.is_warming_up or bool(study and study.unfinished_jobs())

    def _likely_next(self) -> list[str]:
        """What the form holds, and then what an open picker is on."""
        experiment, popup = self._window.view.panel.valid, QApplication.activePopupWidget()
        names = [type(part).__name__ for part in experiment.parts()] if experiment else []
        if isinstance(popup, Picker) and (entry := popup.list.currentItem()):
            names.append(entry.data(NAME))
        return names


def _new_preparer() -> Preparer:
    from workbench.kernels.cache import require_writable_cache
    from workbench.preparing.preparer import Preparer
    from workbench.preparing.rehearsal import built_in_rehearsals

    require_writable_cache()
    # One core is left for the window.
    return Preparer(built_in_rehearsals(), max(1, thread_count() - 1), low_priority=True)
