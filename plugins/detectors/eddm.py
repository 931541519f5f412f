import math
from typing import Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from pydantic import Field, model_validator

from workbench.arrays import Flags, Floats
from workbench.compiled import lean_inline, lean_kernel
from workbench.detector import DRIFT, WARNING, Detector, Monitor
from workbench.views import Reading

_RATIO = 5
_UNCOUNTED_ROWS = 30
_STRIDE = 64


class EDDM(Detector):
    """Signals when mistakes come closer together than they used to. Quick, but often wrong.

    Baena-García and others (2006).
    """

    group = "Follow the error rate"
    compiled = counts_mistakes = True

    warning_ratio: float = Field(0.95, gt=0, le=1)
    """It warns when the spacing of mistakes falls below this share of its best."""

    drift_ratio: float = Field(0.9, gt=0, le=1)
    """It signals drift when the spacing of mistakes falls below this share of its best."""

    warm_up: int = Field(30, ge=1, le=10**9)
    """Mistakes before it can signal, at the start and after an alarm."""

    @model_validator(mode="after")
    def _warns_first(self) -> Self:
        if self.warning_ratio < self.drift_ratio:
            raise ValueError("The warning ratio must not be below the drift ratio.")
        return self

    def start(self) -> Monitor:
        return EDDMMonitor(self)


class EDDMMonitor(Monitor):
    def __init__(self, recipe: EDDM) -> None:
        self.limits = np.array([recipe.warm_up, recipe.warning_ratio, recipe.drift_ratio])
        self.state = np.zeros(7)
        """Rows, the last mistake's row, mistakes, their squared gaps, the best spacing, ratio and signal."""

    def scan(self, errors: Floats, signals: Flags) -> int:
        return _scan(self.state, self.limits, errors, signals)

    def reading(self) -> Reading:
        ratio = float(self.state[_RATIO]) or 1.0
        thresholds = {"warning": float(self.limits[1]), "drift": float(self.limits[2])}
        return Reading("Spacing of mistakes, as a share of its best", ratio, thresholds)


@lean_kernel
def _scan(state: Floats, limits: Floats, errors: Floats, signals: Flags) -> int:
    warm_up, warning_ratio, drift_ratio = limits[0], limits[1], limits[2]
    earlier, last, mistakes, squares, best, ratio, signal = state
    for start in range(0, len(errors), _STRIDE):
        verdicts = signals[start : start + _STRIDE]
        _fill(verdicts, 0, signal)
        # Marking the mistakes first spares a branch that no processor can predict.
        marks = _marks(errors[start : start + _STRIDE])
        while marks:
            place, marks = trailing_zeros(marks), marks & (marks - np.uint64(1))
            rows = earlier + (start + np.int64(place) + 1)
            mistakes, squares, last = mistakes + 1.0, squares + (rows - last) ** 2, rows
            spacing = (rows + 2.0 * math.sqrt(abs(squares * mistakes - rows * rows))) / mistakes
            best = max(best, spacing) if rows >= _UNCOUNTED_ROWS else best
            ratio = spacing / best if mistakes > warm_up and best > 0.0 else 1.0
            if ratio < drift_ratio:
                verdicts[place] = DRIFT
                state[:] = 0.0
                return start + int(np.int64(place)) + 1
            if (ratio < warning_ratio) != (signal == WARNING):
                signal = WARNING - signal
                _fill(verdicts, int(np.int64(place)), signal)
    for cell, value in enumerate((earlier + len(errors), last, mistakes, squares, best, ratio, signal)):
        state[cell] = value
    return len(errors)


@lean_inline
def _marks(errors: Floats) -> np.uint64:
    """A bit for each mistake."""
    marks = np.uint64(0)
    for row in range(len(errors)):
        marks |= np.uint64(errors[row] > 0.5) << np.uint64(row)
    return marks


@lean_inline
def _fill(signals: Flags, start: int, signal: float) -> None:
    for row in range(start, len(signals)):
        signals[np.uint64(row)] = np.uint8(signal)
