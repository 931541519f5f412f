from pydantic import Field

from workbench.arrays import Flags, Floats
from workbench.compiled import lean_kernel
from workbench.detector import DRIFT, Monitor
from workbench.plugins.detectors.control_chart import (
    MISTAKES,
    ROWS,
    ChartDetector,
    ChartMonitor,
    forget_best,
    judge,
)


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


class DDMMonitor(ChartMonitor):
    def __init__(self, recipe: DDM) -> None:
        super().__init__(recipe.warning_level, recipe.drift_level)
        self.warm_up = recipe.warm_up

    def scan(self, errors: Floats, signals: Flags) -> int:
        return _scan(self.chart, self.warm_up, errors, signals)


@lean_kernel
def _scan(chart: Floats, warm_up: int, errors: Floats, signals: Flags) -> int:
    rows, mistakes = chart[ROWS], chart[MISTAKES]
    for row in range(len(errors)):
        rows, mistakes = rows + 1.0, mistakes + errors[row]
        # The row before the first that may signal sets the first best.
        signals[row] = signal = judge(chart, rows, mistakes, warm_up - 1.0)
        if signal == DRIFT:
            chart[ROWS] = chart[MISTAKES] = 0.0
            forget_best(chart)
            return row + 1
    chart[ROWS], chart[MISTAKES] = rows, mistakes
    return len(errors)
