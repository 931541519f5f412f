from typing import Any

import numpy as np

from workbench.batch import Batch
from workbench.plugin import ColumnName
from workbench.schema import Column, Schema, Task
from workbench.stream import Source, Stream


class Table(Stream):
    """The rows of a pandas DataFrame, in order."""

    group = "Your data"
    compiled = True

    frame: Any
    """The DataFrame."""

    target: ColumnName | None = None
    """The column to predict. If empty, the last one."""

    task: Task | None = None
    """If empty, text or at most 100 whole numbers mean classification, and other numbers regression."""

    def start(self, seed: int = 1) -> Source:
        target = self.frame[self.target or self.frame.columns[-1]]
        whole = target.dtype.kind in "iub" and target.nunique() <= 100
        label, y = _encode(target, self.task == "classification" or (whole and not self.task))
        encoded = [_encode(self.frame[name], False) for name in self.frame if name != target.name]
        schema = Schema(tuple(column for column, _ in encoded), label)
        x = np.column_stack([values for _, values in encoded])
        return Source(schema, [Batch.of(schema, x, y)], length=len(y))


def _encode(series: Any, nominal: bool) -> tuple[Column, Any]:
    if series.dtype.kind in "iuf" and not nominal:
        return Column(str(series.name)), series.to_numpy(float)
    categories = series.astype("category").cat
    codes = np.where(categories.codes < 0, np.nan, categories.codes)
    return Column.nominal(str(series.name), *map(str, categories.categories)), codes
