"""Raw columns as points, for learners that measure distances or cut space.

A number stays in its own unit, and comes with the centre and unit that held when its row arrived. So
stored points never go stale: compare them with today's units. A category becomes a corner in a few
coordinates of its own, whose unit is 1.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Flags, Floats, Ints
from workbench.batch import LEARN, Batch
from workbench.compiled import lean_inline_helper, lean_kernel, summing
from workbench.plugins.robust_scales import (
    FENCE,
    LARGEST,
    Scales,
    is_outlier,
    is_usable,
    learn_row,
    new_scales,
)
from workbench.randomness import scramble
from workbench.schema import Schema
from workbench.state import Expect, Stateful

CATEGORY_WIDTH = 4
"""So many categories get an axis each. Later ones get a fixed, random direction."""
_CORNER = math.sqrt(2.0)
"""Two categories are then as far apart as numbers that differ by two units."""


class Placed(NamedTuple):
    """Each has a row for each of the batch's, and a column for each coordinate."""

    points: Floats
    """A missing number is at the centre, and a missing category at 0. Wild values are as they came."""
    centres: Floats
    inverse_units: Floats
    """0 while a column is constant. For the row that first departs from it, that step is a large one."""

    def standardised(self) -> Floats:
        """In units from the centre, and at most `FENCE` of them."""
        with np.errstate(over="ignore"):
            return np.clip((self.points - self.centres) * self.inverse_units, -FENCE, FENCE)

    def winsorised(self) -> Floats:
        """The points, with wild values moved to the fence."""
        with np.errstate(divide="ignore", over="ignore"):
            reach = FENCE / self.inverse_units
        return np.clip(self.points, self.centres - reach, self.centres + reach)


def coordinate_features(schema: Schema) -> Ints:
    """For each coordinate, the feature that it comes from."""
    nominal = np.repeat(np.flatnonzero(schema.is_nominal), CATEGORY_WIDTH)
    return np.concatenate([np.flatnonzero(~schema.is_nominal), nominal])


def points_with_gaps(batch: Batch) -> Floats:
    """The same points for a learner that keeps its own units. Whatever is missing or infinite is NaN."""
    points, is_nominal = np.where(np.abs(batch.x) < LARGEST, batch.x, np.nan), batch.schema.is_nominal
    if not is_nominal.any():
        return points
    codes = np.ascontiguousarray(points[:, is_nominal])
    corners = Placed(*np.zeros((3, len(batch), CATEGORY_WIDTH * codes.shape[1])))
    _place_categories(codes, 0, corners)
    corners.points[np.repeat(np.isnan(codes), CATEGORY_WIDTH, axis=1)] = np.nan
    return np.ascontiguousarray(np.hstack([points[:, ~is_nominal], corners.points]))


class Coordinates(Stateful):
    """The numbers come first, in the schema's order, and then the categories. The width never changes."""

    def __init__(self, schema: Schema) -> None:
        self.numeric, self.nominal = np.flatnonzero(~schema.is_nominal), np.flatnonzero(schema.is_nominal)
        self.scales = new_scales(len(self.numeric))

    @property
    def width(self) -> int:
        return len(self.numeric) + CATEGORY_WIDTH * len(self.nominal)

    @property
    def features(self) -> Ints:
        """For each coordinate, the feature that it comes from."""
        return np.concatenate([self.numeric, np.repeat(self.nominal, CATEGORY_WIDTH)])

    def check_state(self, expect: Expect) -> None:
        features = len(self.numeric) + len(self.nominal)
        for places in (self.numeric, self.nominal):
            expect.array(places, np.int64, None, within=(0, features))
        expect.like(self.scales, new_scales(len(self.numeric)))
        expect.within(self.scales.exact_rows, 1, np.inf)

    def check_fit(self, expect: Expect, schema: Schema) -> None:
        """For its owner's `check_state`."""
        expect.that(len(self.numeric) + len(self.nominal) == len(schema.features))

    def place(self, batch: Batch) -> Placed:
        """Each row as the rows before it see it. Those flagged LEARN then move the centres and units."""
        placed = Placed(*np.zeros((3, len(batch), self.width)))
        numbers = batch.x.take(self.numeric, axis=1) if len(self.nominal) else batch.x
        _place_numbers(self.scales, np.ascontiguousarray(numbers), batch.flags, placed)
        if len(self.nominal):
            _place_categories(batch.x.take(self.nominal, axis=1), len(self.numeric), placed)
        return placed


@summing
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for axis in range(len(left)):
        total += left[axis] * right[axis]
    return total


@summing
def squared_distance(points: Floats, row: int, others: Floats, other: int) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        total += (points[row, axis] - others[other, axis]) ** 2
    return total


@lean_kernel
def _place_numbers(scales: Scales, numbers: Floats, flags: Flags, placed: Placed) -> None:
    for row in range(len(numbers)):
        has_outlier = False
        for column in range(numbers.shape[1]):
            value, centre = numbers[row, column], scales.centre[column]
            inverse_unit = scales.inverse_unit[column]
            has_outlier |= is_outlier(scales, column, value)
            if not is_usable(value):
                value = centre
            elif scales.count[column] == 0.0:
                centre = value
            elif inverse_unit == 0.0 and abs(value - centre) > 1.0 / LARGEST:
                inverse_unit = min(math.sqrt(scales.count[column]), FENCE) / abs(value - centre)
            placed.points[row, column], placed.centres[row, column] = value, centre
            placed.inverse_units[row, column] = inverse_unit
        if flags[row] & LEARN:
            learn_row(scales, numbers[row], has_outlier)


@lean_kernel
def _place_categories(codes: Floats, first: int, placed: Placed) -> None:
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            start = first + CATEGORY_WIDTH * column
            placed.inverse_units[row, start : start + CATEGORY_WIDTH] = 1.0
            if codes[row, column] >= 0.0:
                _fill_corner(int(codes[row, column]), placed.points[row, start : start + CATEGORY_WIDTH])


@lean_inline_helper
def _fill_corner(code: int, corner: Floats) -> None:
    if code < CATEGORY_WIDTH:
        corner[code] = _CORNER
        return
    squares = 0.0
    for axis in range(CATEGORY_WIDTH):
        corner[axis] = float(scramble(np.uint64(CATEGORY_WIDTH * code + axis)) >> np.uint64(11)) - 2.0**52
        squares += corner[axis] ** 2
    for axis in range(CATEGORY_WIDTH):
        corner[axis] *= _CORNER / math.sqrt(squares)
