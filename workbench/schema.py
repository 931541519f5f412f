"""What the rows of a stream look like."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from workbench.arrays import Bools, Ints
from workbench.errors import WorkbenchError

Task = Literal["classification", "regression"]
ColumnType = Literal["numeric", "nominal", "text", "date"]

MAX_CLASSES = 1_000


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType = "numeric"
    categories: tuple[str, ...] = ()
    """A nominal column's values so far. A cell holds an index into them."""

    @staticmethod
    def nominal(name: str, *categories: str) -> Column:
        return Column(name, "nominal", categories)


@dataclass(frozen=True)
class Schema:
    """The columns of a stream.

    The columns never change. Categories and classes may be appended as they appear, and each
    batch carries the schema that covers it.
    """

    features: tuple[Column, ...]
    """The numeric and nominal columns of `Batch.x`."""
    target: Column
    extras: tuple[Column, ...] = ()
    """Columns that no learner sees unless a transform makes features of them: text and dates."""
    sparse_width: int = 0
    """The number of further, numeric features in `Batch.sparse`."""
    time: str | None = None
    """The extra column that is the stream's own clock."""

    @cached_property
    def task(self) -> Task:
        return "classification" if self.target.type == "nominal" else "regression"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.categories

    @cached_property
    def outputs(self) -> int:
        """The width of a prediction: a column per class, or one for a number."""
        return max(1, len(self.classes))

    @cached_property
    def is_nominal(self) -> Bools:
        return np.array([column.type == "nominal" for column in self.features], np.bool_)

    @cached_property
    def category_counts(self) -> Ints:
        return np.array([len(column.categories) for column in self.features], np.int64)

    def feature_index(self, name: str) -> int:
        names = [column.name for column in self.features]
        if name not in names:
            raise WorkbenchError(f'There is no feature "{name}". The features are: {", ".join(names[:30])}.')
        return names.index(name)
