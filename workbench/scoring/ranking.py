"""The area under the ROC curve: of the second class if there are two, else the one-against-rest mean.

Curves use 512 bins of probability, so that their memory is fixed. The final figure is exact while
the run's probabilities number at most EXACT_LIMIT.
"""

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Floats, Ints, appended, padded
from workbench.compiled import inline, kernel
from workbench.scoring.running import Cells, Tally, add_to_tally, read_tally
from workbench.scoring.scorer import Marked
from workbench.state import Stateful

EXACT_LIMIT = 2**20

_BINS = 512
_CELLS = 2 * _BINS
_KEPT_BITS = 45
"""Shifting a float's bits by this leaves its exponent and 7 binary digits: an index into _BIN_OF."""
_LEAST_INDEX = int(np.float64(2.0**-78).view(np.int64)) >> _KEPT_BITS


def _bin_table() -> Cells:
    """Bins for chances up to a half: evenly spaced above 1/16, and by their logarithm below."""
    indices = _LEAST_INDEX + np.arange(77 * 128 + 1, dtype=np.int64)
    chances = (indices << _KEPT_BITS).view(np.float64)
    edges = [2.0 ** np.arange(-77, -14), 2.0 ** np.arange(-14, -4, 1 / 8), np.arange(16, 128) / 256]
    return np.searchsorted(np.concatenate(edges), chances, "right").astype(np.uint32)


_BIN_OF = _bin_table()


class Ranking(Stateful):
    def __init__(self, window: int, fading: float) -> None:
        self.window, self.fading = window, fading
        self.tallies: dict[int, Tally] = {}
        self.count = 0
        self.kept: list[Floats] | None = [np.zeros(0), np.zeros(0), np.zeros((0, 0))]

    def add(self, rows: Marked, votes: Floats) -> Floats:
        """The area at each mark, recent and overall."""
        self._cover(votes.shape[1])
        self._keep(rows, votes)
        areas = np.zeros((2, len(rows.marks), 2))
        cells = np.empty(len(votes), np.uint32)
        for label, tally in self.tallies.items():
            _find_cells(votes, rows.truth, label, _BIN_OF, cells)
            _add_areas(tally, cells, rows.weight, rows.marks, areas)
        with np.errstate(invalid="ignore"):
            return np.asarray(areas[0] / areas[1])

    def exact_area(self) -> float | None:
        if self.kept is None or not self.count:
            return None
        truth, weight, votes = (array[: self.count] for array in self.kept)
        even = (weight == weight[0]).all()
        areas = []
        for label in self.tallies:
            # The bits of floats from 0 to 1 sort as the floats do, and leave room for the class.
            keys = (votes[:, label].view(np.uint64) << np.uint64(1)) | (truth == label)
            if even:
                areas.append(_sorted_area(np.sort(keys), weight))
            else:
                order = np.argsort(keys)
                areas.append(_sorted_area(keys[order], weight[order]))
        defined = [area for area in areas if not np.isnan(area)]
        return sum(defined) / len(defined) if defined else np.nan

    def _cover(self, classes: int) -> None:
        if not self.tallies:
            self.tallies[0] = Tally.new(_CELLS, self.window, self.fading)
        if classes > 2 and 0 not in self.tallies:
            self.tallies = {0: self.tallies[1].mapped(np.arange(_CELLS)[::-1]), **self.tallies}
        for label in range(max(self.tallies) + 1, classes):
            # Earlier rows were not of the new class, and gave it no chance.
            self.tallies[label] = self.tallies[label - 1].mapped(np.zeros(_CELLS, np.int64))
        if classes == 2:
            self.tallies.pop(0, None)

    def _keep(self, rows: Marked, votes: Floats) -> None:
        if self.kept is None or (self.count + len(votes)) * votes.shape[1] > EXACT_LIMIT:
            self.kept = None
            return
        self.kept[2] = padded(self.kept[2], votes.shape[1], axis=1)
        added = zip(self.kept, (rows.truth, rows.weight, votes), strict=True)
        self.kept = [appended(array, self.count, new) for array, new in added]
        self.count += len(votes)


@kernel
def _find_cells(votes: Floats, truth: Floats, label: int, bin_of: Cells, cells: Cells) -> None:
    for row in range(len(cells)):
        chance = votes[row, label]
        bits = int(np.float64(min(chance, 1.0 - chance)).view(np.int64))
        lower = np.int64(bin_of[max((bits >> _KEPT_BITS) - _LEAST_INDEX, 0)])
        cells[row] = 2 * (lower if chance <= 0.5 else _BINS - 1 - lower) + (truth[row] == label)


@kernel
def _add_areas(tally: Tally, cells: Cells, weight: Floats, marks: Ints, areas: Floats) -> None:
    """Add one class's area at each mark to `areas[0]`, and count it in `areas[1]`, if it is defined."""
    totals = np.empty((2, _CELLS))
    for mark in range(len(marks)):
        add_to_tally(tally, cells, weight, marks[mark - 1] if mark else 0, marks[mark])
        read_tally(tally, totals)
        for scope in range(2):
            pairs = (0.0, 0.0, 0.0)
            for level in range(_BINS):
                pairs = _add_tie(pairs, totals[scope, 2 * level], totals[scope, 2 * level + 1])
            if pairs[1] * pairs[2] > 0:
                areas[0, mark, scope] += pairs[0] / (pairs[1] * pairs[2])
                areas[1, mark, scope] += 1


@kernel
def _sorted_area(keys: NDArray[np.uint64], weight: Floats) -> float:
    pairs, negative, positive = (0.0, 0.0, 0.0), 0.0, 0.0
    for row in range(len(keys)):
        is_positive = float(keys[row] & np.uint64(1))
        positive += weight[row] * is_positive
        negative += weight[row] * (1.0 - is_positive)
        if row + 1 == len(keys) or (keys[row] ^ keys[row + 1]) > np.uint64(1):
            pairs, negative, positive = _add_tie(pairs, negative, positive), 0.0, 0.0
    return pairs[0] / (pairs[1] * pairs[2])


@inline
def _add_tie(
    pairs: tuple[float, float, float], negative: float, positive: float
) -> tuple[float, float, float]:
    """(Pairs in the right order, negatives, positives), after the next rows of equal score."""
    ordered, negatives, positives = pairs
    return ordered + positive * (negatives + 0.5 * negative), negatives + negative, positives + positive
