"""Raw rows as the inputs of a gradient learner.

Dense inputs are a constant 1 and the scaled numbers, padded to whole lanes. Listed inputs are those
that are mostly zero, sparse columns and categories: a row names only the ones that it has.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Floats, Ints, aligned, padded
from workbench.batch import Batch, Sparse
from workbench.compiled import lean_inline_helper
from workbench.lane_memory import load, load_where, picked, store
from workbench.lanes import LANES, Lanes, lane_numbers, where, whole_lanes
from workbench.plugins.learners.gradient.scaling import (
    Scaler,
    new_scaler,
    note,
    offsets_of,
    refresh,
    refresh_is_due,
    scaled,
)
from workbench.plugins.learners.gradient.vectors import signed
from workbench.plugins.transforms.moments import is_usable
from workbench.schema import Schema

NO_SPARSE = Sparse.of([], [], [])


class Encoder(NamedTuple):
    scales: bool
    numeric: NDArray[np.uint64]
    nominal: NDArray[np.uint64]
    sources: NDArray[np.uint64]
    """The column behind each dense input."""
    blanks: Floats
    """NaN for the constant and the padding, which have no column; otherwise 0."""
    scaler: Scaler
    largest: Floats
    """Each sparse column's greatest magnitude. Dividing by it keeps zeros zero."""
    category_starts: Ints
    """Where each nominal column begins in `category_inputs`."""
    category_inputs: Ints
    """The listed input of each category. New ones go last, so that no weight has to move."""
    seen: Floats
    """How many learned rows had each listed input."""


class Inputs(NamedTuple):
    """Room for one encoded row."""

    dense: Floats
    listed: NDArray[np.uint64]
    values: Floats
    rates: Floats
    """The learning rate of each listed input."""


def new_encoder(schema: Schema, scales: bool) -> Encoder:
    numeric = np.flatnonzero(~schema.is_nominal).astype(np.uint64)
    nominal = np.flatnonzero(schema.is_nominal).astype(np.uint64)
    dense, width = whole_lanes(len(numeric) + 1), schema.sparse_width
    sources, blanks = np.zeros(dense, np.uint64), np.full(dense, np.nan)
    sources[1 : len(numeric) + 1], blanks[1 : len(numeric) + 1] = numeric, 0.0
    scaler = new_scaler(dense, scales)
    starts, inputs = np.zeros(len(nominal) + 1, np.int64), np.zeros(0, np.int64)
    empty = Encoder(
        scales, numeric, nominal, sources, blanks, scaler, np.zeros(width), starts, inputs, np.zeros(width)
    )
    return with_categories(empty, schema)


def with_categories(encoder: Encoder, schema: Schema) -> Encoder:
    """The encoder with an input for each category that is new in the schema."""
    if not len(encoder.nominal):
        return encoder
    added = np.maximum(schema.category_counts[encoder.nominal] - np.diff(encoder.category_starts), 0)
    total = len(encoder.seen) + added.sum()
    places = np.repeat(encoder.category_starts[1:], added)
    return encoder._replace(
        category_starts=encoder.category_starts + np.concatenate(([0], np.cumsum(added))),
        category_inputs=np.insert(encoder.category_inputs, places, np.arange(len(encoder.seen), total)),
        seen=padded(encoder.seen, total),
    )


def room_for_inputs(encoder: Encoder, batch: Batch) -> Inputs:
    most = len(encoder.nominal) + (int(np.diff(batch.sparse.starts).max(initial=0)) if batch.sparse else 0)
    dense, room = len(encoder.sources), whole_lanes(most)
    numbers = aligned((dense + 2 * room,))
    numbers[0] = 1.0
    return Inputs(numbers[:dense], np.zeros(room, np.uint64), numbers[dense:-room], numbers[-room:])


@lean_inline_helper
def encode(encoder: Encoder, x: Floats, sparse: Sparse, row: int, inputs: Inputs, is_learned: bool) -> int:
    """Fill `inputs`, and return how many listed ones the row has.

    A row that is learned counts toward the scales, once `follow_scales` has been called.
    """
    numbers = len(encoder.numeric)
    for start in range(0, len(encoder.sources) if numbers else 0, LANES):
        offsets = offsets_of(encoder.scaler, start, _numbers_at(encoder, x, row, start))
        is_constant = lane_numbers() == -start
        store(inputs.dense, (start,), where(is_constant, 1.0, scaled(encoder.scaler, start, offsets)))
        if is_learned & encoder.scales:
            note(encoder.scaler, start, offsets)
    count, starts = np.uint64(0), encoder.category_starts
    for index in range(len(encoder.nominal)):
        code = x[row, encoder.nominal[index]]
        place = starts[index] + np.int64(code if code >= 0.0 else 2.0**40)
        if place < starts[index + 1]:
            inputs.listed[count], inputs.values[count] = encoder.category_inputs[np.uint64(place)], 1.0
            count += np.uint64(1)
    if len(sparse.starts):
        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            column, value = sparse.columns[entry], sparse.values[entry]
            if value != 0.0 and is_usable(value):
                inputs.listed[count] = column
                inputs.values[count] = (
                    value / max(encoder.largest[column], abs(value)) if encoder.scales else value
                )
                count += np.uint64(1)
    return signed(count)


@lean_inline_helper
def _numbers_at(encoder: Encoder, x: Floats, row: int, start: int) -> Lanes:
    """The raw values behind eight dense inputs, with NaN for the constant and the padding."""
    columns, blanks = encoder.numeric, load(encoder.blanks, (start,))
    if signed(columns[len(columns) - 1] - columns[0]) == len(columns) - 1:
        return load_where(blanks == 0.0, x, (row, signed(columns[0]) + start - 1))
    return picked(x, row, encoder.sources, start) + blanks


@lean_inline_helper
def follow_scales(encoder: Encoder, target: Scaler, sparse: Sparse, row: int, learned: int) -> None:
    """Call this after learning a row. The target's scale is refreshed in step with the inputs'."""
    if not encoder.scales:
        return
    if len(sparse.starts):
        for entry in range(sparse.starts[row], sparse.starts[row + 1]):
            column, value = sparse.columns[entry], sparse.values[entry]
            if is_usable(value):
                encoder.largest[column] = max(encoder.largest[column], abs(value))
    if refresh_is_due(learned):
        refresh(encoder.scaler)
        refresh(target)
