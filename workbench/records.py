"""Single dicts as batches of one row, read as a table's cells are but at far less cost."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from workbench.batch import ARRIVES, LEARN, PREDICT, Batch
from workbench.errors import WorkbenchError
from workbench.plugin import suggestion
from workbench.schema import MAX_CLASSES, Column, Schema
from workbench.tabular.categories import Categories
from workbench.tabular.cells import cells_of_objects
from workbench.tabular.inference import Head
from workbench.tabular.numbers import MISSING
from workbench.tabular.raw import CellError, Chunk, quoted
from workbench.tabular.stream import ColumnSettings

# Nothing writes into a batch's arrays, so all rows can share these.
_ONE, _NO_LABEL = np.ones(1), np.full(1, np.nan)
_PROBE, _UNLABELLED, _LABELLED = (
    np.full(1, flags, np.uint8) for flags in (PREDICT, ARRIVES, ARRIVES | LEARN)
)

_TARGET, _UNKNOWN = -1, -2


class _Cell:
    """Turns the values of one column into a batch's."""

    def __init__(self, column: Column, place: int) -> None:
        self.column, self.place = column, place
        self.is_number = column.type == "numeric"
        self.categories = Categories.known(column, MISSING) if column.type == "nominal" else None
        self.codes: dict[Any, float] = {}
        """Of the values met so far whose categories the schema has."""

    def read(self, value: Any) -> Any:
        if self.categories is not None:
            return self._code(self.categories, value)
        if self.column.type == "text":
            return value if isinstance(value, str) else self._read_as_table(value)
        if value is None:
            return math.nan
        if isinstance(value, datetime) and value == value:
            return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
        try:
            number = float(value) if self.is_number else self._read_as_table(value)
        except (TypeError, ValueError, OverflowError):
            number = self._read_as_table(value)
        if math.isinf(number):
            raise WorkbenchError(f"{quoted(self.column.name)} is infinite. Give None for a missing value.")
        return number

    def _code(self, categories: Categories, value: Any) -> float:
        try:
            return self.codes[value]
        except KeyError:
            code = math.nan if _is_missing(value) else categories.code(value)
        except TypeError:
            raise WorkbenchError(
                f"{quoted(self.column.name)} must be one value, not {value!r:.60}."
            ) from None
        if code < len(self.column.categories):
            self.codes[value] = code
        return code

    def _read_as_table(self, value: Any) -> Any:
        name, chunk = self.column.name, record_chunk({self.column.name: value})
        try:
            return Head([chunk], ColumnSettings(), [name]).reader(name, self.column.type).read(chunk)[0]
        except CellError as error:
            raise WorkbenchError(f"Column {quoted(name)}: {error}") from None


class RecordReader:
    """Reads dicts by a schema. A key that is left out is a missing value."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        columns = (*schema.features, *schema.extras)
        self.cells = [_Cell(column, place) for place, column in enumerate(columns)]
        self.target = _Cell(schema.target, _TARGET)
        self.by_key: dict[Any, _Cell] = {cell.column.name: cell for cell in (self.target, *self.cells)}
        self.blank = [None if column.type == "text" else math.nan for column in columns]
        self.unsettled: list[_Cell] = []
        """The cells that may have met a new category."""

    def probe(self, record: Mapping[Any, Any], position: int) -> Batch:
        """A row to predict. A category that the schema lacks counts as missing."""
        values = self._values(record, strict=False)
        for cell in self.unsettled:
            if values[cell.place] >= len(cell.column.categories):
                values[cell.place] = math.nan
        return self._batch(values, _NO_LABEL, _ONE, _PROBE, position)

    def arrival(self, record: Mapping[Any, Any], label: Any, weight: float | None, position: int) -> Batch:
        """A row to learn, under a schema that has its categories and its class."""
        values = self._values(record, strict=True)
        y = self.target.codes.get(label) if type(label) in (str, int, bool) else None
        if y is None:
            y = self._label(label)
        if weight is not None and not 0 <= weight < math.inf:
            raise WorkbenchError(f"A weight must be a number of at least 0, not {weight}.")
        if self.unsettled:
            self._grow()
        if y != y or weight == 0:
            return self._batch(values, _NO_LABEL, _ONE, _UNLABELLED, position)
        weights = _ONE if weight is None else np.array([weight], np.float64)
        return self._batch(values, np.array([y], np.float64), weights, _LABELLED, position)

    def _values(self, record: Mapping[Any, Any], strict: bool) -> list[Any]:
        while self.unsettled:
            cell = self.unsettled.pop()
            if cell.categories:
                cell.categories.forget(len(cell.column.categories))
        values, by_key = self.blank.copy(), self.by_key
        for key, value in record.items():
            cell = by_key.get(key) or self._find(key, record, strict)
            if cell.place < 0:
                continue
            if cell.is_number and type(value) is float and value - value == 0.0:
                values[cell.place] = value
                continue
            value = values[cell.place] = cell.read(value)
            if cell.categories and value >= len(cell.column.categories):
                self.unsettled.append(cell)
        return values

    def _label(self, label: Any) -> float:
        code: float = self.target.read(label)
        classes = self.schema.classes
        if self.target.categories and code >= len(classes):
            self.unsettled.append(self.target)
            fraction = isinstance(label, float) and not label.is_integer()
            if code >= MAX_CLASSES or (
                fraction and classes and all(n.lstrip("-").isdigit() for n in classes)
            ):
                raise WorkbenchError(
                    f"The label {label!r:.60} would be class number {int(code) + 1:,}. If the labels are "
                    'amounts, start the model with task="regression".'
                )
        return code

    def _find(self, key: Any, record: Mapping[Any, Any], strict: bool) -> _Cell:
        if cell := self.by_key.get(str(key).strip()):
            self.by_key[key] = cell
            return cell
        names = [cell.column.name for cell in self.cells]
        if strict or not all(name in record for name in names):
            raise WorkbenchError(
                f"The model has no column {quoted(str(key))}, and its columns are fixed by its first rows. "
                + suggestion(str(key), names)
            )
        return _IGNORED

    def _grow(self) -> None:
        for cell in self.unsettled:
            if cell.categories:
                cell.column = cell.categories.column
        self.unsettled.clear()
        features = tuple(cell.column for cell in self.cells[: len(self.schema.features)])
        self.schema = replace(self.schema, features=features, target=self.target.column)

    def _batch(self, values: list[Any], y: Any, weight: Any, flags: Any, position: int) -> Batch:
        schema, extras = self.schema, {}
        for column in reversed(schema.extras):
            extras[column.name] = np.array([values.pop()], object if column.type == "text" else np.float64)
        place = np.array([position], np.int64)
        return Batch(schema, np.array([values], np.float64), y, weight, flags, place, place, None, extras)


_IGNORED = _Cell(Column(""), _UNKNOWN)


def record_chunk(record: Mapping[Any, Any]) -> Chunk:
    cells = {str(key).strip(): [None if _is_missing(value) else value] for key, value in record.items()}
    return Chunk({name: cells_of_objects(values) for name, values in cells.items()}, 1)


def _is_missing(value: Any) -> bool:
    return value is None or pd.isna(value) is True
