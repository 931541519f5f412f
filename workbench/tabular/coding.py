"""A long column of text as its distinct labels, several times faster than Arrow finds them."""

import numpy as np
import pyarrow as pa

from workbench.arrays import Bools, Ints
from workbench.compiled import lean_kernel
from workbench.tabular.cells import Words, to_arrow, to_mask
from workbench.tabular.spans import Bytes, Heads, Indices, eights_of, hashed, same_tails

_FIRST_SLOTS, _SLOTS_PER_LABEL = 4_096, 8
"""The table is mostly empty, so that a lookup seldom takes a second, unpredictable step."""


def coded_words(texts: pa.Array) -> Words:
    _, offset_bytes, letter_bytes = texts.buffers()
    width = np.int64 if pa.types.is_large_string(texts.type) else np.int32
    given = np.frombuffer(offset_bytes, width, texts.offset + len(texts) + 1)[texts.offset :]
    offsets = np.subtract(given, given[0], dtype=np.int64)
    letters = np.zeros(offsets[-1] + 8, np.uint8)
    letters[:-8] = np.frombuffer(letter_bytes or b"", np.uint8, given[-1])[given[0] :]
    absent = to_mask(texts.is_null()) if texts.null_count else np.zeros(0, np.bool_)
    codes, size, count = np.empty(len(texts), np.int32), _FIRST_SLOTS, -1
    while count < 0:
        slots, heads = np.zeros(size, np.int32), np.empty(size // _SLOTS_PER_LABEL, np.uint64)
        firsts, lengths = np.empty((2, len(heads)), np.int64)
        count = _code(eights_of(letters), letters, offsets, absent, slots, heads, firsts, lengths, codes)
        size *= 16
    return Words(texts.take(to_arrow(firsts[:count])).cast(pa.string()), codes)


@lean_kernel
def _code(
    eights: Heads,
    letters: Bytes,
    offsets: Ints,
    absent: Bools,
    slots: Indices,
    heads: Heads,
    firsts: Ints,
    lengths: Ints,
    codes: Indices,
) -> int:
    """Fill in the codes, and each label's first row. Returns their number, or -1 if the table is full."""
    count = 0
    for row in range(len(codes)):
        if len(absent) and absent[row]:
            codes[row] = -1
            continue
        start, length = offsets[row], offsets[row + 1] - offsets[row]
        head, slot = hashed(eights, letters, start, start + length, len(slots))
        while slots[np.uint64(slot)]:
            code = np.uint32(slots[np.uint64(slot)] - 1)
            is_alike = (heads[code] == head) & (lengths[code] == length)
            if is_alike and (
                length <= 8 or same_tails(letters, start, letters, offsets[firsts[code]], length)
            ):
                break
            slot = (slot + 1) & (len(slots) - 1)
        else:
            if count == len(heads):
                return -1
            code = np.uint32(count)
            slots[slot], heads[count], firsts[count], lengths[count] = count + 1, head, row, length
            count += 1
        codes[row] = code
    return count
