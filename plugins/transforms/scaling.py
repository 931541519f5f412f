"""Scaling by running statistics.

A row is scaled as if it had been counted already, which keeps early values and outliers in bounds.
Only a row that arrives is really counted.
"""

import math

import numpy as np

from workbench.arrays import Bools, Flags, Floats, Ints
from workbench.batch import ARRIVES, Batch, Sparse
from workbench.compiled import inline, kernel
from workbench.plugins.transforms.moments import Moments, is_usable, new_moments, observe, standardised
from workbench.schema import Schema
from workbench.state import Stateful

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Points(Stateful):
    """Rows as points around the origin. A missing value is at the mean, and categories lie on a circle."""

    def __init__(self, schema: Schema, places: Ints, scale: bool = True) -> None:
        self.places, self.scale = places, scale
        self.is_nominal = schema.is_nominal[places]
        self.width = len(places) + int(self.is_nominal.sum())
        self.moments = new_moments(len(places))

    def of(self, batch: Batch) -> Floats:
        points = np.zeros((len(batch), self.width))
        _locate(self.moments, self.places, self.is_nominal, self.scale, batch.x, batch.flags, points)
        return points


class SparseScale(Stateful):
    """Scales sparse features without centring them, so that zeros stay zeros."""

    def __init__(self, width: int, by_largest: bool) -> None:
        self.by_largest = by_largest
        self.sizes = np.zeros(width)
        """Each feature's largest magnitude, or its sum of squares."""
        self.rows = 0

    def apply(self, batch: Batch) -> Sparse | None:
        if batch.sparse is None or not len(self.sizes):
            return batch.sparse
        starts, columns, values = batch.sparse
        entries = slice(starts[0], starts[-1])
        scaled = Sparse(starts - starts[0], columns[entries], values[entries].copy())
        self.rows = _scale_sparse(self.sizes, self.rows, self.by_largest, batch.flags, scaled)
        return scaled


@inline
def count_on_trial(moments: Moments, trial: Moments, column: int, value: float, keep: bool) -> None:
    """Make `trial` the column's moments with the value counted, and `moments` too if it is to be kept."""
    _copy(moments, trial, column)
    observe(trial, column, value)
    if keep:
        _copy(trial, moments, column)


@inline
def new_trial(width: int) -> Moments:
    return Moments(np.empty(width), np.empty(width), np.empty(width))


@inline
def _copy(source: Moments, target: Moments, column: int) -> None:
    target.weight[column] = source.weight[column]
    target.mean[column] = source.mean[column]
    target.squares[column] = source.squares[column]


@kernel
def _locate(
    moments: Moments, places: Ints, is_nominal: Bools, scale: bool, x: Floats, flags: Flags, points: Floats
) -> None:
    trial = new_trial(len(places))
    for row in range(len(x)):
        axis = 0
        for column in range(len(places)):
            value = x[row, places[column]]
            if is_usable(value) and is_nominal[column]:
                points[row, axis] = math.cos(_GOLDEN_ANGLE * value)
                points[row, axis + 1] = math.sin(_GOLDEN_ANGLE * value)
            elif is_usable(value):
                count_on_trial(moments, trial, column, value, flags[row] & ARRIVES != 0)
                points[row, axis] = (
                    standardised(trial, column, value) if scale else value - trial.mean[column]
                )
            axis += 1 + is_nominal[column]


@kernel
def _scale_sparse(sizes: Floats, rows: int, by_largest: bool, flags: Flags, sparse: Sparse) -> int:
    for row in range(len(flags)):
        arrives = flags[row] & ARRIVES != 0
        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            column, value = sparse.columns[entry], sparse.values[entry]
            if not is_usable(value):
                continue
            size = max(sizes[column], abs(value)) if by_largest else sizes[column] + value * value
            if size > 0.0:
                sparse.values[entry] = value / (size if by_largest else math.sqrt(size / (rows + 1)))
            if arrives:
                sizes[column] = size
        rows += arrives
    return rows
