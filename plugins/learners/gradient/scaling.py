"""Online standardisation that costs no division per row.

Values are summed as offsets from the current centre, and folded into the moments now and then.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import lean_helper, lean_inline_helper
from workbench.lanes import Lanes, larger, load, smaller, store, where
from workbench.plugins.transforms.moments import LARGEST_USABLE, Moments, merge, new_moments, variance

EAGER_ROWS = 1024
"""Up to this many rows the scale follows every row."""
REFRESH_ROWS = 64


class Scaler(NamedTuple):
    """An entry per column, in whole lanes. One that is not active changes no value."""

    moments: Moments
    inverse_deviation: Floats
    limit: Floats
    """Scaled values are clipped here, since a few near-equal values say little about the spread."""
    pending_count: Floats
    pending_sum: Floats
    pending_squares: Floats


def new_scaler(width: int, active: bool) -> Scaler:
    inverse_deviation = np.full(width, 0.0 if active else 1.0)
    pending = (np.zeros(width) for _ in range(3))
    return Scaler(new_moments(width), inverse_deviation, np.full(width, np.inf), *pending)


@lean_inline_helper
def offsets_of(scaler: Scaler, start: int, values: Lanes) -> Lanes:
    """Distances from the means of the columns from `start` on; NaN for a missing value."""
    return where(abs(values) < LARGEST_USABLE, values - load(scaler.moments.mean, (start,)), np.nan)


@lean_inline_helper
def scaled(scaler: Scaler, start: int, offsets: Lanes) -> Lanes:
    """Offsets in deviations; 0 for a missing value."""
    deviations, limit = offsets * load(scaler.inverse_deviation, (start,)), load(scaler.limit, (start,))
    return where(offsets == offsets, smaller(larger(deviations, 0.0 - limit), limit), 0.0)


@lean_inline_helper
def unscaled(scaler: Scaler, column: int, deviations: float) -> float:
    inverse = scaler.inverse_deviation[column]
    return scaler.moments.mean[column] + (deviations / inverse if inverse > 0.0 else 0.0)


@lean_inline_helper
def note(scaler: Scaler, start: int, offsets: Lanes) -> None:
    at, is_present = (start,), offsets == offsets
    known = where(is_present, offsets, 0.0)
    store(scaler.pending_count, at, load(scaler.pending_count, at) + where(is_present, 1.0, 0.0))
    store(scaler.pending_sum, at, load(scaler.pending_sum, at) + known)
    store(scaler.pending_squares, at, load(scaler.pending_squares, at) + known * known)


@lean_inline_helper
def refresh_is_due(rows: int) -> bool:
    return rows <= EAGER_ROWS or rows % REFRESH_ROWS == 0


@lean_helper
def refresh(scaler: Scaler) -> None:
    moments = scaler.moments
    for column in range(len(scaler.limit)):
        count, total = scaler.pending_count[column], scaler.pending_sum[column]
        if count > 0.0:
            offset = total / count
            squares = max(0.0, scaler.pending_squares[column] - total * offset)
            merge(moments, column, count, moments.mean[column] + offset, squares)
            spread = variance(moments, column)
            scaler.inverse_deviation[column] = 1.0 / math.sqrt(spread) if spread > 0.0 else 0.0
            scaler.limit[column] = 3.0 + math.sqrt(moments.weight[column])
        scaler.pending_count[column] = scaler.pending_sum[column] = scaler.pending_squares[column] = 0.0
