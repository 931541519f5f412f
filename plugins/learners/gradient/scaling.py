"""Online standardisation that costs no division per row.

Values are summed as offsets from the current centre, and folded into the moments now and then.
"""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, aligned
from workbench.compiled import lean_helper, lean_inline_helper
from workbench.lane_memory import load, store
from workbench.lanes import LANES, Lanes, larger, smaller, spread, square_root, where
from workbench.plugins.transforms.moments import LARGEST_USABLE, Moments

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
    weight, mean, squares, inverse_deviation, limit, *pending = aligned((8, width))
    inverse_deviation[:], limit[:] = not active, np.inf
    return Scaler(Moments(weight, mean, squares), inverse_deviation, limit, *pending)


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
    """Fold in what is pending, by the pairwise update of Chan, Golub and LeVeque (1979)."""
    moments = scaler.moments
    for start in range(0, len(scaler.limit), LANES):
        at = (start,)
        count, total = load(scaler.pending_count, at), load(scaler.pending_sum, at)
        weight = load(moments.weight, at) + count
        shift = total / larger(weight, 1.0)
        squares = load(moments.squares, at) + larger(load(scaler.pending_squares, at) - total * shift, 0.0)
        store(moments.weight, at, weight)
        store(moments.mean, at, load(moments.mean, at) + shift)
        store(moments.squares, at, squares)
        is_new, root = count > 0.0, square_root(weight)
        inverse = where(squares > 0.0, root / square_root(squares), 0.0)
        store(scaler.inverse_deviation, at, where(is_new, inverse, load(scaler.inverse_deviation, at)))
        store(scaler.limit, at, where(is_new, 3.0 + root, load(scaler.limit, at)))
        for pending in (scaler.pending_count, scaler.pending_sum, scaler.pending_squares):
            store(pending, at, spread(0.0))
