from collections.abc import Iterator

import numpy as np
from pydantic import Field

from workbench.arrays import Bools
from workbench.batch import Batch
from workbench.errors import WorkbenchError
from workbench.events import Drift
from workbench.plugin import MAX_INSTANCES
from workbench.plugins.streams.modifiers.modifier import Modified, Modifier
from workbench.plugins.streams.modifiers.transition import span, spanning
from workbench.stream import Source
from workbench.tabular.spool import Spool


class Subsample(Modifier):
    """A random sample of a stream's rows, in their order. True drifts move to where their rows now are."""

    effect = "a sample of its rows"

    share: float = Field(0.1, gt=0, le=1)
    """The chance that a row is kept."""

    rows: int | None = Field(None, ge=1, le=MAX_INSTANCES)
    """If set, replaces the share: exactly this many rows, from the whole of a stream that ends."""

    def wrap(self, source: Source, seed: int) -> Source:
        if self.rows is None:
            return _ByChance(source, self.share, self.random(seed))
        if source.endless or not self.stream.is_repeatable():
            raise WorkbenchError(
                "An exact number of rows can be drawn only from a stream that ends. Set share."
            )
        return _ByCount(source, self.rows, self.random(seed))


class _ByChance(Modified):
    def __init__(self, inner: Source, share: float, random: np.random.Generator) -> None:
        self._share, self._random = share, random
        self._seen = self._kept = 0
        self._places: dict[int, int] = {}
        super().__init__(inner)
        self.length = inner.length and self._place(inner.length)

    def alter(self, batch: Batch) -> Batch:
        keep = self._choose(len(batch))
        for row in (row for drift in self.inner.drifts or () for row in span(drift)):
            if 0 <= row - self._seen < len(batch):
                self._places[row] = self._kept + int(keep[: row - self._seen].sum())
        self._seen += len(batch)
        self._kept += int(keep.sum())
        self.length = self.inner.length and self._place(self.inner.length)
        return batch.take(np.flatnonzero(keep))

    def true_drifts(self) -> tuple[Drift, ...] | None:
        return self.inner.drifts and tuple(spanning(*map(self._place, span(d))) for d in self.inner.drifts)

    def _choose(self, rows: int) -> Bools:
        return self._random.random(rows) < self._share

    def _place(self, row: int) -> int:
        """The rows kept before one of the inner stream; an estimate, until that row has come."""
        return self._places.get(row, self._kept + round((row - self._seen) * self._share))


class _ByCount(_ByChance):
    def __init__(self, inner: Source, rows: int, random: np.random.Generator) -> None:
        self._rows = rows
        self._chosen = np.arange(0)
        super().__init__(inner, min(rows / (inner.length or rows), 1), random)

    def _altered(self) -> Iterator[Batch]:
        with Spool() as spool:
            for batch in self.inner.batches():
                spool.add(batch)
                yield batch.take(np.arange(0))
            count = min(self._rows, spool.rows)
            self._chosen = np.sort(self._random.choice(spool.rows, count, replace=False, shuffle=False))
            for batch in spool.batches(self.inner.schema):
                kept = self.alter(batch)
                self.drifts, self.length = self.true_drifts(), count
                yield kept

    def _choose(self, rows: int) -> Bools:
        first, last = np.searchsorted(self._chosen, [self._seen, self._seen + rows])
        keep = np.zeros(rows, np.bool_)
        keep[self._chosen[first:last] - self._seen] = True
        return keep
