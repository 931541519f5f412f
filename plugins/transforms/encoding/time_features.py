import numpy as np

from workbench.batch import Batch
from workbench.errors import WorkbenchError
from workbench.plugin import ColumnName
from workbench.schema import Column, Schema
from workbench.transform import Features, Transform, Transformer, with_features

_HOURS = tuple(map(str, range(24)))
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_FIRST_WEEKDAY = _WEEKDAYS.index("Thursday")  # Of 1 January 1970.


class TimeFeatures(Transform):
    """Adds the hour and the weekday of a time column."""

    title = "Hour and weekday"
    group = "Categories, text and time"
    compiled = takes_sparse = True

    column: ColumnName | None = None
    """A column of dates, or of seconds since 1970. If empty, the stream's time or its first date."""

    numeric: bool = False
    """Give numbers (0 to 23, and 0 for Monday to 6) in place of categories."""

    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        dates = (column.name for column in schema.extras if column.type == "date")
        name = self.column or schema.time or next(dates, None)
        if name is None:
            raise WorkbenchError(
                f"{self.title} needs a column of dates, and there is none. "
                "Name a column of seconds since 1970, or remove this step."
            )
        return Calendar(schema, self.find(schema, name, "date", "numeric"), self.numeric)


class Calendar(Transformer):
    def __init__(self, given: Schema, column: Column, numeric: bool) -> None:
        super().__init__(given)
        self.name, self.numeric = column.name, numeric
        self.place = given.features.index(column) if column in given.features else None

    def describe(self, given: Schema) -> Schema:
        added = [Column.nominal("hour", *_HOURS), Column.nominal("weekday", *_WEEKDAYS)]
        return with_features(given, [Column(column.name) for column in added] if self.numeric else added)

    def transform(self, batch: Batch) -> Features:
        seconds = batch.extras[self.name] if self.place is None else batch.x[:, self.place]
        hours = np.floor(seconds / 3600)
        weekdays = (np.floor(hours / 24) + _FIRST_WEEKDAY) % 7
        return np.column_stack([batch.x, hours % 24, weekdays]), batch.sparse
