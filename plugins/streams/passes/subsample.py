from collections.abc import Iterator

import numpy as np
from pydantic import Field

from workbench.arrays import Bools
from workbench.batch import Batch
from workbench.errors import WorkbenchError
from workbench.plugin import MAX_INSTANCES
from workbench.plugins.streams.modifiers.modifier import Modifier
from workbench.plugins.streams.modifiers.thinned import Thinned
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


class _ByChance(Thinned):
    def __init__(self, inner: Source, share: float, random: np.random.Generator) -> None:
        self._share, self._random = share, random
        super().__init__(inner, share)

    def choose(self, batch: Batch) -> Bools:
        return self._random.random(len(batch)) < self._share


class _ByCount(Thinned):
    def __init__(self, inner: Source, rows: int, random: np.random.Generator) -> None:
        self._rows, self._random = rows, random
        self._chosen = np.arange(0)
        super().__init__(inner, min(rows / (inner.length or rows), 1))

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

    def choose(self, batch: Batch) -> Bools:
        first, last = np.searchsorted(self._chosen, [self.seen, self.seen + len(batch)])
        keep = np.zeros(len(batch), np.bool_)
        keep[self._chosen[first:last] - self.seen] = True
        return keep
