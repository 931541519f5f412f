"""One experiment: its form on the left, and its plot, scores and inspectors beside it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from workbench.errors import explain
from workbench.experiment import Experiment
from workbench.learner import Learner
from workbench.results.result import Result
from workbench.widgets.common.controls import ElidedLabel, Notice, column, frame, row
from workbench.widgets.common.display import Display
from workbench.widgets.common.pages import Pages
from workbench.widgets.common.theme import changes
from workbench.widgets.data.notice_list import NoticeList
from workbench.widgets.data.page import DataPage
from workbench.widgets.diagnosis.page import DiagnosisPage
from workbench.widgets.experiment.drift_table import DriftTable
from workbench.widgets.experiment.intro import Intro
from workbench.widgets.experiment.panel import ExperimentPanel
from workbench.widgets.experiment.row_table import RowTable
from workbench.widgets.experiment.score_table import ScoreTable
from workbench.widgets.experiment.task_page import TaskPage
from workbench.widgets.forms.drafts import Draft
from workbench.widgets.history.runs import RunList
from workbench.widgets.plot.page import PlotPage
from workbench.widgets.running.runner import Runner

if TYPE_CHECKING:
    from workbench.inspection.latest_row import LatestRow
    from workbench.widgets.inspect.panel import InspectPanel

_MEND_FIRST = "First mend the setting that is marked on the left."
_LARGE_TEXT = 1.4
_READ_BY_AUDIENCE = "QLabel, QAbstractScrollArea, Legend, Readout, ScatterCanvas"


class ExperimentView(QSplitter):
    needs_showing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.runner, self.display = Runner(self), Display(self)
        self.panel, self.notice = ExperimentPanel(), Notice()
        self.intro, self.row = Intro(self.display), RowTable(self.display)
        self.heading, self.notes = self.intro.heading, self.intro.notes
        self.plot, self.data = PlotPage(self.display), DataPage(self.panel)
        self.scores, self.drift = ScoreTable(self.display), DriftTable(self.display)
        self.account, self.notices = ElidedLabel(look="muted"), NoticeList(self.panel)
        self.history = RunList(self.display)
        self.diagnosis = DiagnosisPage(self.panel, self.display)
        self.task_page = TaskPage(self.runner, self.display)
        self.pages = Pages(
            "Plot or data",
            {"Plot": self.plot, "Data": self.data, "Diagnosis": self.diagnosis, "Task": self.task_page},
        )
        self.task_page.follow_display(self.pages)
        self.tables = Pages(
            "Tables", {"Scores": self.scores, "Drift": self.drift, "Runs": self.history, "Row": self.row}
        )
        self.dock = frame(row(spacing=0), "surface")
        self.inspector: InspectPanel | None = None
        self.second_pane: QWidget | None = None
        self.fits_tables = True
        """Whether the tables' height follows the number of learners; not once the user has set it."""
        self._errors_shown, self._fitted_rows = "", 0
        self._lay_out()
        self._connect()

    def splitters(self) -> dict[str, QSplitter]:
        return {"form": self, "tables": self._above_tables, "inspector": self._beside_inspector}

    def alert(self, message: str) -> None:
        self.notice.say(message, alert=True)
        self.needs_showing.emit()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Shows a problem with the user's input or files, instead of raising it."""
        try:
            yield
        except (ValueError, OSError) as error:
            self.alert(explain(error))

    def checked_experiment(self) -> Experiment | None:
        if not (experiment := self.panel.experiment()):
            self._bring_back_form()
            self.alert(_MEND_FIRST)
        return experiment

    def open_draft(self, draft: Draft, result: Result | None = None) -> None:
        """Show another experiment. A run under way is stopped, and kept in the history."""
        self.runner.release()
        self.notice.say("")
        self.pages.show_page(self.plot)
        self.display.replace(result)
        self.needs_showing.emit()
        self.panel.load(draft)

    def open_result(self, result: Result) -> None:
        try:
            self.open_draft(Draft(result.experiment.to_data()), result)
            if lacking := [f"{each.title}: {each.no_model}" for each in result.learners if each.no_model]:
                self.notice.say("\n".join(lacking))
        except ValueError as error:
            self.alert(f"The result is shown, but its settings cannot be edited. {error}")

    def diagnose(self) -> None:
        self.pages.show_page(self.diagnosis)
        self.needs_showing.emit()
        self.diagnosis.start()

    def show_inspector(self, shown: bool) -> None:
        if shown and not self.inspector:
            from workbench.widgets.inspect.panel import InspectPanel

            self.inspector = InspectPanel(self.runner, self.display)
            self.inspector.threshold.learner_wanted.connect(self._add_learner)
            self.inspector.side_by_side.toggled.connect(self._show_second_pane)
            self.dock.layout().addWidget(self.inspector)  # type: ignore[union-attr]
        if self.inspector and not shown:
            self.inspector.side_by_side.setChecked(False)
        self.dock.setVisible(shown)
        self._highlight()

    def use_large_text(self, is_large: bool) -> None:
        """For what an audience reads. The controls keep their size, so that they still fit."""
        points = _LARGE_TEXT * self.font().pointSizeF()
        self._above_tables.setStyleSheet(
            f"{_READ_BY_AUDIENCE} {{ font-size: {points:.0f}pt; }}"
            f'QLabel[look="muted"] {{ font-size: {0.85 * points:.0f}pt; }}'
            f'QLabel[look="title"] {{ font-size: {1.1 * points:.0f}pt; }}'
            if is_large
            else ""
        )
        self._fitted_rows = 0
        changes().changed.emit()

    def _show_second_pane(self, shown: bool) -> None:
        """In a narrow window, the form makes room for it."""
        assert self.inspector
        if not self.second_pane:
            from workbench.widgets.inspect.side_by_side import SecondPane

            self.second_pane = SecondPane(self.inspector)
            self.dock.layout().addWidget(self.second_pane)  # type: ignore[union-attr]
        plot, dock = self._beside_inspector.sizes()
        wanted = 2 * dock if shown else dock // 2
        self.panel.setVisible(not shown or plot - dock >= self._middle.minimumWidth())
        self.second_pane.setVisible(shown)
        self.dock.layout().activate()  # type: ignore[union-attr]
        self.refresh()
        self._beside_inspector.setSizes([self._above_tables.width() - wanted, wanted])

    def _bring_back_form(self) -> None:
        if self.inspector and self.panel.isHidden():
            self.inspector.side_by_side.setChecked(False)

    def _lay_out(self) -> None:
        self.pages.bar.addStrut(self.plot.controls.sizeHint().height() + 8)
        self.messages = column(self.notice, margins=(10, 0, 10, 0))
        self._understood = frame(column(self.notices, self.account, margins=(10, 0, 10, 4)))
        self._middle = middle = frame(
            column(self.intro, self.messages, self.pages, self._understood, spacing=2), "surface"
        )
        middle.layout().setStretch(2, 1)  # type: ignore[union-attr]
        middle.setMinimumWidth(510)
        self.intro.share(middle)
        self._show_row(None)
        self._beside_inspector = _split(QSplitter(), middle, self.dock, sizes=(660, 380), growing=0)
        for place, stretch in enumerate((2, 1)):
            self._beside_inspector.setStretchFactor(place, stretch)
        self._above_tables = QSplitter(Qt.Orientation.Vertical)
        _split(self._above_tables, self._beside_inspector, self.tables, sizes=(490, 162), growing=0)
        _split(
            self,
            self.panel,
            self._above_tables,
            sizes=(int(self.panel.minimumWidth() * 1.12), 1000),
            growing=1,
        )
        self.dock.hide()
        self._understood.hide()

    def _connect(self) -> None:
        runner, display = self.runner, self.display
        changes().changed.connect(display.changed)
        runner.started.connect(self._begin)
        runner.progressed.connect(display.show)
        runner.state_changed.connect(self._show_state)
        runner.ended.connect(self._keep)
        runner.failed.connect(self._explain_failure)
        runner.row_changed.connect(self._show_row)
        runner.alarmed.connect(self._point_at_alarm)
        display.changed.connect(self._show_errors)
        display.changed.connect(self._show_account)
        for signal in (display.changed, self.tables.tabs.currentChanged, self.drift.model().rowsInserted):
            signal.connect(self._fit_tables)
        self.notices.target_wanted.connect(self.data.offer_targets)
        self._above_tables.splitterMoved.connect(self._leave_tables)
        display.selection_changed.connect(self._highlight)
        self.panel.learners.selected.connect(display.select)
        self.panel.changed.connect(self._show_intro)
        self.pages.tabs.currentChanged.connect(self._make_room)
        self.data.diagnosis_wanted.connect(self.diagnose)
        self.history.opened.connect(self.open_result)
        self.history.failed.connect(self.alert)

    def _explain_failure(self, message: str) -> None:
        if self.panel.mark_columns_named_in(message):
            self._bring_back_form()
        self.alert(message)

    def _add_learner(self, learner: Learner) -> None:
        with self.reporting():
            self.panel.edit(learners=[*self.panel.draft.data["learners"], learner.to_data()])
            self.notice.say(f"Added {learner.label(readable=True)}. Press Run to try it.")

    def _begin(self) -> None:
        self.display.replace(None)
        self.pages.show_page(self.plot)
        learners = self.panel.valid.learners if self.panel.valid else ()
        reasons = {each.label(True): reason for each in learners if (reason := each.why_unsavable())}
        self.notice.say(
            "\n".join(
                f"{name}: its scores will be kept, but not its model. {why}" for name, why in reasons.items()
            )
        )

    def _fit_tables(self) -> None:
        drift_rows = self.drift.rowCount() if self.drift.isVisible() else 0
        has_baseline = bool(self.display.result and self.display.result.baselines)
        rows = max(3, len(self.display.learners()) + has_baseline, drift_rows)
        if self.fits_tables and self.display.result and rows != self._fitted_rows and self.tables.isVisible():
            self._fitted_rows, whole = rows, self._above_tables.height()
            bars = self.tables.tabs.height() + 2 * self.scores.fontMetrics().height() + 20
            wanted = min(bars + rows * self.scores.verticalHeader().defaultSectionSize(), whole // 3)
            self._above_tables.setSizes([whole - wanted, wanted])

    def _leave_tables(self) -> None:
        self.fits_tables = False

    def _make_room(self) -> None:
        self.tables.setVisible(self.pages.stack.currentWidget() in (self.plot, self.task_page))
        self._show_account()

    def _show_account(self) -> None:
        """Only for a table: what a generator gives is no news."""
        result = self.display.result
        is_told = result and (result.account.why or result.account.notices)
        self._understood.setVisible(bool(is_told) and not self.tables.isHidden())
        if result and is_told:
            self.account.setText(result.account.line(result.task.title, result.task.needs_truth))
        self.notices.say(
            result.account.notices if result else (), result.experiment.stream if result else None
        )

    def _show_state(self) -> None:
        if self.notice.text().startswith("Paused:") and self.runner.state != "paused":
            self.notice.say("")
        self.plot.placeholder.show_state(self.runner.state, self.runner.waiting)

    def _keep(self, result: Result) -> None:
        if result.instances:
            self.history.keep(result)

    def _point_at_alarm(self, learner: int, instance: int) -> None:
        if result := self.display.result:
            events = [event for event in result.learners[learner].events if event.instance == instance]
            self.display.select(learner, min(events, key=lambda event: not event.kind.endswith("drift")))
            self.notice.say(
                f"Paused: {result.learners[learner].title} raised an alarm at instance {instance:,}."
            )

    def _show_row(self, row: LatestRow | None) -> None:
        """Its tab is there only while there is a row, and comes to the front when it appears."""
        is_new = not self.tables.tabs.isTabVisible(self.tables.stack.indexOf(self.row))
        self.row.show_row(row)
        if not row and self.tables.stack.currentWidget() is self.row:
            self.tables.show_page(self.scores)
        self.tables.offer(["Scores", "Drift", "Runs", *["Row"] * bool(row)])
        if row and is_new:
            self.tables.show_page(self.row)

    def _show_errors(self) -> None:
        result, errors = self.display.result, []
        if result:
            errors = [f"{each.title} failed. {each.error}" for each in result.learners if each.error]
            if result.error and len(errors) < len(result.learners):
                errors.insert(0, f"The run failed after {result.instances:,} instances. {result.error}")
        if (text := "\n".join(errors)) != self._errors_shown:
            self._errors_shown = text
            self.notice.say(text, alert=True)
            self.panel.mark_columns_named_in(text)

    def _highlight(self) -> None:
        self.panel.learners.highlight(self.display.learner if self.dock.isVisible() else None)

    def _show_intro(self) -> None:
        if self.panel.valid and self.notice.text() == _MEND_FIRST:
            self.notice.say("")
        data = self.panel.draft.data
        self.intro.say(data.get("title", ""), data.get("notes", ""))


def _split(splitter: QSplitter, *parts: QWidget, sizes: tuple[int, int], growing: int) -> QSplitter:
    for part in parts:
        splitter.addWidget(part)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(1)
    splitter.setStretchFactor(growing, 1)
    splitter.setSizes(sizes)
    return splitter
