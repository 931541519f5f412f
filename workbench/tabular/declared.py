"""Finding ARFF cells among an attribute's declared values, where they lie in the text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.compiled import lean_kernel
from workbench.tabular.cells import strings
from workbench.tabular.spans import Bytes, Heads, Indices, eights_of, hashed, same_tails
from workbench.tabular.tokens import Tokens


class Declared:
    """A hash table of the values. Arrow's lookup would first have to copy each column's cells together."""

    def __init__(self, categories: Sequence[str]) -> None:
        self.labels = strings(categories)
        self.code_of = {category: code for code, category in enumerate(categories)}
        encoded = [category.encode() for category in categories]
        letters = np.frombuffer(bytearray(b"".join(encoded) + bytes(8)), np.uint8)
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        # Mostly empty, so that a lookup seldom takes a second, unpredictable step.
        slots = np.full(max(256, 8 << len(encoded).bit_length()), -1, np.int32)
        self._table = letters, offsets, np.zeros(len(encoded), np.uint64), slots
        _fill(eights_of(letters), *self._table)

    def codes(self, tokens: Tokens, picks: Indices) -> tuple[Indices, int]:
        """The picked tokens' codes, and the first pick that is undeclared, or -1.

        A missing cell gets -1, and an omitted one, whose pick is past the last token, the first value.
        """
        codes = np.empty(len(picks), np.int32)
        text = eights_of(tokens.letters), tokens.letters, tokens.offsets, tokens.present
        return codes, _look_up(*text, picks, *self._table, codes)


@lean_kernel
def _fill(eights: Heads, letters: Bytes, offsets: Indices, heads: Heads, slots: Indices) -> None:
    for code in range(len(heads)):
        heads[code], slot = hashed(eights, letters, offsets[code], offsets[code + 1], len(slots))
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = code


@lean_kernel
def _look_up(
    eights: Heads,
    letters: Bytes,
    offsets: Indices,
    present: NDArray[np.bool_],
    picks: Indices,
    known_letters: Bytes,
    known_offsets: Indices,
    heads: Heads,
    slots: Indices,
    codes: Indices,
) -> int:
    for row in range(len(picks)):
        token = np.uint32(picks[row])
        if token == len(present) or not present[token]:
            codes[row] = 0 if token == len(present) and len(heads) else -1
            continue
        start, stop = offsets[token], offsets[token + 1]
        head, slot = hashed(eights, letters, start, stop, len(slots))
        while True:
            code = slots[slot]
            if code < 0:
                return row
            known = known_offsets[code]
            same = heads[code] == head and known_offsets[code + 1] - known == stop - start
            if same and same_tails(letters, start, known_letters, known, stop - start):
                break
            slot = (slot + 1) & (len(slots) - 1)
        codes[row] = code
    return -1
