"""Rows whose cells repeat a few spellings, which is several times faster to find than to parse each cell.

The text is cut at every separator and line feed, whatever they mean. A reader then looks at each
distinct spelling once, and parses the block in full if one has a stray quote or anything else in it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.compiled import lean_kernel
from workbench.tabular.spans import Bytes, Heads, Indices, eights_of, hashed, same_tails

_MOST_SPELLINGS = 8_192
_SLOTS = 8 * _MOST_SPELLINGS
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_COLUMN, _START, _LENGTH, _CODE = range(4)


class Repeats(NamedTuple):
    """One column."""

    spellings: list[str]
    codes: Ints
    """An index into them for each row."""

    def spread(self, per_spelling: Sequence[int]) -> Indices:
        return np.array(per_spelling, np.int32).take(self.codes)

    def numbers(self, missing: Collection[str]) -> Floats | None:
        """A number for each row, unless a cell is neither a plain number nor missing."""
        if not all(text in missing or _NUMBER.fullmatch(text) for text in self.spellings):
            return None
        return np.array([np.nan if text in missing else float(text) for text in self.spellings]).take(
            self.codes
        )


def find_repeats(data: bytes, separator: bytes, width: int) -> list[Repeats] | None:
    """The columns, if every line has so many cells, and they are UTF-8 with few spellings between them."""
    letters = np.frombuffer(b"".join((data, b"\n" * (data[-1:] != b"\n"), bytes(8))), np.uint8)
    ends = np.empty(len(letters), np.int32)
    rows, odd_cells = divmod(_find_ends(letters, separator[0], ends), width)
    if odd_cells:
        return None
    codes, found = np.empty((width, rows), np.int64), np.empty((_MOST_SPELLINGS, 4), np.int32)
    table = (
        np.full(_SLOTS, -1, np.int32),
        np.empty(_MOST_SPELLINGS, np.uint64),
        found,
        np.zeros(width, np.int32),
    )
    count = _code(eights_of(letters), letters, ends, *table, codes)
    if count < 0:
        return None
    columns = [Repeats([], each) for each in codes]
    try:
        for column, start, length, _ in found[:count].tolist():
            columns[column].spellings.append(data[start : start + length].decode())
    except UnicodeDecodeError:
        return None
    return columns


@lean_kernel
def _find_ends(letters: Bytes, separator: int, ends: Indices) -> int:
    count = np.uint64(0)
    for at in range(len(letters) - 8):
        ends[count] = at
        count += np.uint64((letters[at] == separator) | (letters[at] == 10))
    return int(np.int64(count))


@lean_kernel
def _code(
    eights: Heads,
    letters: Bytes,
    ends: Indices,
    slots: Indices,
    heads: Heads,
    found: Indices,
    counts: Indices,
    codes: Ints,
) -> int:
    """Fill in the codes, and list the spellings. Returns their number, or -1 to give up."""
    width, rows = codes.shape
    count = start = 0
    for row in range(rows):
        for column in range(width):
            end = stop = int(np.int64(ends[np.uint64(row * width + column)]))
            if (letters[np.uint64(end)] == 10) != (column == width - 1):
                return -1
            if column == width - 1 and stop > start and letters[stop - 1] == 13:
                stop -= 1
            head, slot = hashed(eights, letters, start, stop, _SLOTS)
            slot = (slot + 40_503 * column) & (_SLOTS - 1)
            while slots[np.uint64(slot)] >= 0:
                entry = np.uint32(slots[np.uint64(slot)])
                alike = (heads[entry] == head) & (found[entry, _COLUMN] == column)
                if alike & (found[entry, _LENGTH] == stop - start) and same_tails(
                    letters, start, letters, found[entry, _START], stop - start
                ):
                    break
                slot = (slot + 1) & (_SLOTS - 1)
            else:
                if count == len(heads):
                    return -1
                entry = np.uint32(count)
                slots[slot], heads[count], found[count, _COLUMN] = count, head, column
                found[count, _START], found[count, _LENGTH], found[count, _CODE] = (
                    start,
                    stop - start,
                    counts[column],
                )
                counts[column] += 1
                count += 1
            codes[column, row] = found[entry, _CODE]
            start = end + 1
    return count
