"""Finding the nearest remembered rows, and counting their votes."""

import math
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.compiled import lean_helper, lean_inline_helper
from workbench.plugins.learners.neighbours.memory import LANES, Memory, Metric, Singles

BLOCK = 32
NEAR = 1e-6
"""Keeps the vote of an identical row finite."""


class Nearest(NamedTuple):
    """The best candidates so far, nearest first. Unfilled entries are infinitely far."""

    places: Ints
    distances: Singles
    """Squared."""


def new_nearest(count: int) -> Nearest:
    return Nearest(np.zeros(count, np.int64), np.full(count, np.inf, np.float32))


@lean_helper
def measure(
    metric: Metric, memory: Memory, start: int, stop: int, point: Singles, distances: Singles
) -> None:
    """Squared distances from a point to the rows in a range of places."""
    points, cap = memory.points, metric.cap
    for place in range(np.uint64(start), np.uint64(stop)):
        distances[place] = 0.0
    for first in range(0, len(cap), LANES):
        at = point[first], point[first + 1], point[first + 2], point[first + 3]
        caps = cap[first], cap[first + 1], cap[first + 2], cap[first + 3]
        for place in range(np.uint64(start), np.uint64(stop)):
            distances[place] += (
                _gap(points[first, place], at[0], caps[0]) + _gap(points[first + 1, place], at[1], caps[1])
            ) + (
                _gap(points[first + 2, place], at[2], caps[2])
                + _gap(points[first + 3, place], at[3], caps[3])
            )


@lean_inline_helper
def _gap(one: float, other: float, cap: float) -> float:
    square = (one - other) * (one - other)
    return square if square < cap else cap


@lean_inline_helper
def point_at(memory: Memory, place: int, point: Singles) -> None:
    for feature in range(len(point)):
        point[feature] = memory.points[feature, place]


@lean_inline_helper
def forget_nearest(nearest: Nearest) -> None:
    for rank in range(len(nearest.places)):
        nearest.distances[rank] = np.inf


@lean_helper
def scan(distances: Singles, start: int, stop: int, nearest: Nearest) -> None:
    """Offer a range of places to `nearest`, the newest first, so that it wins a tie."""
    last = len(nearest.places) - 1
    bound = nearest.distances[last]
    for end in range(stop, start, -BLOCK):
        if end - BLOCK >= start and not _any_below(distances, end - BLOCK, bound):
            continue
        for place in range(end - 1, max(start, end - BLOCK) - 1, -1):
            distance = distances[np.uint64(place)]
            if distance < bound:
                rank = last
                while rank > 0 and nearest.distances[rank - 1] > distance:
                    nearest.distances[rank] = nearest.distances[rank - 1]
                    nearest.places[rank] = nearest.places[rank - 1]
                    rank -= 1
                nearest.distances[rank], nearest.places[rank] = distance, place
                bound = nearest.distances[last]


@lean_inline_helper
def _any_below(distances: Singles, start: int, bound: float) -> bool:
    found = False
    for offset in range(BLOCK):
        found |= distances[np.uint64(start + offset)] < bound
    return found


@lean_helper
def find(
    metric: Metric,
    memory: Memory,
    start: int,
    stop: int,
    point: Singles,
    distances: Singles,
    nearest: Nearest,
) -> None:
    measure(metric, memory, start, stop, point, distances)
    forget_nearest(nearest)
    scan(distances, start, stop, nearest)


@lean_inline_helper
def found(nearest: Nearest) -> int:
    count = len(nearest.places)
    while count and nearest.distances[count - 1] == np.inf:
        count -= 1
    return count


@lean_inline_helper
def say(memory: Memory, nearest: Nearest, rank: int, by_distance: bool) -> float:
    """The weight of a neighbour's vote."""
    weight = memory.weights[nearest.places[rank]]
    return weight / (math.sqrt(nearest.distances[rank]) + NEAR) if by_distance else weight


@lean_inline_helper
def add_votes(
    memory: Memory, nearest: Nearest, count: int, by_distance: bool, votes: Floats, row: int
) -> None:
    for rank in range(count):
        votes[row, int(memory.labels[nearest.places[rank]])] += say(memory, nearest, rank, by_distance)
