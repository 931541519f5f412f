"""Predicting and learning dicts and DataFrames, for a loop that the user writes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from workbench.arrays import Floats
from workbench.batch import ARRIVES, LEARN, PREDICT, Batch
from workbench.errors import WorkbenchError
from workbench.learner import Learner, Model
from workbench.plugin import suggestion
from workbench.randomness import derive_seed
from workbench.records import RecordReader, record_chunk
from workbench.schema import ColumnType, Schema, Task
from workbench.tabular.encoder import Encoder
from workbench.tabular.frames import encode_frame, read_frame
from workbench.tabular.inference import Head
from workbench.tabular.raw import Chunk
from workbench.tabular.stream import ColumnSettings

_ROWS_AT_ONCE = 16_384
_FAR_AHEAD = 2**40
_MAX_UNSETTLED_ROWS = 10_000

# What a loop adds to a model's attributes, so that it is saved with the model.
_ROWS, _TEXT_LABELS = "rows_from_loop", "labels_are_text"

_readers: WeakKeyDictionary[Model, RecordReader] = WeakKeyDictionary()
_class_values: WeakKeyDictionary[Model, tuple[tuple[str, ...], list[Any]]] = WeakKeyDictionary()


class LoopModel:
    """A model that takes its columns from the first rows that it learns.

    Until then it predicts None, or 0 if the task is known to be regression.
    """

    def __init__(
        self,
        learner: Learner,
        target: str | None = None,
        *,
        task: Task | None = None,
        text: Sequence[str] | str = (),
        seed: int = 1,
    ) -> None:
        self.learner, self.seed = learner, seed
        self.settings = ColumnSettings(
            target=target,
            task=task or (learner.tasks[0] if len(learner.tasks) == 1 else None),
            types=dict.fromkeys([text] if isinstance(text, str) else text, "text"),
        )
        self.model: Model | None = None
        self._blank: set[Any] = set()
        """Columns that have had no value yet, so that their types are open."""
        self._lessons: list[tuple[Any, Any, Any]] = []
        """What was learned meanwhile, to learn again if one of them is not numeric."""

    def predict(self, rows: Any) -> Any:
        if self.model is not None:
            return predict(self.model, self._blanked(rows))
        guess = 0.0 if self.settings.task == "regression" else None
        return pd.Series([guess] * len(rows), rows.index) if _is_frame(rows) else guess

    def predict_proba(self, rows: Any) -> Any:
        if self.model is not None:
            return predict_proba(self.model, self._blanked(rows))
        return pd.DataFrame(index=rows.index) if _is_frame(rows) else {}

    def learn(self, rows: Any, labels: Any = None, weight: Any = None) -> None:
        if self.model is not None and not self._blank:
            return learn(self.model, rows, labels, weight)
        if _is_frame(rows) and not len(rows):
            return None
        model, settings, empty = self.model, self.settings, _empty_columns(rows)
        if model is None:
            model = self._build(self._schema_of(rows, labels, settings))
            numeric = {column.name for column in model.schema.features if column.type == "numeric"}
            blank = {key for key in empty if str(key) in numeric}
        else:
            blank = {key for key in self._blank if key in empty or key not in rows}
            if types := _types_unless_numeric(rows, self._blank - blank):
                settings = settings.but(types=settings.types | types)
                model = self._build(self._schema_of(*self._lessons[0][:2], settings))
                for lesson in self._lessons:
                    learn(model, *lesson)
        learn(model, rows, labels, weight)
        self.model, self.settings = model, settings
        self._blank = blank if vars(model)[_ROWS] <= _MAX_UNSETTLED_ROWS else set()
        if self._blank:
            self._lessons.append(deepcopy((rows, labels, weight)))
        else:
            self._lessons.clear()
        return None

    def _build(self, schema: Schema) -> Model:
        # The seed is the one that a run gives its learners.
        return self.learner.build(schema, derive_seed(self.seed, "learner", 0))

    def _blanked(self, rows: Any) -> Any:
        """The rows with no values in columns of which nothing has been learned."""
        if not self._blank:
            return rows
        rows = rows.copy() if _is_frame(rows) else dict(rows)
        for key in self._blank:
            rows[key] = np.nan
        return rows

    def _schema_of(self, rows: Any, labels: Any, settings: ColumnSettings) -> Schema:
        target, task = settings.target, settings.task
        if labels is None and target is None:
            raise WorkbenchError(
                "The first rows have no labels. Pass them, as in learn(x, y), or name their column, as in "
                'new_model(target="class").'
            )
        names = [str(name) for name in rows.keys()]  # noqa: SIM118 (a Series iterates over values)
        if labels is None and target not in names:
            raise WorkbenchError(
                f'The first rows have no column "{target}". {suggestion(str(target), names)} '
                "To begin without labels, give it as None."
            )
        if labels is None and task is None and pd.isna(pd.Series(rows.get(target), dtype=object)).all():
            raise WorkbenchError(
                f'The first rows have no labels in "{target}", so the task is not known. '
                'Give it, as in new_model(task="classification").'
            )
        target = target or str(getattr(labels, "name", None) or "target")
        if _is_frame(rows):
            frame = _with_labels(rows, target, labels)
            return infer_schema(frame, settings.but(target=target, task=task or _task_of(frame[target])))
        record = {str(key): value for key, value in rows.items()}
        label = record[target] = record.get(target) if labels is None else labels
        settings = settings.but(target=target, task=task or _task_of(pd.Series([label])))
        return _infer([record_chunk(record)], settings)


def infer_schema(frame: pd.DataFrame, settings: ColumnSettings) -> Schema:
    return _infer(list(read_frame(frame).chunks), settings)


def predict(model: Model, rows: Any) -> Any:
    schema = model.schema
    if type(rows) is not dict and _is_frame(rows):
        votes = probe_frame(model, rows)
        if schema.task == "regression":
            return pd.Series(votes[:, 0], rows.index, name=schema.target.name)
        classes = pd.Series(_classes(model) or [None], name=schema.target.name)
        return classes.take(votes.argmax(axis=1)).set_axis(rows.index)
    weights = _probe_record(model, rows)
    if schema.target.type == "numeric":
        return weights[0]
    return _classes(model)[weights.index(max(weights))] if schema.classes else None


def predict_proba(model: Model, rows: Any) -> Any:
    if model.schema.task == "regression":
        raise WorkbenchError("This model predicts numbers, so it has no probabilities. Use predict.")
    classes = _classes(model)
    if type(rows) is not dict and _is_frame(rows):
        return pd.DataFrame(probe_frame(model, rows)[:, : len(classes)], rows.index, classes)
    return dict(zip(classes, _probe_record(model, rows), strict=False))


def learn(model: Model, rows: Any, labels: Any, weight: Any) -> None:
    state, target = vars(model), model.schema.target.name
    if type(rows) is not dict and _is_frame(rows):
        _check_dense(model.schema)
        frame = _with_labels(rows, target, labels)
        if not len(frame):
            return
        label = next(iter(frame[target].dropna()), None) if target in frame else None
        learn_batch(model, _weighted(encode_frame(frame, model.schema), weight))
    else:
        label, position = rows.get(target) if labels is None else labels, state.get(_ROWS, 0)
        model.step(_reader(model).arrival(rows, label, weight, position))
        state[_ROWS] = position + 1
    if type(label) is str and _TEXT_LABELS not in state:
        state[_TEXT_LABELS] = True
        _class_values.pop(model, None)


def learn_batch(model: Model, batch: Batch) -> None:
    """Let the rows arrive in order, after those of earlier calls."""
    first = vars(model).get(_ROWS, 0)
    position = np.arange(first, first + len(batch), dtype=np.int64)
    _step(model, batch.but(flags=batch.flags & np.uint8(ARRIVES | LEARN), position=position, now=position))
    vars(model)[_ROWS] = first + len(batch)


def probe_batch(model: Model, batch: Batch, ordered: bool = True) -> Floats:
    """Predictions for the rows that come next or, if not `ordered`, for rows far from any learned."""
    now = np.full(len(batch), vars(model).get(_ROWS, 0), np.int64)
    position = now + (np.arange(len(batch)) if ordered else _FAR_AHEAD)
    flags, y = np.full(len(batch), PREDICT, np.uint8), np.full(len(batch), np.nan)
    return _step(model, batch.but(y=y, flags=flags, position=position, now=now))


def probe_frame(model: Model, frame: pd.DataFrame, ordered: bool = True) -> Floats:
    """Predictions for a frame, in which a category that the model has not met counts as missing."""
    schema = model.schema
    _check_dense(schema)
    batch = encode_frame(frame.drop(columns=schema.target.name, errors="ignore"), schema)
    unknown = schema.is_nominal & (batch.x >= schema.category_counts)
    return probe_batch(model, batch.but(schema=schema, x=np.where(unknown, np.nan, batch.x)), ordered)


def _step(model: Model, batch: Batch) -> Floats:
    starts = range(0, len(batch), _ROWS_AT_ONCE)
    votes = [model.step(batch.slice(start, start + _ROWS_AT_ONCE)) for start in starts]
    return np.concatenate([np.empty((0, model.schema.outputs)), *votes])


def _probe_record(model: Model, record: Mapping[Any, Any]) -> list[float]:
    return model.step(_reader(model).probe(record, vars(model).get(_ROWS, 0))).tolist()[0]


def _reader(model: Model) -> RecordReader:
    reader = _readers.get(model)
    if reader is None or reader.schema is not model.schema:
        _check_dense(model.schema)
        reader = _readers[model] = RecordReader(model.schema)
    return reader


def _classes(model: Model) -> list[Any]:
    """The classes as the user gave them. A schema has only their names, so 1 and True are read back."""
    names, known = model.schema.classes, _class_values.get(model)
    if known is None or known[0] is not names:
        values = list(names) if vars(model).get(_TEXT_LABELS) else _values_of(names)
        known = _class_values[model] = names, values
    return known[1]


def _values_of(names: Sequence[str]) -> list[Any]:
    if set(names) <= {"False", "True"}:
        return [name == "True" for name in names]
    with suppress(ValueError):
        numbers = [int(name) if name.lstrip("-").isdigit() else float(name) for name in names]
        if list(map(str, numbers)) == list(names):
            return numbers
    return list(names)


def _infer(chunks: Sequence[Chunk], settings: ColumnSettings) -> Schema:
    try:
        return Encoder.infer(chunks, settings).schema
    except WorkbenchError as error:
        raise WorkbenchError(f"The first rows cannot be used: {error}") from None


def _empty_columns(rows: Any) -> set[Any]:
    return {key for key, cells in rows.items() if np.all(pd.isna(cells))}


def _types_unless_numeric(rows: Any, keys: set[Any]) -> dict[str, ColumnType]:
    if not keys:
        return {}
    if _is_frame(rows):
        chunks = list(read_frame(rows[list(keys)]).chunks)
    else:
        chunks = [record_chunk({key: rows[key] for key in keys})]
    names = list(chunks[0].columns)
    head = Head(chunks, ColumnSettings(), names)
    return {name: type for name in names if (type := head.type_of(name)) != "numeric"}


def _task_of(labels: pd.Series) -> Task | None:
    # A few rows that happen to hold whole floats are no sign of classes.
    return "regression" if labels.dtype.kind == "f" and labels.notna().all() and len(labels) < 100 else None


def _with_labels(frame: pd.DataFrame, target: str, labels: Any) -> pd.DataFrame:
    frame = frame.rename(columns=str)
    if labels is None:
        return frame
    if np.ndim(labels) != 1 or len(labels) != len(frame):
        raise WorkbenchError(f"There are {len(frame):,} rows, so the labels must be a list of as many.")
    return frame.assign(**{target: pd.Series(labels).set_axis(frame.index)})


def _weighted(batch: Batch, weight: Any) -> Batch:
    if weight is None:
        return batch
    weights = np.asarray(weight, np.float64)
    if weights.shape not in ((), (len(batch),)) or not ((weights >= 0) & (weights < np.inf)).all():
        raise WorkbenchError("Give one weight, or one for each row, and each a number of at least 0.")
    weights = np.broadcast_to(weights, len(batch))
    return Batch.of(
        batch.schema, batch.x, np.where(weights > 0, batch.y, np.nan), weights, None, batch.extras
    )


def _is_frame(rows: Any) -> bool:
    if not isinstance(rows, pd.DataFrame | pd.Series | Mapping):
        raise WorkbenchError(
            f"Give one row as a dict, or several as a DataFrame, not a {type(rows).__name__}. "
            "For arrays, use learner.to_sklearn()."
        )
    return isinstance(rows, pd.DataFrame)


def _check_dense(schema: Schema) -> None:
    if schema.sparse_width:
        raise WorkbenchError(
            "This model learned from sparse rows, which have no column names. "
            "For sparse matrices, use learner.to_sklearn()."
        )
