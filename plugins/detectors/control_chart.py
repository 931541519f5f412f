"""What DDM and RDDM share: the error rate and its deviation, held against their best so far."""

import math
from typing import NamedTuple, Self

import numpy as np
from pydantic import model_validator

from workbench.arrays import Floats
from workbench.compiled import inline
from workbench.detector import DRIFT, STABLE, WARNING, Detector
from workbench.views import Reading


class Chart(NamedTuple):
    rows: float
    mistakes: float
    level: float
    """The error rate plus its standard deviation."""
    best_rate: float
    best_deviation: float


class ChartDetector(Detector):
    group = "Follow the error rate"
    compiled = counts_mistakes = True

    @model_validator(mode="after")
    def _warns_first(self) -> Self:
        if dict(self)["warning_level"] > dict(self)["drift_level"]:
            raise ValueError("The warning level must not be above the drift level.")
        return self


@inline
def empty_chart() -> Chart:
    return Chart(0.0, 0.0, 0.0, np.inf, 0.0)


@inline
def load_chart(state: Floats) -> Chart:
    return Chart(state[0], state[1], state[2], state[3], state[4])


@inline
def store_chart(state: Floats, chart: Chart) -> None:
    state[0], state[1], state[2], state[3], state[4] = chart


@inline
def with_error(chart: Chart, error: float, warm_up: float) -> Chart:
    """The chart one row on. From `warm_up` rows, it notes each new best."""
    rows, mistakes = chart.rows + 1.0, chart.mistakes + error
    share = 1.0 / rows
    rate = mistakes * share
    deviation = math.sqrt(abs(rate * (rows - mistakes))) * share
    level = rate + deviation
    if level <= chart.best_rate + chart.best_deviation and rows >= warm_up:
        return Chart(rows, mistakes, level, rate, deviation)
    return Chart(rows, mistakes, level, chart.best_rate, chart.best_deviation)


@inline
def chart_signal(chart: Chart, warning_level: float, drift_level: float) -> int:
    # The slack keeps rounding from passing for a rise when every row is a mistake.
    excess = chart.level - chart.best_rate - 1e-12
    if excess > drift_level * chart.best_deviation:
        return DRIFT
    return WARNING if excess > warning_level * chart.best_deviation else STABLE


def new_chart() -> Floats:
    return np.array([0.0, 0.0, 0.0, np.inf, 0.0])


def chart_reading(state: Floats, warning_level: float, drift_level: float) -> Reading:
    chart = Chart(*state.tolist())
    levels = {"warning": warning_level, "drift": drift_level} if chart.best_rate < np.inf else {}
    limits = {name: chart.best_rate + level * chart.best_deviation for name, level in levels.items()}
    return Reading("Error rate plus its deviation", chart.level, limits)
