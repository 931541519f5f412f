"""The cells of delimited text, found where they lie.

Arrow's own CSV reader copies each cell twice, and takes several times as long to find a column's labels.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from workbench.arrays import Bools, Floats, Ints
from workbench.compiled import lean_helper, lean_inline_helper, lean_kernel
from workbench.tabular.cells import spans_of, strings, to_numpy
from workbench.tabular.label_table import Bytes, Eights, Indices, LabelTable, Spans, eights_of, find, tabulate
from workbench.tabular.numbers import MISSING

_QUOTE, _SPACE, _TAB, _FEED, _RETURN, _ZERO, _NINE = b'" \t\n\r09'
_NO_QUOTE = 256


class Grid(NamedTuple):
    letters: Bytes
    starts: Indices
    stops: Indices
    """Both row by row."""
    width: int
    rows: int

    def texts(self, column: int) -> Spans:
        return Spans(self.letters, self.starts[column:], self.stops[column:], self.width)

    def numbers(self, columns: Sequence[int]) -> list[Floats | None]:
        """Each column's numbers, or None if a cell is neither a plain number nor missing."""
        count, rows = len(columns) * self.rows, self.rows
        letters, offsets = np.empty_like(self.letters), np.zeros(count + 1, np.int32)
        present = np.ones(count, np.bool_)
        chosen = np.array(columns, np.int64)
        _pack(self, eights_of(self.letters), chosen, _missing_words(), eights_of(letters), offsets, present)
        validity = None if present.all() else pa.py_buffer(np.packbits(present, bitorder="little"))
        texts = pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(letters), validity)
        if (numbers := _cast(texts)) is not None:
            return list(numbers.reshape(len(columns), rows))
        return [_cast(texts.slice(place * rows, rows)) for place in range(len(columns))]


@cache
def _missing_words() -> LabelTable:
    return tabulate(spans_of(strings(MISSING)))[0]


def _cast(texts: pa.Array) -> Floats | None:
    try:
        return to_numpy(texts.cast(pa.float64()), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None


def find_grid(data: bytes, separator: bytes, quotes: bool, width: int) -> Grid | None:
    """None unless the text is UTF-8, its quotes close, and each line is empty or has so many cells."""
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            return None
    letters = np.frombuffer(bytearray().join((b"\n", data, b"\n", bytes(8))), np.uint8)
    # Memory that is never written is never taken, so this bound can be generous.
    ends, is_end = np.empty(len(letters), np.int32), np.zeros(256, np.uint8)
    is_end[[separator[0], _FEED, _RETURN]] = 1
    quote = _QUOTE if quotes else _NO_QUOTE
    if (count := _find_ends(letters, is_end, quote, ends)) < 0:
        return None
    starts = np.empty(count, np.int32)
    if (cells := _trim(letters, separator[0], quote, width, starts, ends[:count])) < 0:
        return None
    return Grid(letters, starts[:cells], ends[:cells], width, cells // width)


@lean_kernel
def _find_ends(letters: Bytes, is_end: Bytes, quote: int, ends: Indices) -> int:
    """List the separators and line breaks outside quotes. Returns their number, or -1 for an open quote."""
    one, length = np.uint64(1), np.uint64(len(letters) - 8)
    at = count = np.uint64(0)
    while at < length:
        letter = letters[at]
        if letter == quote and ends[count - one] == at - one:
            while at < length and letters[at] == quote:  # A doubled quote closes and opens again.
                at += one
                while at < length and letters[at] != quote:
                    at += one
                at += one
            if at >= length:
                return -1
        else:
            # With no test of the letter, there is no jump to guess wrong.
            ends[count] = at
            count, at = count + is_end[letter], at + one
    return int(np.int64(count))


@lean_kernel
def _trim(letters: Bytes, separator: int, quote: int, width: int, starts: Indices, ends: Indices) -> int:
    """Drop empty lines and quotes. Returns the number of cells, or -1 if a row is too short or too long."""
    cells, column, start = np.uint64(0), 0, 1
    for found in range(1, len(ends)):
        end = int(np.int64(ends[np.uint64(found)]))
        ends_row = letters[np.uint64(end)] != separator
        if not (ends_row and column == 0 and start == end):
            if ends_row != (column == width - 1):
                return -1
            starts[cells] = start
            ends[cells] = _unquote(letters, start, end) if letters[np.uint64(start)] == quote else end
            cells, column = cells + np.uint64(1), 0 if ends_row else column + 1
        start = end + 1
    return int(np.int64(cells))


@lean_helper
def _unquote(letters: Bytes, start: int, stop: int) -> int:
    """Write the cell over itself, and give its new stop. What follows its closing quote is part of it."""
    at, used, is_open = start + 1, start, True
    while at < stop:
        if is_open and letters[at] == _QUOTE:
            at += 1
            is_open = letters[at] == _QUOTE
            if not is_open:
                continue
        letters[used] = letters[at]
        at, used = at + 1, used + 1
    return used


@lean_kernel
def _pack(
    grid: Grid,
    eights: Eights,
    columns: Ints,
    missing: LabelTable,
    packed: Eights,
    offsets: Indices,
    present: Bools,
) -> None:
    """Copy the columns' cells end to end, without the spaces round them."""
    letters, cell, used = grid.letters, np.uint64(0), 0
    for column in columns:
        for row in range(grid.rows):
            place = np.uint64(row * grid.width + column)
            start, stop = int(np.int64(grid.starts[place])), int(np.int64(grid.stops[place]))
            while _is_gap(letters[np.uint64(start)]) and start < stop:
                start += 1
            if start == stop or not _ZERO <= letters[np.uint64(stop - 1)] <= _NINE:
                while start < stop and _is_gap(letters[np.uint64(stop - 1)]):
                    stop -= 1
                present[cell] = find(missing, eights, letters, start, stop)[0] < 0
            at = 0
            while at < stop - start:
                packed[np.uint64(used + at)] = eights[np.uint64(start + at)]
                at += 8
            cell, used = cell + np.uint64(1), used + stop - start
            offsets[cell] = used


@lean_inline_helper
def _is_gap(letter: int) -> bool:
    return (letter == _SPACE) | (letter == _TAB)
