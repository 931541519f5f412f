"""The best division of a signal into level stretches, and the best single step or ramp."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.compiled import inline, kernel

SHORTEST = 20
"""The fewest rows between two changes."""
PENALTY = 20.0
"""What a step must gain, in long-run variances, to be a candidate."""
_MOST_BLOCKS, _GRID = 768, 24


class Ramp(NamedTuple):
    """A move from one level to another. It is a step if `end` equals `start`."""

    start: int
    end: int
    before: float
    after: float
    gain: float
    """The squared error that it explains."""

    @property
    def middle(self) -> int:
        return (self.start + self.end) // 2


def partition(values: Floats, noise: float) -> tuple[list[int], float]:
    """The cuts, at edges of blocks, and the squared error of the blocks' means plus the penalties."""
    edges = np.linspace(0, len(values), min(_MOST_BLOCKS, len(values) // SHORTEST) + 1).astype(np.int64)
    sums = np.concatenate(([0.0], np.cumsum(np.add.reduceat(values, edges[:-1]))))
    previous, costs = np.zeros(len(edges), np.int64), np.zeros(len(edges))
    _optimal_partition(sums, edges, PENALTY * noise, previous, costs)
    cuts, block = [], previous[-1]
    while block:
        cuts.append(int(edges[block]))
        block = previous[block]
    return cuts[::-1], float(costs[-1] + np.sum(np.diff(sums) ** 2 / np.diff(edges)))


@kernel
def _optimal_partition(sums: Floats, edges: Ints, penalty: float, previous: Ints, costs: Floats) -> None:
    """Jackson et al. (2005): the best partition up to a block is a best shorter one and a last stretch."""
    for end in range(1, len(edges)):
        costs[end] = np.inf
        for start in range(end):
            cost = costs[start] + penalty - (sums[end] - sums[start]) ** 2 / (edges[end] - edges[start])
            if cost < costs[end]:
                costs[end], previous[end] = cost, start


def best_step(values: Floats, low: int, high: int) -> Ramp:
    margin = min(SHORTEST, (high - low) // 2)
    return _ramp(values, low, high, lambda tails: _search_steps(tails, margin))


def best_ramp(values: Floats, low: int, high: int) -> Ramp:
    return _ramp(values, low, high, _search_ramps)


def _ramp(values: Floats, low: int, high: int, search: Callable[[Floats], tuple[int, int]]) -> Ramp:
    mean, tails = _tail_sums(values[low:high])
    start, end = search(tails)
    gain, rise, share = _least_squares(tails, start, end)
    return Ramp(low + start, low + end, mean - rise * share, mean + rise * (1 - share), gain)


@kernel
def _tail_sums(values: Floats) -> tuple[float, Floats]:
    """The mean, and the running sum of each row's tail: the deviations from that row on."""
    total = 0.0
    for value in values:
        total += value
    mean, tail, tails = total / len(values), 0.0, np.zeros(len(values) + 2)
    for row in range(len(values)):
        tail -= values[row] - mean
        tails[row + 2] = tails[row + 1] + tail
    return mean, tails


@inline
def _least_squares(tails: Floats, start: int, end: int) -> tuple[float, float, float]:
    """A ramp's gain, its rise, and its mean height. It is the mean of the steps at each of its rows."""
    length, steps = len(tails) - 2, end - start + 1.0
    covariance = (tails[end + 1] - tails[start]) / steps
    total = length - end + (steps - 1) / 2
    spread = length - end + (steps - 1) * (2 * steps - 1) / (6 * steps) - total**2 / length
    return covariance**2 / spread, covariance / spread, total / length


@kernel
def _search_steps(tails: Floats, margin: int) -> tuple[int, int]:
    best, most = margin, -1.0
    for start in range(margin, len(tails) - 1 - margin):
        gain = _least_squares(tails, start, start)[0]
        if gain > most:
            best, most = start, gain
    return best, best


@kernel
def _search_ramps(tails: Floats) -> tuple[int, int]:
    """A grid of starts and ends, and then finer grids around the best."""
    length = len(tails) - 2
    best, reach = (length // 2, length // 2), length / 2
    for _ in range(3):
        centre, most = best, -1.0
        for across in range(_GRID):
            end = _grid_point(centre[1], reach, across, length)
            for along in range(_GRID):
                start = _grid_point(centre[0], reach, along, length)
                gain = _least_squares(tails, start, end)[0] if start <= end else -1.0
                if gain > most:
                    best, most = (start, end), gain
        reach /= 6
    return best


@inline
def _grid_point(centre: int, reach: float, place: int, length: int) -> int:
    return min(max(centre + int(reach * (2 * place / (_GRID - 1) - 1)), 1), length - 1)
