import math
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from workbench.arrays import Flags, Floats
from workbench.compiled import kernel
from workbench.detector import DRIFT, WARNING, Detector, Monitor
from workbench.views import Reading

_ROWS, _LAST_MISTAKE, _MISTAKES, _SQUARES, _BEST, _RATIO, _SIGNAL = range(7)
_UNCOUNTED_ROWS = 30
_STRIDE = 128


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

    def scan(self, errors: Floats, signals: Flags) -> int:
        return _scan(self.state, self.limits, errors, signals)

    def reading(self) -> Reading:
        ratio = float(self.state[_RATIO]) or 1.0
        thresholds = {"warning": float(self.limits[1]), "drift": float(self.limits[2])}
        return Reading("Spacing of mistakes, as a share of its best", ratio, thresholds)


@kernel
def _scan(state: Floats, limits: Floats, errors: Floats, signals: Flags) -> int:
    warm_up, warning_ratio, drift_ratio = limits[0], limits[1], limits[2]
    earlier, last, mistakes, squares, best, ratio, signal = state
    places, verdicts = np.empty(_STRIDE + 1, np.int64), np.empty(_STRIDE + 1, np.uint8)
    for start in range(0, len(errors), _STRIDE):
        # Listing the mistakes first spares a branch that no processor can predict.
        stop, found = min(start + _STRIDE, len(errors)), 0
        for row in range(start, stop):
            places[np.uint64(found)] = row
            found += errors[np.uint64(row)] > 0.5
        verdicts[0], changes = signal, 0
        for index in range(found):
            rows = earlier + places[np.uint32(index)] + 1.0
            mistakes, squares, last = mistakes + 1.0, squares + (rows - last) ** 2, rows
            spacing = (rows + 2.0 * math.sqrt(abs(squares * mistakes - rows * rows))) / mistakes
            best = max(best, spacing) if rows >= _UNCOUNTED_ROWS else best
            ratio = spacing / best if mistakes > warm_up and best > 0.0 else 1.0
            signal = DRIFT if ratio < drift_ratio else WARNING * (ratio < warning_ratio)
            verdicts[np.uint32(index + 1)] = signal
            changes += signal != verdicts[0]
            if signal == DRIFT:
                stop = places[index] + 1
                break
        found = 0
        for row in range(start, stop):
            signals[np.uint64(row)] = verdicts[0]
        for row in range(start, stop if changes else start):
            found += errors[np.uint32(row)] > 0.5
            signals[np.uint32(row)] = verdicts[np.uint32(found)]
        if signal == DRIFT:
            state[:] = 0.0
            return stop
    for cell, value in enumerate(
        (earlier + len(errors), last, mistakes, squares, best, ratio, float(signal))
    ):
        state[cell] = value
    return len(errors)
