"""Lines along which a set of points may turn out to be two."""

import math

import numpy as np

from workbench.arrays import Bools, Floats
from workbench.compiled import kernel, lean_helper
from workbench.plugins.learners.coordinates import dot
from workbench.randomness import Random, below, uniform

_POWER_ROUNDS = _PURSUIT_ROUNDS = 4
FIRST_PURSUED, _MOST_PURSUED = 3, 3
_FAR = 1.2
"""In deviations."""


@kernel
def moments(points: Floats, is_counted: Bools) -> tuple[Floats, Floats]:
    """The means and the variances of the points that count."""
    means, variances, count = np.zeros(points.shape[1]), np.zeros(points.shape[1]), 0
    for row in range(len(points)):
        if is_counted[row]:
            count += 1
            for axis in range(len(means)):
                means[axis] += points[row, axis]
                variances[axis] += points[row, axis] ** 2
    for axis in range(len(means)):
        means[axis] /= max(count, 1)
        variances[axis] = max(0.0, variances[axis] / max(count, 1) - means[axis] ** 2)
    return means, variances


@kernel
def project(points: Floats, direction: Floats, blur: Floats, random: Random) -> Floats:
    """Places along a direction, with noise that fills the gaps which whole numbers and categories leave."""
    variance, largest, places = 0.0, 0.0, np.empty(len(points))
    for axis in range(len(direction)):
        variance += blur[axis] * direction[axis] ** 2
        largest = max(largest, blur[axis] * direction[axis] ** 2)
    variance = min(variance, 2 * largest)  # Enough for the widest gap. A category steps along two axes.
    for row in range(len(points)):
        places[row] = dot(points[row], direction)
    add_noise(places, variance, random)
    return places


@lean_helper
def add_noise(places: Floats, variance: float, random: Random) -> None:
    if variance > 0.0:
        size = 2.0 * math.sqrt(variance)
        for row in range(len(places)):
            places[row] += size * (uniform(random) + uniform(random) + uniform(random) - 1.5)


@lean_helper
def first_of_latest(points: Floats) -> int:
    return 2 * len(points) // 3


@kernel
def likely_directions(points: Floats, is_inlier: Bools, blur: Floats, random: Random) -> Floats:
    """Two principal components, the way to the outliers, and in many dimensions some that are pursued."""
    width, everything = len(blur), np.ones(len(points), np.bool_)
    means, variances = moments(points, everything)
    inlier_means, _ = moments(points, is_inlier)
    for axis in range(width):
        variances[axis] += blur[axis] + 1e-12
    components, _ = principal_components(points, everything, means, variances, random)
    directions = np.empty((FIRST_PURSUED + min(width // 5, _MOST_PURSUED), width))
    for axis in range(width):
        for line in range(2):
            directions[line, axis] = components[line, axis] / math.sqrt(variances[axis])
        directions[2, axis] = (means[axis] - inlier_means[axis]) / variances[axis]
    for line in range(FIRST_PURSUED, len(directions)):
        _pursue(points[: first_of_latest(points)], means, variances, directions[line], random)
    return directions


@kernel
def _pursue(points: Floats, means: Floats, variances: Floats, direction: Floats, random: Random) -> None:
    """Point to a random row, and then again and again to the rows that lie furthest that way.

    That finds one cluster among many. Since it fits chance too, it must be tested on other rows.
    """
    is_far, silence = np.zeros(len(points), np.bool_), np.zeros(len(means))
    is_far[below(random, len(points))] = True
    for _ in range(_PURSUIT_ROUNDS):
        target, _ = moments(points, is_far)
        centre = variance = 0.0
        for axis in range(len(means)):
            direction[axis] = (target[axis] - means[axis]) / variances[axis]
            centre += direction[axis] * means[axis]
        places = project(points, direction, silence, random)
        for place in places:
            variance += (place - centre) ** 2 / len(places)
        for row in range(len(points)):
            is_far[row] = places[row] - centre > _FAR * math.sqrt(variance)


@kernel
def principal_components(
    points: Floats, is_counted: Bools, means: Floats, variances: Floats, random: Random
) -> tuple[Floats, Floats]:
    """The first two, of the standardised points that count, by power iteration; and their variances."""
    width, count = len(means), 0
    scaled, units, components = np.empty(points.shape), np.empty(width), np.empty((2, width))
    for axis in range(width):
        units[axis] = 1.0 / math.sqrt(variances[axis])
        components[0, axis], components[1, axis] = uniform(random) - 0.5, uniform(random) - 0.5
    for row in range(len(points)):
        if is_counted[row]:
            for axis in range(width):
                scaled[count, axis] = (points[row, axis] - means[axis]) * units[axis]
            count += 1
    for _ in range(_POWER_ROUNDS):
        _power_round(scaled[:count], components, np.zeros((2, width)))
    along = np.zeros(2)
    for row in range(count):
        for line in range(2):
            along[line] += dot(scaled[row], components[line]) ** 2 / count
    return components, along


@lean_helper
def _power_round(points: Floats, directions: Floats, sums: Floats) -> None:
    for row in range(len(points)):
        first, second = dot(points[row], directions[0]), dot(points[row], directions[1])
        for axis in range(points.shape[1]):
            sums[0, axis] += first * points[row, axis]
            sums[1, axis] += second * points[row, axis]
    for line in range(2):
        overlap = dot(sums[1], directions[0]) if line else 0.0
        for axis in range(points.shape[1]):
            sums[line, axis] -= overlap * directions[0, axis]
        length = math.sqrt(dot(sums[line], sums[line])) + 1e-300
        for axis in range(points.shape[1]):
            directions[line, axis] = sums[line, axis] / length
