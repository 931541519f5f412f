"""Building sparse features."""

from collections.abc import Sequence

import numpy as np

from workbench.arrays import Ints
from workbench.batch import Sparse
from workbench.compiled import kernel


def ones_at(columns: Ints) -> Sparse:
    """A 1 in each of the columns that a row lists; a negative entry is none."""
    present = columns >= 0
    starts = np.concatenate(([0], np.cumsum(present.sum(axis=1))))
    return Sparse.of(starts, columns[present], np.ones(starts[-1]))


def editable(sparse: Sparse) -> Sparse:
    """The same rows with no entries but their own, and a copy of their values."""
    starts, columns, values = sparse
    entries = slice(starts[0], starts[-1])
    return Sparse(starts - starts[0], columns[entries], values[entries].copy())


def summed(parts: Sequence[Sparse]) -> Sparse:
    """The parts added up, with each column at most once in a row."""
    stacked = Sparse.join(parts) if len(parts) > 1 else parts[0]
    return Sparse(*_sum_stacked(stacked, len(parts)))


@kernel
def scale_to_unit_length(sparse: Sparse) -> None:
    for row in range(len(sparse.starts) - 1):
        squares = 0.0
        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            squares += sparse.values[entry] ** 2
        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            sparse.values[entry] /= np.sqrt(squares)


@kernel
def _sum_stacked(stacked: Sparse, parts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, most = (len(stacked.starts) - 1) // parts, stacked.starts[-1] - stacked.starts[0]
    starts, columns, values = np.zeros(rows + 1, np.int64), np.empty(most, np.int32), np.empty(most)
    # A hash table from column to entry. Entries of earlier rows count as empty, so it is never cleared.
    entry_of = np.full(2, -1, np.int64)
    count = 0
    for row in range(rows):
        length = 0
        for piece in range(row, rows * parts, rows):
            length += stacked.starts[piece + 1] - stacked.starts[piece]
        while len(entry_of) < 4 * length:
            entry_of = np.full(2 * len(entry_of), -1, np.int64)
        mask, first = len(entry_of) - 1, count
        for piece in range(row, rows * parts, rows):
            for entry in range(stacked.starts[piece], stacked.starts[piece + 1]):
                column = stacked.columns[entry]
                slot = (column * 0x9E3779B1 >> 16) & mask
                while entry_of[slot] >= first and columns[entry_of[slot]] != column:
                    slot = (slot + 1) & mask
                if entry_of[slot] < first:
                    entry_of[slot], columns[count], values[count] = count, column, 0.0
                    count += 1
                values[entry_of[slot]] += stacked.values[entry]
        starts[row + 1] = count
    return starts, columns[:count], values[:count]
