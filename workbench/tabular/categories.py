"""The codes of a nominal column. They are only ever appended."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa

from workbench.arrays import Floats
from workbench.schema import Column
from workbench.tabular.cells import Words, label_of, number_label, to_arrow

_UNSEEN = -1.0
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", re.ASCII)
_POINT_ZERO = re.compile(r"(?<=\d)[.,]0*$")


class Categories:
    """Labels and their codes. A new label gets the next code, in the order in which rows bring them."""

    def __init__(self, column: Column, missing: Collection[str], by_value: bool = False) -> None:
        self.name = column.name
        self.labels = list(column.categories)
        self.missing = missing
        self.by_value = by_value
        """Whether 1, 1.0 and +1 are one category."""
        self._column = column
        self._looked_up: tuple[pa.Array | None, Floats] = (None, np.empty(0))
        self._has_unseen = False

    @staticmethod
    def known(column: Column, missing: Collection[str]) -> Categories:
        values = {_value(label) for label in column.categories}
        by_value = math.inf not in values and len(values) == len(column.categories) > 0
        return Categories(column, missing, by_value)

    @staticmethod
    def first_seen(name: str, words: Words, missing: Collection[str], by_value: bool) -> Categories:
        """Declared labels in their order. Others are sorted, so that codes tell nothing of the first rows."""
        labels = words.trimmed().to_pylist()
        if words.declared == "nominal":
            categories = Categories(Column(name, "nominal", tuple(labels)), missing)
            if words.is_distinct:
                codes = np.arange(len(labels) + 1.0)
                codes[-1] = np.nan
                categories._looked_up = words.labels, codes
            return categories
        used = range(len(labels)) if words[:1000].counts().all() else np.flatnonzero(words.counts()).tolist()
        kept = [labels[index] for index in used if words.declared or labels[index] not in missing]
        categories = Categories(Column.nominal(name), missing, by_value)
        for label in sorted(kept, key=lambda label: (_value(label), categories._key(label), label)):
            categories._add(label)
        return categories

    @property
    def column(self) -> Column:
        if len(self._column.categories) != len(self.labels):
            self._column = Column(self.name, "nominal", tuple(self.labels))
        return self._column

    def codes_for(self, words: Words) -> Floats:
        """The code of each of the words' labels that a row has, and last NaN, for a missing cell."""
        if self._looked_up[0] is not words.labels:
            absent = () if words.declared else self.missing
            labels = words.trimmed().to_pylist()
            table = np.array([*map(self._codes.get, labels), np.nan], np.float64)
            for index in np.flatnonzero(np.isnan(table[:-1])).tolist():
                table[index] = self._find(labels[index], absent)
            self._looked_up = words.labels, table
            self._has_unseen = bool((table == _UNSEEN).any())
        table = self._looked_up[1]
        if self._has_unseen and (is_new := (table == _UNSEEN).take(words.indices)).any():
            unseen, first_rows = np.unique(words.indices[is_new], return_index=True)
            new = unseen[np.argsort(first_rows)]
            table[new] = [self._add(label) for label in words.trimmed().take(to_arrow(new)).to_pylist()]
        return table

    def code(self, value: object) -> float:
        """The code of one Python value, or NaN if it is missing."""
        if (label := label_of(value)) is None:
            return np.nan
        code = self._find(label if label in self._codes else label.strip(), self.missing)
        return self._add(label.strip()) if code == _UNSEEN else code

    def forget(self, count: int) -> None:
        """Go back to the first `count` labels, because the rows that brought the others were refused."""
        if count < len(self.labels):
            del self.labels[count:]
            self._codes = {label: code for label, code in self._codes.items() if code < count}
            self._looked_up = (None, np.empty(0))

    @cached_property
    def _codes(self) -> dict[str, int]:
        """By each spelling met. A table that declares its categories may never need it."""
        exact = {label: code for code, label in enumerate(self.labels)}
        return {self._key(label): code for code, label in enumerate(self.labels)} | exact

    def _find(self, label: str, absent: Collection[str]) -> float:
        if (code := self._codes.get(label)) is not None:
            return code
        return np.nan if label in absent else self._codes.get(self._key(label), _UNSEEN)

    def _add(self, label: str) -> int:
        code = self._codes.setdefault(self._key(label), len(self.labels))
        if code == len(self.labels):
            name = unicodedata.normalize("NFC", label)
            if self.by_value and _value(label) < math.inf:
                name = self._key(label) if "e" in label.lower() else _POINT_ZERO.sub("", label)
            self.labels.append(name)
        self._codes[label] = code
        return code

    def _key(self, label: str) -> str:
        """What all spellings of one category have in common."""
        if self.by_value and (value := _value(label)) < 2**53:
            return number_label(value)
        return label.lower() if label.lower() in ("true", "false") else unicodedata.normalize("NFC", label)


def _value(label: str) -> float:
    """The number that a label spells, or infinity, which sorts text after numbers."""
    text = _POINT_ZERO.sub("", label) if label.endswith(",0") else label
    return float(text) if _NUMBER.fullmatch(text) else math.inf


def all_whole(numbers: Iterable[float]) -> bool:
    return all(math.isfinite(number) and number == int(number) for number in numbers)
