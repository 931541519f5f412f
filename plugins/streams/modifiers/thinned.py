"""What the streams share that drop some of another stream's rows."""

import numpy as np

from workbench.arrays import Bools
from workbench.batch import Batch
from workbench.events import Drift
from workbench.plugins.streams.modifiers.modifier import Modified
from workbench.plugins.streams.modifiers.transition import span, spanning
from workbench.stream import Source


class Thinned(Modified):
    """Keeps the rows that `choose` marks, and moves true drifts to where their rows now are."""

    def __init__(self, inner: Source, expected_share: float = 1.0) -> None:
        self.seen = self.kept = 0
        self._expected_share = expected_share
        self._places: dict[int, int] = {}
        super().__init__(inner)
        self.length = inner.length and self._place(inner.length)

    def choose(self, batch: Batch) -> Bools:
        raise NotImplementedError

    def alter(self, batch: Batch) -> Batch:
        keep = self.choose(batch)
        for row in (row for drift in self.inner.drifts or () for row in span(drift)):
            if 0 <= row - self.seen < len(batch):
                self._places[row] = self.kept + int(keep[: row - self.seen].sum())
        self.seen += len(batch)
        self.kept += int(keep.sum())
        self.length = self.inner.length and self._place(self.inner.length)
        return batch.take(np.flatnonzero(keep))

    def true_drifts(self) -> tuple[Drift, ...] | None:
        return self.inner.drifts and tuple(spanning(*map(self._place, span(d))) for d in self.inner.drifts)

    def _place(self, row: int) -> int:
        """The rows kept before one of the inner stream; an estimate, until that row has come."""
        share = self.kept / self.seen if self.seen else self._expected_share
        return self._places.get(row, self.kept + round((row - self.seen) * share))
