"""Finding ARFF cells among an attribute's declared values."""

from collections.abc import Sequence

import numpy as np

from workbench.arrays import Bools
from workbench.compiled import lean_kernel
from workbench.tabular.cells import spans_of, strings
from workbench.tabular.label_table import Bytes, Eights, Indices, LabelTable, eights_of, find, tabulate
from workbench.tabular.tokens import Tokens


class Declared:
    def __init__(self, categories: Sequence[str]) -> None:
        """The categories are distinct."""
        self.labels = strings(categories)
        self._table, _ = tabulate(spans_of(self.labels))

    def codes(self, tokens: Tokens, picks: Indices) -> tuple[Indices, int]:
        """The picked tokens' codes, and the first pick that is undeclared, or -1.

        A missing cell gets -1, and an omitted one, whose pick is past the last token, the first value.
        """
        codes, omitted = np.empty(len(picks), np.int32), 0 if len(self.labels) else -1
        text = eights_of(tokens.letters), tokens.letters, tokens.offsets, tokens.present
        return codes, _look_up(self._table, *text, picks, omitted, codes)


@lean_kernel
def _look_up(
    table: LabelTable,
    eights: Eights,
    letters: Bytes,
    offsets: Indices,
    present: Bools,
    picks: Indices,
    omitted: int,
    codes: Indices,
) -> int:
    for row in range(len(picks)):
        token = np.uint32(picks[row])
        if token == len(present) or not present[token]:
            codes[row] = omitted if token == len(present) else -1
            continue
        codes[row], _ = find(table, eights, letters, offsets[token], offsets[token + np.uint32(1)])
        if codes[row] < 0:
            return row
    return -1
