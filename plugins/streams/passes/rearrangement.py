"""What the streams share that need all of another stream's rows."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from pydantic import Field

from workbench.batch import Batch
from workbench.errors import WorkbenchError
from workbench.experiment import GENERATED_INSTANCES
from workbench.plugin import MAX_INSTANCES
from workbench.plugins.streams.modifiers.modifier import Modifier
from workbench.stream import Source
from workbench.tabular.spool import Spool

SORTED_BYTES = 64 * 2**20
"""Rows that take more than this are split among files before they are put in order."""

_PILE_BITS = 6
_KEY_BITS = 60
_TEXT_OVERHEAD = 60


class Rearrangement(Modifier):
    instances: int | None = Field(None, ge=1, le=MAX_INSTANCES)
    """Use only the stream's first rows. If empty: all of a file, or 100,000 from a generator."""

    def limit(self, source: Source) -> int | None:
        if self.instances is None and not self.stream.is_repeatable():
            raise WorkbenchError(
                f"{self.title} needs a stream that ends, and a live one may not. Set instances."
            )
        return self.instances or (GENERATED_INSTANCES if source.endless else None)


class Rearranged(Source):
    """Rows out of their order, so that the stream's clock is a clock no more."""

    def __init__(self, inner: Source, limit: int | None) -> None:
        self.inner, self._limit = inner, limit
        self.progress: dict[str, str | int] = {}
        super().__init__(replace(inner.schema, time=None), self.rearrange(), length=self.inner_length())

    def rearrange(self) -> Iterator[Batch]:
        raise NotImplementedError

    def inner_length(self) -> int | None:
        return min(filter(None, (self._limit, self.inner.length)), default=None)

    def inner_batches(self) -> Iterator[Batch]:
        known = self.inner.schema
        for batch in self.inner.batches(self._limit):
            if batch.schema is not known:
                known, self.schema = batch.schema, replace(batch.schema, time=None)
            yield batch.but(schema=self.schema)
        self.inner.close()

    def status(self) -> dict[str, str | int]:
        return self.inner.status() | self.progress

    def close(self) -> None:
        super().close()
        self.inner.close()


def shuffled(batches: Iterable[Batch], random: np.random.Generator) -> Iterator[Batch]:
    """The rows sorted by a random key each. Empty batches come meanwhile, so that a run can stop."""
    keyed = (batch.but(position=random.integers(2**_KEY_BITS, size=len(batch))) for batch in batches)
    return _sorted(keyed, _KEY_BITS)


def _sorted(batches: Iterable[Batch], bits: int) -> Iterator[Batch]:
    """By `position`, in which only the lowest `bits` differ."""
    held: list[Batch] = []
    piles: list[Spool] = []
    size, bits = 0, bits - _PILE_BITS
    with ExitStack() as stack:
        for batch in batches:
            schema = batch.schema
            held += [batch] if len(batch) else []
            size += _bytes(batch)
            if size > (SORTED_BYTES // 4 if piles else SORTED_BYTES) and bits >= 0:
                piles = piles or [stack.enter_context(Spool()) for _ in range(2**_PILE_BITS)]
                _deal(held, piles, bits)
                size = 0
            yield batch.take(np.arange(0))
        if piles:
            _deal(held, piles, bits)
            for pile in piles:
                yield from _sorted(pile.batches(schema), bits)
                pile.close()
        elif held:
            rows = Batch.join(held).but(schema=schema)
            held.clear()
            order = np.argsort(rows.position)
            for start in range(0, len(order), 16_384):
                yield rows.take(order[start : start + 16_384])


def _deal(held: list[Batch], piles: list[Spool], bits: int) -> None:
    if held:
        rows = Batch.join(held)
        held.clear()
        chosen = ((rows.position >> bits) % len(piles)).astype(np.uint8)
        shares = np.split(np.argsort(chosen, kind="stable"), np.cumsum(np.bincount(chosen))[:-1])
        for pile, share in zip(piles, shares, strict=False):
            pile.add(rows.take(share))


def _bytes(batch: Batch) -> int:
    size = batch.x.nbytes + len(batch) * 8 * (5 + len(batch.extras))
    if batch.sparse:
        size += 12 * int(batch.sparse.starts[-1] - batch.sparse.starts[0])
    texts = (cells for cells in batch.extras.values() if cells.dtype == object)
    return size + sum(len(text) + _TEXT_OVERHEAD for cells in texts for text in cells if text)
