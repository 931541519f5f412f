import numpy as np
from pydantic import Field

from workbench.arrays import Flags, Floats, Ints
from workbench.compiled import kernel
from workbench.detector import DRIFT, STABLE, WARNING, Monitor
from workbench.plugins.detectors.control_chart import (
    Chart,
    ChartDetector,
    chart_reading,
    chart_signal,
    empty_chart,
    load_chart,
    new_chart,
    store_chart,
    with_error,
)
from workbench.views import Reading


class RDDM(ChartDetector):
    """DDM that sheds old rows, so that it stays alert on a long stable stream.

    Barros, Cabral, Gonçalves and Santos (2017).
    """

    warning_level: float = Field(1.773, gt=0, le=100)
    """Standard deviations above the lowest error rate at which it warns."""

    drift_level: float = Field(2.258, gt=0, le=100)
    """Standard deviations above the lowest error rate at which it signals drift."""

    warm_up: int = Field(129, ge=1, le=10**9)
    """Rows before it can signal."""

    longest_concept: int = Field(40_000, ge=1, le=10**12)
    """After this many rows, the error rate is worked out again from the kept rows alone."""

    kept_rows: int = Field(7_000, ge=1, le=1_000_000)
    """How many of the latest errors are kept for that."""

    longest_warning: int = Field(1_400, ge=1, le=10**12)
    """A warning that lasts this many rows becomes an alarm."""

    def start(self) -> Monitor:
        return RDDMMonitor(self)


class RDDMMonitor(Monitor):
    def __init__(self, recipe: RDDM) -> None:
        self.levels = recipe.warning_level, recipe.drift_level
        self.limits = recipe.warm_up, max(recipe.longest_concept, recipe.kept_rows), recipe.longest_warning
        self.chart = new_chart()
        self.ring = np.zeros(recipe.kept_rows)
        self.counts = np.zeros(3, np.int64)
        """The ring's next slot, the errors kept in it, and the rows that the warning has lasted."""

    def scan(self, errors: Floats, signals: Flags) -> int:
        return _scan(self.chart, self.ring, self.counts, self.limits, self.levels, errors, signals)

    def reading(self) -> Reading:
        return chart_reading(self.chart, *self.levels)


@kernel
def _scan(
    state: Floats,
    ring: Floats,
    counts: Ints,
    limits: tuple[int, int, int],
    levels: tuple[float, float],
    errors: Floats,
    signals: Flags,
) -> int:
    warm_up, longest_concept, longest_warning = limits
    chart, slot, kept, warned = load_chart(state), counts[0], counts[1], counts[2]
    taken, signal = 0, STABLE
    while taken < len(errors) and signal != DRIFT:
        ring[slot] = errors[taken]
        slot, kept = slot + 1 if slot + 1 < len(ring) else 0, min(kept + 1, len(ring))
        chart = with_error(chart, errors[taken], warm_up)
        signal = chart_signal(chart, levels[0], levels[1]) if chart.rows >= warm_up else STABLE
        if signal == WARNING and warned >= longest_warning:
            signal, warned = DRIFT, 0
        if signal == DRIFT:
            # The rows since the warning began are the first of the new concept.
            kept = min(kept, warned + 1)
            chart = _replayed(ring, slot, kept, warm_up)
        elif signal == STABLE and chart.rows >= longest_concept:
            again = _replayed(ring, slot, kept, len(ring) + 1)
            chart = Chart(again.rows, again.mistakes, again.level, chart.best_rate, chart.best_deviation)
        warned = warned + 1 if signal == WARNING else 0
        signals[taken] = signal
        taken += 1
    store_chart(state, chart)
    counts[0], counts[1], counts[2] = slot, kept, warned
    return taken


@kernel
def _replayed(ring: Floats, end: int, count: int, warm_up: int) -> Chart:
    chart = empty_chart()
    for slot in range(end - count, end):
        chart = with_error(chart, ring[slot], warm_up)
    return chart
