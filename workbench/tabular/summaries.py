"""Running summaries of one column, in memory that does not grow with the rows."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from workbench.arrays import Floats, Ints, padded
from workbench.schema import ColumnType


class Quantiles:
    """Exact up to `capacity` distinct values. Beyond that, neighbours are pooled into equal shares."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.exact = True
        self.values: Floats = np.empty(0)
        self.counts: Floats = np.empty(0)
        self._pending: list[Floats] = []
        self._pending_rows = 0

    def add(self, values: Floats) -> None:
        self._pending.append(values)
        self._pending_rows += len(values)
        if self._pending_rows >= self.capacity:
            self.settle()

    def settle(self) -> None:
        if not self._pending_rows:
            return
        new, new_counts = np.unique(np.concatenate(self._pending), return_counts=True)
        self._pending, self._pending_rows = [], 0
        values, counts = np.concatenate([self.values, new]), np.concatenate([self.counts, new_counts])
        order = np.argsort(values, kind="stable")  # Two sorted runs, which this merges in one pass.
        values, counts = values[order], counts[order]
        starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
        self.values, self.counts = values[starts], np.add.reduceat(counts, starts)
        if len(starts) > self.capacity:
            self._pool()

    def _pool(self) -> None:
        """Keep the values at evenly spaced ranks, each with the rows that are nearest to it."""
        self.exact = False
        ranks, shares = np.cumsum(self.counts), self.capacity // 4
        middles = (np.arange(shares) + 0.5) * ranks[-1] / shares
        self.values, repeats = np.unique(self.values[np.searchsorted(ranks, middles)], return_counts=True)
        self.counts = repeats * (ranks[-1] / shares)

    def median(self) -> float:
        self.settle()
        ranks = np.cumsum(self.counts)
        low, high = (self.values[np.searchsorted(ranks, ranks[-1] / 2, side)] for side in ("left", "right"))
        return float(low / 2 + high / 2)


@dataclass(eq=False)
class NumberSummary:
    quantiles: Quantiles
    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    """The sum of squared distances from the mean."""
    minimum: float = np.inf
    maximum: float = -np.inf

    def add(self, cells: Floats) -> None:
        values = cells[~np.isnan(cells)]
        if not len(values):
            return
        self.minimum, self.maximum = min(self.minimum, values.min()), max(self.maximum, values.max())
        # Chan, Golub and LeVeque's update, which keeps its digits where the mean is large.
        mean, total = values.mean(), self.count + len(values)
        shift = mean - self.mean
        self.squares += np.square(values - mean).sum() + shift**2 * (self.count * len(values) / total)
        self.mean += shift * (len(values) / total)
        self.count = total
        self.quantiles.add(values)


@dataclass(eq=False)
class CategorySummary:
    counts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    def add(self, cells: Floats) -> None:
        counts = np.bincount(cells[~np.isnan(cells)].astype(np.intp), minlength=len(self.counts))
        self.counts = padded(self.counts, len(counts)) + counts


@dataclass(eq=False)
class TextSummary:
    count: int = 0

    def add(self, cells: np.ndarray) -> None:
        self.count += sum(cell is not None for cell in cells)


def new_summary(type: ColumnType, capacity: int) -> NumberSummary | CategorySummary | TextSummary:
    if type == "nominal":
        return CategorySummary()
    return TextSummary() if type == "text" else NumberSummary(Quantiles(capacity))
