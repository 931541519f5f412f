from pydantic import Field

from workbench.arrays import Flags, Floats
from workbench.compiled import kernel
from workbench.detector import DRIFT, Monitor
from workbench.plugins.detectors.control_chart import (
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


class DDM(ChartDetector):
    """Warns, and then signals, as the error rate climbs above the lowest that it has been.

    Gama, Medas, Castillo and Rodrigues (2004).
    """

    warning_level: float = Field(2.0, gt=0, le=100)
    """Standard deviations above the lowest error rate at which it warns."""

    drift_level: float = Field(3.0, gt=0, le=100)
    """Standard deviations above the lowest error rate at which it signals drift."""

    warm_up: int = Field(30, ge=1, le=10**9)
    """Rows before it can signal, at the start and after an alarm."""

    def start(self) -> Monitor:
        return DDMMonitor(self)


class DDMMonitor(Monitor):
    def __init__(self, recipe: DDM) -> None:
        self.levels = recipe.warning_level, recipe.drift_level
        self.warm_up = recipe.warm_up
        self.chart = new_chart()

    def scan(self, errors: Floats, signals: Flags) -> int:
        return _scan(self.chart, self.warm_up, *self.levels, errors, signals)

    def reading(self) -> Reading:
        return chart_reading(self.chart, *self.levels)


@kernel
def _scan(
    state: Floats, warm_up: int, warning_level: float, drift_level: float, errors: Floats, signals: Flags
) -> int:
    chart = load_chart(state)
    for row in range(len(errors)):
        chart = with_error(chart, errors[row], warm_up - 1.0)
        signals[row] = signal = chart_signal(chart, warning_level, drift_level)
        if signal == DRIFT:
            store_chart(state, empty_chart())
            return row + 1
    store_chart(state, chart)
    return len(errors)
