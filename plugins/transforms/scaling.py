"""Scaling by running statistics.

A row is scaled as if it had been counted already, which keeps early values and outliers in bounds.
Only a row that arrives is really counted.
"""

import math

import numpy as np

from workbench.arrays import Bools, Flags, Floats, Ints
from workbench.batch import ARRIVES, Batch, Sparse
from workbench.compiled import kernel, lean_inline
from workbench.plugins.transforms.moments import Moments, is_usable, new_moments, pooled
from workbench.plugins.transforms.sparse_rows import editable
from workbench.schema import Schema
from workbench.state import Stateful

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_CIRCLE = np.array([(math.cos(_GOLDEN_ANGLE * code), math.sin(_GOLDEN_ANGLE * code)) for code in range(1024)])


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
        scaled = editable(batch.sparse)
        self.rows = _scale_sparse(self.sizes, self.rows, self.by_largest, batch.flags, scaled)
        return scaled


@lean_inline
def centre(moments: Moments, values: Floats, variances: Floats, keep: bool) -> None:
    """Take from a row's values their columns' means, and give the variances, both with the row counted.

    The moments change only if it is to be kept. There is no branch, so columns are done side by side.
    """
    weights, means, squares = moments
    for column in range(len(values)):
        value, mean = values[column], means[column]
        more, gap = (1.0, value - mean) if is_usable(value) else (0.0, 0.0)
        weight, mean, total = pooled(weights[column], mean, squares[column], more, gap, 0.0)
        values[column], variances[column] = value - mean, total / max(weight, 1.0)
        if keep:
            weights[column], means[column], squares[column] = weight, mean, total


@lean_inline
def standardise(gaps: Floats, variances: Floats) -> None:
    """Missing stays missing, and a constant column gives 0."""
    for column in range(len(gaps)):
        gap, variance = gaps[column], variances[column]
        gaps[column] = gap / math.sqrt(variance) if variance > 0.0 else gap * 0.0


@lean_inline
def pick(x: Floats, row: int, places: Ints, values: Floats) -> None:
    for column in range(len(places)):
        values[column] = x[row, np.uint64(places[column])]


@kernel
def _locate(
    moments: Moments, places: Ints, is_nominal: Bools, scale: bool, x: Floats, flags: Flags, points: Floats
) -> None:
    values, variances = np.empty(len(places)), np.empty(len(places))
    for row in range(len(x)):
        pick(x, row, places, values)
        centre(moments, values, variances, flags[row] & ARRIVES != 0)
        if scale:
            standardise(values, variances)
        axis = np.uint64(0)
        for column in range(len(places)):
            value = x[row, np.uint64(places[column])]
            if not is_nominal[column]:
                points[row, axis] = values[column] if is_usable(value) else 0.0
            elif is_usable(value):
                points[row, axis], points[row, axis + np.uint64(1)] = _on_circle(value)
            axis += np.uint64(1 + is_nominal[column])


@lean_inline
def _on_circle(category: float) -> tuple[float, float]:
    if category < len(_CIRCLE):
        return _CIRCLE[int(category), 0], _CIRCLE[int(category), 1]
    return math.cos(_GOLDEN_ANGLE * category), math.sin(_GOLDEN_ANGLE * category)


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
