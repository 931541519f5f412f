"""Online standardisation that costs no division per row.

Values are summed as offsets from the current centre, and folded into the moments now and then.
"""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import lean_helper, lean_inline_helper
from workbench.plugins.transforms.moments import Moments, is_usable, merge, new_moments, variance

EAGER_ROWS = 1024
"""Up to this many rows the scale follows every row."""
REFRESH_ROWS = 64


class Scaler(NamedTuple):
    """An entry per column. Until it is first refreshed, it changes no value."""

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
def scaled(scaler: Scaler, column: int, value: float) -> float:
    """Deviations from the mean; 0 for a missing value."""
    deviations = (value - scaler.moments.mean[column]) * scaler.inverse_deviation[column]
    clipped = min(max(deviations, -scaler.limit[column]), scaler.limit[column])
    return clipped if is_usable(value) else 0.0


@lean_inline_helper
def unscaled(scaler: Scaler, column: int, deviations: float) -> float:
    inverse = scaler.inverse_deviation[column]
    return scaler.moments.mean[column] + (deviations / inverse if inverse > 0.0 else 0.0)


@lean_inline_helper
def note(scaler: Scaler, column: int, value: float) -> None:
    offset = value - scaler.moments.mean[column]
    offset = offset if is_usable(value) else 0.0
    scaler.pending_count[column] += is_usable(value)
    scaler.pending_sum[column] += offset
    scaler.pending_squares[column] += offset * offset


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
