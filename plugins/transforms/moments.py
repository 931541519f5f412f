"""Running means and variances (Welford, 1962; Chan, Golub and LeVeque, 1979)."""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import inline

LARGEST_USABLE = 1e150


class Moments(NamedTuple):
    """An entry per column."""

    weight: Floats
    mean: Floats
    squares: Floats
    """The sum of squared distances from the mean."""


def new_moments(width: int) -> Moments:
    return Moments(np.zeros(width), np.zeros(width), np.zeros(width))


@inline
def is_usable(value: float) -> bool:
    """False for a missing value, and for one whose square would overflow."""
    return abs(value) < LARGEST_USABLE


@inline
def observe(moments: Moments, column: int, value: float) -> None:
    """Count one value, unless it is missing."""
    if is_usable(value):
        merge(moments, column, 1.0, value, 0.0)


@inline
def merge(moments: Moments, column: int, weight: float, mean: float, squares: float) -> None:
    """Count a group of values, given by its own weight (above 0), mean and squares."""
    earlier = moments.weight[column]
    share = weight / (earlier + weight)
    gap = mean - moments.mean[column]
    moments.weight[column] = earlier + weight
    moments.mean[column] += share * gap
    moments.squares[column] += squares + earlier * share * gap * gap


@inline
def variance(moments: Moments, column: int) -> float:
    """Divided by n; 0 before any value."""
    weight = moments.weight[column]
    return moments.squares[column] / weight if weight > 0.0 else 0.0
