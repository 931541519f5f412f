"""A stream's rows in bounded memory: all of a short stream, and an even sample of a long one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.batch import Batch, dense_features, dense_schema
from workbench.errors import WorkbenchError
from workbench.plugin import suggestion
from workbench.schema import Column, Schema
from workbench.stream import Source

MOST_ROWS, MOST_CELLS, MOST_COLUMNS = 2**17, 2**23, 2_000
_BLOCK_CELLS = 2**20
_MIXER = np.uint64(0x9E3779B97F4A7C15)

Span = tuple[int, int]
"""The rows from one place up to another."""


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Batch
    """One row, chosen at random, out of every `stride`. Its `position` is its place in the stream."""
    stride: int
    total: int
    """The rows of the whole stream."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The features, and last the target if there is one."""
        schema = self.rows.schema
        return schema.features if self.target is None else (*schema.features, schema.target)

    @cached_property
    def target(self) -> int | None:
        """The target's index among the columns."""
        return None if np.isnan(self.rows.y).all() else len(self.rows.schema.features)

    def column_named(self, name: str) -> int:
        names = [column.name for column in self.columns]
        if name not in names:
            raise WorkbenchError(f'There is no column "{name}". {suggestion(name, names)}')
        return names.index(name)

    def cells(self, column: int, span: Span | None = None) -> Floats:
        return cells_of(self.rows if span is None else self.part(span), column)

    def part(self, span: Span) -> Batch:
        """The sample's rows within a span of the stream."""
        return self.rows.slice(*map(self.index_of, span))

    def row_at(self, index: int) -> int:
        return min(index * self.stride, self.total)

    def places_of(self, rows: Batch) -> Floats:
        """Where any rows of the stream lie among the sample's."""
        return np.asarray((rows.position + 0.5) / self.stride - 0.5)

    def index_of(self, row: float) -> int:
        return int(np.searchsorted(self.rows.position, row))

    @cached_property
    def clock(self) -> Column | None:
        schema = self.rows.schema
        return schema.extras[0] if schema.time and np.isfinite(self.rows.extras[schema.time]).any() else None

    @cached_property
    def calendar(self) -> list[float]:
        """The sample's rows in a day, a week and a year, if it has dates."""
        is_dated = self.clock and self.clock.type == "date"
        days = abs(float(self.time_at(self.total) - self.time_at(0))) / 86_400 if is_dated else 0
        return [len(self) / days * length for length in (1, 7, 365.25) if days]

    @cached_property
    def rows_per_tick(self) -> float:
        """How many of the sample's rows share a time, on average."""
        return len(self) / len(np.unique(self.rows.extras[self.clock.name])) if self.clock else 1.0

    def time_at(self, rows: Floats | float) -> Floats:
        """The stream's own time at some rows. It must have a clock."""
        assert self.clock
        times = self.rows.extras[self.clock.name]
        known = np.isfinite(times)
        return np.asarray(np.interp(rows, self.rows.position[known], times[known]))


def cells_of(rows: Batch, column: int) -> Floats:
    """A feature's cells, or the target's. Infinity counts as missing."""
    cells = rows.y if column == rows.x.shape[1] else rows.x[:, column]
    return np.where(np.isfinite(cells), cells, np.nan)


def take_sample(source: Source, limit: int | None, on_progress: Callable[[float], object]) -> Sample:
    if (width := len(source.schema.features)) > MOST_COLUMNS:
        raise WorkbenchError(
            f"Diagnose takes at most {MOST_COLUMNS:,} columns, and there are {width:,}. Ignore some of them."
        )
    parts: list[Batch] = []
    halvings = 0
    for block in _blocks(source, limit):
        parts.append(block.take(_survivors(block.position, halvings)))
        while sum(map(len, parts)) > most_rows(block.schema):
            halvings += 1
            parts = [part.take(_survivors(part.position, halvings)) for part in parts]
        on_progress(source.position / (limit or source.length or np.inf))
    if not parts:
        raise WorkbenchError("The stream has no rows.")
    return Sample(Batch.join(parts), 2**halvings, source.position)


def read_spans(source: Source, spans: Sequence[Span], on_progress: Callable[[float], object]) -> list[Batch]:
    """Every row of each span, in one pass."""
    parts: list[list[Batch]] = [[] for _ in spans]
    end = max(stop for _, stop in spans)
    for block in _blocks(source, end):
        for found, (start, stop) in zip(parts, spans, strict=True):
            if len(inside := np.flatnonzero((block.position >= start) & (block.position < stop))):
                found.append(block.take(inside))
        on_progress(source.position / end)
    if source.position < end:
        raise WorkbenchError("The stream no longer gives the same rows. Has its file changed?")
    return [Batch.join(found) for found in parts]


def most_rows(schema: Schema) -> int:
    return min(MOST_ROWS, MOST_CELLS // (len(schema.features) + 1))


def takes_sparse(schema: Schema) -> bool:
    return len(schema.features) + schema.sparse_width <= MOST_COLUMNS


def _blocks(source: Source, limit: int | None) -> Iterator[Batch]:
    """The rows with only what is examined: sparse features as columns, and no extras but the clock."""
    for batch in map(_targets_as_features, source.batches(limit)):
        is_dense = takes_sparse(batch.schema)
        schema = dense_schema(batch.schema) if is_dense else batch.schema
        clock = tuple(column for column in schema.extras if column.name == schema.time)
        schema, step = (
            replace(schema, extras=clock, sparse_width=0),
            _BLOCK_CELLS // (len(schema.features) + 1),
        )
        for start in range(0, len(batch), step):
            part = batch.slice(start, start + step)
            extras = {column.name: part.extras[column.name] for column in clock}
            x = dense_features(part) if is_dense else part.x
            yield part.but(schema=schema, x=x, sparse=None, extras=extras)


def _targets_as_features(batch: Batch) -> Batch:
    """Several targets are examined as any other columns are. There is then no one rule to follow."""
    if batch.targets is None:
        return batch
    schema = replace(batch.schema, features=batch.schema.features + batch.schema.targets, targets=())
    x, y = np.hstack([batch.x, batch.targets]), np.full(len(batch), np.nan)
    return batch.but(schema=schema, x=x, y=y, targets=None)


def _survivors(positions: Ints, halvings: int) -> Ints:
    """Each halving keeps one of every two rows, by a hash. Every nth row could beat with a season."""
    kept = np.arange(len(positions))
    for level in range(halvings):
        place = positions[kept] >> level
        mixed = ((place >> 1) * 64 + level).astype(np.uint64) * _MIXER
        coin = ((mixed ^ (mixed >> np.uint64(29))) * _MIXER) >> np.uint64(63)
        kept = kept[(place & 1) == coin.astype(np.int64)]
    return kept
