"""The rows that count as usual for now, and the units in which others are measured against them."""

import math

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Bools, Floats, Ints
from workbench.compiled import kernel, lean_helper, lean_inline_helper, lean_kernel
from workbench.plugins.robust_scales import UNITS_PER_CHANGE
from workbench.state import Stateful

Singles = NDArray[np.float32]
"""Standardised points, with a row for each coordinate and a column for each point."""

TAIL = 0.01
"""The share of a column's values that lie beyond each end of its usual range."""
_WINSORISED = 0.05
_KNEE = 8.0
"""Beyond so many units, distances grow only as their logarithm."""
_DONORS = 128
_FEWEST_TO_TRIM, _FEWEST_TO_FENCE = 8, 24


class Reference(Stateful):
    """Its centres and units come from its own rows alone, so a past level leaves no trace."""

    def __init__(self, points: Floats, numbers: int) -> None:
        """The first `numbers` coordinates are numbers, and the rest categories. NaN is missing."""
        self.points = points
        self.low, self.high, self.centre, self.unit = np.zeros((4, points.shape[1]))
        self.varies = np.zeros(points.shape[1], np.bool_)
        by_coordinate = np.ascontiguousarray(points.T)
        _measure(np.sort(by_coordinate, axis=1), self.low, self.high, self.centre, self.unit, self.varies)
        self.unit[numbers:] = 1.0
        self.knee = min(_KNEE, 1.0 + math.sqrt(len(points)))
        self.sample, has_gaps = self._with_gaps(by_coordinate)
        self.donors = self.sample
        if has_gaps:
            self.donors = self.sample.copy()
            _fill_gaps(self.sample, self.donors)

    def standardised(self, points: Floats) -> Singles:
        """A missing cell takes the value of the most similar row, so that it is never what is unusual."""
        result, has_gaps = self._with_gaps(np.ascontiguousarray(points.T))
        if has_gaps:
            _fill_gaps(result, self.donors)
        return result

    def fences(self) -> Floats:
        """For each coordinate, the least and greatest plausible value. NaN where that is not yet known."""
        reach = np.where(self.varies & (len(self.points) >= _FEWEST_TO_FENCE), _KNEE * self.unit, np.nan)
        return np.column_stack([self.centre - reach, self.centre + reach])

    def _with_gaps(self, by_coordinate: Floats) -> tuple[Singles, bool]:
        result = np.empty(by_coordinate.shape, np.float32)
        return result, _standardise(by_coordinate, self.centre, self.unit, self.knee, result)


def spread_evenly(count: int, most: int) -> Ints:
    """At most so many of the indices below `count`, at uneven strides that follow no cycle in the data."""
    if count <= most:
        return np.arange(count)
    steps = np.arange(most)
    return ((steps + steps * (math.sqrt(5) - 1) / 2 % 1.0) * (count / most)).astype(np.int64)


@lean_kernel
def _measure(ordered: Floats, low: Floats, high: Floats, centre: Floats, unit: Floats, varies: Bools) -> None:
    """The usual range, the median, and the deviation with the tails winsorised. NaN is sorted last."""
    for coordinate in range(len(ordered)):
        values, count = ordered[coordinate], ordered.shape[1]
        while count and values[count - 1] != values[count - 1]:
            count -= 1
        if not count:
            low[coordinate] = high[coordinate] = centre[coordinate] = math.nan
            continue
        tail = math.ceil(TAIL * count) if count >= _FEWEST_TO_TRIM else 0
        low[coordinate], high[coordinate] = values[tail], values[count - 1 - tail]
        centre[coordinate] = values[count // 2]
        tail = math.ceil(_WINSORISED * count) if tail else 0
        varies[coordinate] = values[tail] < values[count - 1 - tail]
        if varies[coordinate]:
            unit[coordinate] = _deviation(values[:count], values[tail], values[count - 1 - tail])
        else:
            unit[coordinate] = _typical_departure(values[:count], centre[coordinate]) / UNITS_PER_CHANGE


@lean_inline_helper
def _typical_departure(ordered: Floats, usual: float) -> float:
    """For a column that nearly always has one value, such as a flag: the median step on its busier side."""
    below, above = 0, len(ordered)
    while ordered[below] < usual:
        below += 1
    while ordered[above - 1] > usual:
        above -= 1
    if below > len(ordered) - above:
        return float(usual - ordered[below // 2])
    return float(ordered[(above + len(ordered) - 1) // 2] - usual)


@lean_inline_helper
def _deviation(values: Floats, least: float, most: float) -> float:
    """Worked out in shares of the range, so that no square overflows."""
    total = squares = 0.0
    per_range = 1.0 / max(most - least, 1e-300)
    for place in range(len(values)):
        share = (min(max(values[place], least), most) - least) * per_range
        total += share
        squares += share * share
    return math.sqrt(max(squares / len(values) - (total / len(values)) ** 2, 0.0)) / per_range


@lean_kernel
def _standardise(values: Floats, centre: Floats, unit: Floats, knee: float, result: Singles) -> bool:
    """Returns whether any value is missing. Any departure from a constant goes to the knee."""
    has_gaps = False
    for coordinate in range(len(values)):
        given, scaled, middle = values[coordinate], result[coordinate], centre[coordinate]
        per_unit, is_plain = 1.0 / unit[coordinate], True
        for row in range(len(given)):
            units = (given[row] - middle) * per_unit
            scaled[row] = units
            is_plain &= abs(units) <= knee
        for row in range(0 if is_plain else len(given)):
            if not abs(scaled[row]) <= knee:
                scaled[row] = _beyond_knee(given[row], middle, unit[coordinate], knee)
                has_gaps |= scaled[row] != scaled[row]
    return has_gaps


@lean_inline_helper
def _beyond_knee(value: float, centre: float, unit: float, knee: float) -> float:
    gap = value - centre
    if centre != centre or gap == 0.0:
        return 0.0
    if gap != gap:
        return math.nan
    excess = math.log(abs(gap)) - math.log(knee * unit) if unit > 0.0 else 0.0
    return math.copysign(knee + 2.0 * math.log1p(max(excess, 0.0)) + min(excess, knee), gap)


@kernel
def _fill_gaps(points: Singles, sample: Singles) -> None:
    donors = sample[:, :: sample.shape[1] // _DONORS | 1].copy()
    distances = np.empty(donors.shape[1])
    for row in range(points.shape[1]):
        for coordinate in range(len(points)):
            if points[coordinate, row] != points[coordinate, row]:
                _fill_row(points, row, donors, distances)
                break


@lean_helper
def _fill_row(points: Singles, row: int, donors: Singles, distances: Floats) -> None:
    """From the nearest donor. Where that lacks the cell too, it becomes the centre."""
    distances[:] = 0.0
    for coordinate in range(len(points)):
        own, others = points[coordinate, row], donors[coordinate]
        for_a_gap = 2.0 if own == own else _KNEE**2
        for donor in range(len(distances)):
            squared = (own - others[donor]) ** 2 if own == own else 0.0
            distances[donor] += squared if others[donor] == others[donor] else for_a_gap
    nearest = 0
    for donor in range(len(distances)):
        if distances[donor] < distances[nearest]:
            nearest = donor
    for coordinate in range(len(points)):
        if points[coordinate, row] != points[coordinate, row]:
            given = donors[coordinate, nearest]
            points[coordinate, row] = given if given == given else 0.0
