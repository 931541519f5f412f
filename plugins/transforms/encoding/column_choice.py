"""What choosing and dropping columns share."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from workbench.batch import Batch
from workbench.learner import MAX_DENSE_WIDTH
from workbench.plugin import ColumnName
from workbench.schema import Schema
from workbench.transform import Features, Transform, Transformer, with_features


class ColumnChoice(Transform):
    group = "Columns"
    compiled: ClassVar[bool] = True

    columns: tuple[ColumnName, ...] = ()

    @abstractmethod
    def keeps(self, name: str | None) -> bool:
        """Whether a column stays. None stands for the sparse features."""

    def needs_dense(self, schema: Schema) -> bool:
        # Sparse features get their names, x1 and on, only when they are made dense.
        known = {column.name for column in (*schema.features, *schema.extras)}
        return schema.sparse_width <= MAX_DENSE_WIDTH and not known.issuperset(self.columns)

    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        for name in self.columns:
            self.find(schema, name)
        return Choosing(self, schema)


class Choosing(Transformer):
    def __init__(self, recipe: ColumnChoice, given: Schema) -> None:
        super().__init__(given)
        self.recipe = recipe
        self.kept = np.flatnonzero([recipe.keeps(column.name) for column in given.features])

    def describe(self, given: Schema) -> Schema:
        keeps = self.recipe.keeps
        return replace(
            with_features(given, kept=self.kept),
            extras=tuple(column for column in given.extras if keeps(column.name)),
            sparse_width=given.sparse_width if keeps(None) else 0,
            time=given.time if keeps(given.time) else None,
        )

    def transform(self, batch: Batch) -> Features:
        return batch.x.take(self.kept, axis=1), batch.sparse if self.schema.sparse_width else None
