"""ADWIN's window, for use inside other kernels (Bifet and Gavaldà, 2007).

A window is one row of a 2-D array, and a row of zeros is an empty one. It keeps its values in
buckets, oldest first: at most five each of 1, 2, 4, … values. New values are only appended. Every
32 values they are merged in one pass, and old buckets are dropped while their mean differs from
that of the newer ones. Beyond about five million values the oldest are forgotten.
"""

import math

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import lean_helper, lean_inline, lean_inline_helper
from workbench.state import Expect

_CLOCK = 32
_PER_LEVEL = 5
_LEVELS = 20
_LEAST_SIDE = 7
_SIDE_DISCOUNT = 4

# A row: these five numbers, the number of buckets at each level, and a (sum, squares) pair per bucket.
_WIDTH, _TOTAL, _SQUARES, _SETTLED, _FRESH, _COUNTS = range(6)
_BUCKETS = _COUNTS + _LEVELS
WINDOW_NUMBERS = _BUCKETS + 2 * (_LEVELS * _PER_LEVEL + _CLOCK)


def new_windows(count: int) -> Floats:
    return np.zeros((count, WINDOW_NUMBERS))


def check_windows(expect: Expect, windows: Floats, count: int) -> None:
    """For so many windows that were read from a file."""
    expect.array(windows, np.float64, count, WINDOW_NUMBERS)
    buckets, fresh = windows[:, _COUNTS:_BUCKETS], windows[:, _FRESH]
    expect.that(np.isin(buckets, range(_PER_LEVEL + 1)).all() and np.isin(fresh, range(_CLOCK)).all())
    expect.that(np.array_equal(windows[:, _SETTLED], buckets.sum(axis=1)))
    expect.that(np.array_equal(windows[:, _WIDTH], buckets @ 2.0 ** np.arange(_LEVELS) + fresh))


@lean_inline
def add_error(windows: Floats, index: int, error: float, delta: float) -> bool:
    """Returns whether the window was cut and left with a higher mean."""
    return add_value(windows, index, error, delta) > 0.0


@lean_inline
def window_width(windows: Floats, index: int) -> float:
    return windows[index, _WIDTH]


@lean_inline
def window_mean(windows: Floats, index: int) -> float:
    """0 for an empty window."""
    return windows[index, _TOTAL] / max(windows[index, _WIDTH], 1.0)


@lean_inline
def window_variance(windows: Floats, index: int) -> float:
    """The mean squared deviation of the window's values."""
    mean = window_mean(windows, index)
    return max(0.0, windows[index, _SQUARES] / max(windows[index, _WIDTH], 1.0) - mean * mean)


@lean_inline
def clear_window(windows: Floats, index: int) -> None:
    for cell in range(_BUCKETS):
        windows[index, cell] = 0.0


@lean_inline
def strongest_split(windows: Floats, index: int, delta: float, at_least: float) -> float:
    """The largest gap between an older and a newer part's means, as a multiple of what chance allows.

    Splits that cannot reach `at_least` are skipped, which spares nearly every root and division.
    """
    window = windows[index]
    width, mean, variance = window[_WIDTH], window_mean(windows, index), window_variance(windows, index)
    if width < 2 * _LEAST_SIDE:
        return 0.0
    confidence = math.log(2.0 * math.log(width) / delta)
    floor = at_least * at_least * 2.0 * variance * confidence / width
    strongest, older, older_total, cell = 0.0, 0.0, 0.0, np.uint64(_BUCKETS)
    for level in range(_LEVELS - 1, -1, -1):
        for _ in range(int(window[_COUNTS + level])):
            older += 1 << level
            older_total += window[cell]
            cell += np.uint64(2)
            newer, excess = width - older, older_total - mean * older
            if excess * excess > floor * older * newer and min(older, newer) >= _LEAST_SIDE:
                scarcity = 1.0 / (older - _SIDE_DISCOUNT) + 1.0 / (newer - _SIDE_DISCOUNT)
                bound = math.sqrt(2.0 * scarcity * variance * confidence) + 2.0 / 3.0 * confidence * scarcity
                strongest = max(strongest, abs(excess) * width / (older * newer) / bound)
    return strongest


@lean_inline
def add_value(windows: Floats, index: int, value: float, delta: float) -> float:
    """Returns 0 if the window was not cut, 1 if a cut has left a higher mean, or else -1."""
    fresh = windows[index, _FRESH]
    cell = _BUCKETS + 2 * int(windows[index, _SETTLED] + fresh)
    windows[index, np.uint64(cell)] = value
    windows[index, np.uint64(cell + 1)] = value * value
    windows[index, _WIDTH] += 1.0
    windows[index, _TOTAL] += value
    windows[index, _SQUARES] += value * value
    windows[index, _FRESH] = fresh + 1.0
    return _review(windows, index, delta) if fresh == _CLOCK - 1 else 0.0


@lean_helper
def _review(windows: Floats, index: int, delta: float) -> float:
    """Merge the fresh values, and cut."""
    window = windows[index]
    _merge(window)
    mean, was_cut = window_mean(windows, index), False
    while window[_COUNTS + _LEVELS - 1] > _PER_LEVEL:
        _drop_oldest(window)
    while strongest_split(windows, index, delta, 1.0) > 1.0:
        _drop_oldest(window)
        was_cut = True
    if not was_cut:
        return 0.0
    return 1.0 if window_mean(windows, index) > mean else -1.0


@lean_inline_helper
def _merge(window: Floats) -> None:
    """From the smallest buckets up, join the oldest pairs of each level that holds too many."""
    used = int(window[_SETTLED]) + _CLOCK
    window[_COUNTS] += _CLOCK
    newer = 0
    for level in range(_LEVELS - 1):
        count = int(window[_COUNTS + level])
        if count <= _PER_LEVEL:
            break
        pairs = (count - _PER_LEVEL + 1) >> 1
        newer += count - 2 * pairs
        # Unsigned indices skip the negative-index check.
        target = source = np.uint64(_BUCKETS + 2 * (used - newer - 2 * pairs))
        one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
        for _ in range(pairs):
            window[target] = window[source] + window[source + two]
            window[target + one] = window[source + one] + window[source + three]
            target, source = target + two, source + four
        for _ in range(newer):
            window[target], window[target + one] = window[source], window[source + one]
            target, source = target + two, source + two
        used -= pairs
        window[_COUNTS + level] -= 2 * pairs
        window[_COUNTS + level + 1] += pairs
    window[_SETTLED], window[_FRESH] = used, 0.0


@lean_helper
def _drop_oldest(window: Floats) -> None:
    level = _LEVELS - 1
    while window[_COUNTS + level] == 0.0:
        level -= 1
    window[_COUNTS + level] -= 1.0
    window[_SETTLED] -= 1.0
    window[_WIDTH] -= 1 << level
    # Summing afresh, rather than subtracting, leaves no trace of a huge value.
    window[_TOTAL] = window[_SQUARES] = 0.0
    for cell in range(_BUCKETS, _BUCKETS + 2 * int(window[_SETTLED]), 2):
        window[cell], window[cell + 1] = window[cell + 2], window[cell + 3]
        window[_TOTAL] += window[cell]
        window[_SQUARES] += window[cell + 1]
