"""A hash table of labels, in which cells are found where they lie in a text.

It is several times faster than Arrow's, and a finished one serves for the next block too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.compiled import lean_inline_helper, lean_kernel

Bytes = NDArray[np.uint8]
Indices = NDArray[np.int32]
Eights = NDArray[np.uint64]

_LEAST_ROOM, _FIRST_ROOM = 16, 512
_SLOTS_PER_LABEL = 8
"""The table is mostly empty, so that a lookup seldom takes a second, unpredictable step."""
_MASKS = np.array([256**length - 1 for length in range(9)], np.uint64)


class Spans(NamedTuple):
    """Texts that lie among the letters, whose last eight are spare. A missing one stops at -1."""

    letters: Bytes
    starts: Indices
    stops: Indices


class LabelTable(NamedTuple):
    slots: Indices
    """A label's code plus 1, or 0."""
    heads: Eights
    """Each label's first eight bytes."""
    offsets: Indices
    letters: Bytes
    """The labels end to end, as in an Arrow array."""


def eights_of(letters: Bytes) -> Eights:
    """The eight bytes from each offset, as one number."""
    return np.ndarray(len(letters) - 7, "<u8", letters, strides=1)


def tabulate(*texts: Spans) -> tuple[LabelTable, Indices]:
    """The distinct texts in the order in which they come, and the codes of the last spans."""
    most = 1 << max(sum(len(spans.starts) for spans in texts), _LEAST_ROOM).bit_length()
    room, letters = min(_FIRST_ROOM, most), np.empty(sum(len(spans.letters) for spans in texts), np.uint8)
    while True:
        slots, heads = np.zeros(room * _SLOTS_PER_LABEL, np.int32), np.empty(room, np.uint64)
        offsets, count = np.zeros(room + 1, np.int32), 0
        for spans in texts:
            codes = np.empty(len(spans.starts), np.int32)
            count = _fill(slots, heads, offsets, letters, count, eights_of(spans.letters), *spans, codes)
            if count < 0:
                break
        else:
            used = offsets[: count + 1].copy(), letters[: offsets[count]].copy()
            return LabelTable(slots, heads[:count], *used), codes
        room = min(16 * room, most)


def look_up(table: LabelTable, spans: Spans) -> Indices | None:
    """The codes, unless a text is new. A finished table has no room, so threads can share it."""
    codes = np.empty(len(spans.starts), np.int32)
    return None if _fill(*table, len(table.heads), eights_of(spans.letters), *spans, codes) < 0 else codes


@lean_inline_helper
def find(table: LabelTable, eights: Eights, letters: Bytes, start: int, stop: int) -> tuple[int, int]:
    """A text's code, or -1, and the slot where it belongs."""
    head, length = _head(eights, start, stop), stop - start
    mixed, at = _mixed(head), start + 8
    while at < stop:
        mixed, at = _mixed(mixed + _head(eights, at, stop)), at + 8
    last = np.uint64(len(table.slots) - 1)
    slot = (mixed >> np.uint64(32)) & last
    while table.slots[slot]:
        code = np.uint32(table.slots[slot] - 1)
        known = table.offsets[code]
        if table.heads[code] == head and table.offsets[code + np.uint32(1)] - known == length:
            at = 8
            while at < length and letters[np.uint64(start + at)] == table.letters[np.uint64(known + at)]:
                at += 1
            if at >= length:
                return int(np.int64(code)), int(np.int64(slot))
        slot = (slot + np.uint64(1)) & last
    return -1, int(np.int64(slot))


@lean_inline_helper
def _head(eights: Eights, start: int, stop: int) -> np.uint64:
    return eights[np.uint64(start)] & _MASKS[np.uint64(min(stop - start, 8))]


@lean_inline_helper
def _mixed(bits: np.uint64) -> np.uint64:
    return (bits ^ (bits >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)


@lean_kernel
def _fill(
    slots: Indices,
    heads: Eights,
    label_offsets: Indices,
    label_letters: Bytes,
    count: int,
    eights: Eights,
    letters: Bytes,
    starts: Indices,
    stops: Indices,
    codes: Indices,
) -> int:
    """Returns the number of labels, or -1 if the table is full. numba is slow to take a tuple from Python."""
    table = LabelTable(slots, heads, label_offsets, label_letters)
    for row in range(len(codes)):
        start, stop = starts[row], stops[row]
        if stop < 0:
            codes[row] = -1
            continue
        code, slot = find(table, eights, letters, start, stop)
        if code < 0:
            if count == len(heads):
                return -1
            code, count, end = count, count + 1, label_offsets[count]
            slots[slot], heads[code] = count, _head(eights, start, stop)
            label_offsets[count] = end + stop - start
            for at in range(stop - start):
                label_letters[np.uint64(end + at)] = letters[np.uint64(start + at)]
        codes[row] = code
    return count
