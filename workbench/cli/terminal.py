"""A run as it looks in a terminal."""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from workbench.registry import registry
from workbench.results.by_target import by_target
from workbench.results.drift_scores import DetectionScore, detection_scores, recovery_score
from workbench.results.learner_result import LearnerResult
from workbench.results.report import dropped_events_text
from workbench.results.result import Result
from workbench.results.units import NOTHING, count_text, size_text
from workbench.running.engine import Run

_MOST_TARGETS = 20
_MOST_FINDINGS = 10
_ECHO_SECONDS = 0.2
"""`timeout` and some launchers pass one signal on twice."""


def drive(run: Run) -> None:
    """Run to the end. Ctrl+C stops between batches and keeps the result; a second one aborts."""
    with interruption() as interrupted, _progress_bar(run) as show:
        while run.advance():
            show()
            if interrupted.is_set():
                run.stop()


def report_plugin_problems() -> None:
    registry().read_outside_plugins()
    for problem in registry().problems:
        print(f"workbench: {problem}", file=sys.stderr)


def print_scores(result: Result) -> None:
    metrics = result.leading_metrics
    headline = metrics[0]

    def cells(learner: LearnerResult) -> list[str]:
        overall = [metric.text(learner.value(metric)) for metric in metrics]
        return [*overall, headline.text(learner.value(headline, overall=False))]

    rows = [
        [each.name, *cells(each), f"{each.alarm_count:,}", count_text(each.throughput), size_text(each.size)]
        if not each.error
        else [each.name, "failed"]
        for each in result.learners
    ]
    rows += [
        [f"({each.title.lower().replace(' ', '-')} baseline)", *cells(each)] for each in result.baselines
    ]
    ending = "" if result.state == "finished" else f" ({result.state})"
    scored = "" if result.scored == result.instances else f", {result.scored:,} of them scored"
    noun = "instance" if result.instances == 1 else "instances"
    account = printable(result.account.line(result.task.title, result.task.needs_truth))
    print(f"{result.experiment.stream.label()}: {result.instances:,} {noun}{scored}{ending}. {account}")
    for name, value in result.status.items():
        print(f"{name}: {value}")
    evaluator = result.experiment.evaluator
    recent = "faded" if evaluator.fading else f"over the last {evaluator.window:,} scored rows"
    print(f"Scores are overall, but for Recent, which is the {printable(headline.title)} {recent}.\n")
    print_table(
        ["Learner", *(printable(m.title) for m in metrics), "Recent", "Alarms", "Instances/s", "Size"], rows
    )
    _print_target_scores(result)
    _print_drift_scores(result)
    _print_findings(result)
    for each in result.learners:
        if each.dropped:
            print(f"\n{printable(each.name)}: {dropped_events_text(each)}")
    if result.notices:
        print("", *map(printable, result.notices), sep="\n")


def _print_target_scores(result: Result) -> None:
    if not result.task.target_metrics:
        return
    metric, targets = result.task.target_metrics[0], result.schema.targets
    values = zip(*(by_target(result, learner, metric) for learner in result.learners), strict=True)
    rows = [[target.name, *map(metric.text, own)] for target, own in zip(targets, values, strict=True)]
    more = f" (the first {_MOST_TARGETS} of {len(rows):,} that --json lists)" * (len(rows) > _MOST_TARGETS)
    print(f"\n{metric.title} by target{more}:\n")
    print_table(["Target", *(learner.name for learner in result.learners)], rows[:_MOST_TARGETS])


def _print_findings(result: Result) -> None:
    for learner in result.learners:
        table = result.task.findings_table(learner.scores.findings, result.schema)
        if rows := list(zip(*table.values(), strict=True)):
            more = f" (the first {_MOST_FINDINGS} of {len(rows)} that --json lists)" * (
                len(rows) > _MOST_FINDINGS
            )
            print(f"\n{printable(learner.name)} found{more}:\n")
            cells = [list(map(_finding_text, row)) for row in rows[:_MOST_FINDINGS]]
            print_table([name[:1].upper() + name[1:] for name in table], cells, text_columns=len(table))


def _finding_text(value: object) -> str:
    if isinstance(value, bool | None):
        return {True: "yes", False: "no", None: ""}[value]
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _print_drift_scores(result: Result) -> None:
    rows = []
    for learner in result.learners:
        recovery = recovery_score(result, learner)
        dip = [result.metric().text(recovery.depth), _figure(recovery.recovery)] if recovery else ["", ""]
        detections = [_detection_cells(score) for score in detection_scores(result, learner)]
        for cells in detections or [[""] * 7] * bool(recovery):
            rows.append([learner.name, *cells, *dip])
    if rows:
        print(f"\nTrue drifts: {', '.join(f'{at:,}' for at in result.true_drifts) or 'none'}\n")
        detection = ["Hits", "Misses", "Repeats", "False alarms", "Delay", "F1"]
        print_table(["Learner", "Detector", *detection, "Dip", "Recovery"], rows, text_columns=2)


def _detection_cells(score: DetectionScore) -> list[str]:
    counts = score.hits, score.misses, score.repeats, score.false_alarms, score.mean_delay
    return [score.source, *map(_figure, counts), _figure(score.f1, ".2f")]


def _figure(value: float, style: str = ",.0f") -> str:
    return NOTHING if math.isnan(value) else format(value, style)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Plain aligned columns, which are never cut or wrapped and so can be piped."""
    lines = [[printable(cell) for cell in row] + [""] * (len(header) - len(row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


def printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


@contextmanager
def interruption() -> Iterator[threading.Event]:
    """Set by Ctrl+C or SIGTERM. A second one aborts."""
    interrupted, first_at = threading.Event(), math.inf
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(number: int, frame: object) -> None:
        nonlocal first_at
        first_at = min(first_at, time.monotonic())
        if time.monotonic() - first_at > _ECHO_SECONDS:
            raise KeyboardInterrupt
        interrupted.set()

    earlier = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield interrupted
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def _progress_bar(run: Run) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.BarColumn(24),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Preparing (the first use of a learner compiles it)", total=None)
        shown_at = 0.0

        def show() -> None:
            nonlocal shown_at
            if time.monotonic() - shown_at < 0.1:
                return
            shown_at, result = time.monotonic(), run.result()
            metric = result.leading_metrics[0]
            scores = " ".join(metric.text(learner.value(metric)) for learner in result.learners)
            status = "".join(f"  {name}: {value}" for name, value in result.status.items())
            text = f"{result.instances:,} instances  {metric.name} {scores}{status}"
            bar.update(task, completed=result.instances, total=result.expected_instances, description=text)

        yield show
