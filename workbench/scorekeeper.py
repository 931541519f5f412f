"""When the scoring of a batch is done: at once, or on another core beside the learners."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.evaluator import Plan
from workbench.parallel import Sideline
from workbench.scoring.marking import Marking

if TYPE_CHECKING:
    from workbench.engine import Progress, Report

_FEWEST_ROWS_TO_SHARE = 1_024
"""With fewer, handing the scoring to another thread takes as long as doing it."""


class Scorekeeper:
    """If it `may_lag`, a batch is marked while it is learned, and scored while the next one is."""

    def __init__(self, may_lag: bool) -> None:
        self._may_lag = may_lag
        self._sideline: Sideline[Marking] = Sideline()
        self._unscored: tuple[Progress, Report, Marking] | None = None

    def step(self, progress: Progress, plans: list[Plan]) -> Report:
        def keep_score() -> Marking:
            self._score()
            return progress.mark(plans)

        lags = self._may_lag and len(plans[0].batch) >= _FEWEST_ROWS_TO_SHARE
        self._sideline.add(keep_score, at_once=lags)
        report = progress.step(plans)
        marking = self._sideline.finish()
        self._unscored = progress, report, marking
        if not lags:
            self._score()
        return report

    def catch_up(self, final: bool = False) -> None:
        self._sideline.drop()
        if final and self._unscored:
            progress, report, marking = self._unscored
            last_rows = [rows._replace(are_last=True) for rows in marking.rows]
            self._unscored = progress, report, marking._replace(rows=last_rows)
        self._score()

    def _score(self) -> None:
        if self._unscored:
            (progress, report, marking), self._unscored = self._unscored, None
            progress.score(report, marking)
