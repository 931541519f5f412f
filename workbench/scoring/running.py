"""Running totals, each kept twice: over recent rows, and over all."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Floats, Ints, padded
from workbench.compiled import lean_inline_helper, lean_kernel

RECENT, OVERALL = 0, 1
Cells = NDArray[np.uint32]

_LARGEST_GAIN = 1e100


class Tally(NamedTuple):
    """The weight of rows in each of a set of cells."""

    fading: float
    """0 for a sliding window."""
    entered: Floats
    other: Floats
    """What has left the window; or, with fading, the faded weights times the gain."""
    ring_cells: Cells
    ring_weights: Floats
    cursor: Ints
    gain: Floats
    """New rows are scaled up by this, which fades the old ones without touching them."""

    @staticmethod
    def new(cells: int, window: int, fading: float) -> Tally:
        ring = 1 if fading else window
        totals = np.zeros(cells), np.zeros(cells)
        rings = np.zeros(ring, np.uint32), np.zeros(ring)
        return Tally(fading, *totals, *rings, np.zeros(1, np.int64), np.ones(1))

    def widened(self, cells: int) -> Tally:
        return self._replace(entered=padded(self.entered, cells), other=padded(self.other, cells))

    def mapped(self, destination: Ints) -> Tally:
        """A copy, as if each row had gone to the cell `destination[its cell]`."""
        cells = len(self.entered)
        return Tally(
            self.fading,
            np.bincount(destination, self.entered, cells).astype(np.float64),
            np.bincount(destination, self.other, cells).astype(np.float64),
            destination[self.ring_cells].astype(np.uint32),
            self.ring_weights.copy(),
            self.cursor.copy(),
            self.gain.copy(),
        )


@lean_inline_helper
def room_in(tally: Tally, cursor: int) -> int:
    """How many rows may be added before the ring starts again."""
    return 2**62 if tally.fading else len(tally.ring_cells) - cursor


@lean_inline_helper
def moved_on(tally: Tally, cursor: int, rows: int) -> int:
    return 0 if tally.fading or cursor + rows == len(tally.ring_cells) else cursor + rows


@lean_inline_helper
def add_to_tally(tally: Tally, cursor: int, cell: int, weight: float, fades: bool) -> None:
    """Add a row. Given as a constant, `fades` leaves a loop with no test."""
    tally.entered[np.uint32(cell)] += weight
    if fades:
        if tally.gain[0] > _LARGEST_GAIN:
            for each in range(len(tally.other)):
                tally.other[each] /= tally.gain[0]
            tally.gain[0] = 1.0
        tally.gain[0] /= tally.fading
        tally.other[np.uint32(cell)] += weight * tally.gain[0]
    else:
        slot = np.uint64(cursor)
        tally.other[tally.ring_cells[slot]] += tally.ring_weights[slot]
        tally.ring_cells[slot], tally.ring_weights[slot] = cell, weight


@lean_inline_helper
def recent_of(tally: Tally, entered: float, other: float) -> float:
    return other / tally.gain[0] if tally.fading else entered - other


class Sums(NamedTuple):
    """The sums of a few numbers per row.

    A window's sum is the tail of the ring's last lap plus the head of this one. Nothing is ever
    subtracted, so one huge error leaves no trace once it is out of the window.
    """

    fading: float
    totals: Floats
    ring: Floats
    """A row per term: before the cursor this lap's values, from it on the last lap's tail sums."""
    cursor: Ints

    @staticmethod
    def new(terms: int, window: int, fading: float) -> Sums:
        ring = np.zeros((terms, 1 if fading else window))
        return Sums(fading, np.zeros((2, terms)), ring, np.zeros(1, np.int64))


@lean_kernel
def add_to_sums(sums: Sums, terms: Floats, weight: Floats, marks: Ints, points: Floats, first: int) -> None:
    """Add `terms`, a row per term. The sums at each mark go in `points`, from column `first` on."""
    cursor = sums.cursor[0]
    for term in range(len(terms)):
        ring, values = sums.ring[term], terms[term]
        recent, overall = sums.totals[RECENT, term], sums.totals[OVERALL, term]
        cursor, start = sums.cursor[0], 0
        for mark in range(len(marks)):
            for row in range(start, marks[mark]):
                value = values[np.uint32(row)] * weight[np.uint32(row)]
                overall += value
                if sums.fading:
                    recent = recent * sums.fading + value
                    continue
                recent += value
                ring[np.uint32(cursor)] = value
                cursor += 1
                if cursor == len(ring):
                    tail = 0.0
                    for slot in range(len(ring) - 1, -1, -1):
                        tail += ring[np.uint32(slot)]
                        ring[np.uint32(slot)] = tail
                    cursor, recent = 0, 0.0
            start = marks[mark]
            points[mark, RECENT, first + term] = recent + ring[cursor]
            points[mark, OVERALL, first + term] = overall
        sums.totals[RECENT, term], sums.totals[OVERALL, term] = recent, overall
    sums.cursor[0] = cursor
