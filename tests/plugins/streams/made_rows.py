"""Reading a stream's rows, and a stream of given batches, for tests."""

from typing import Any

import numpy as np

from workbench.batch import Batch
from workbench.schema import Column, Schema
from workbench.stream import Source, Stream


def read(stream, count=None, seed=1):
    """The first rows as one batch, and the source that gave them."""
    with stream.start(seed) as source:
        return Batch.join(list(source.batches(count))), source


def rows(stream, count=20_000, seed=1):
    return read(stream, count, seed)[0]


def class_names(batch):
    return [None if np.isnan(code) else batch.schema.classes[int(code)] for code in batch.y]


class Given(Stream):
    blocks: Any

    def start(self, seed=1):
        return Source(self.blocks[0].schema, self.blocks, length=sum(map(len, self.blocks)))


def counted(tag, count, block=700):
    """Rows that say which stream they are from, and which of its rows they are."""
    schema = Schema((Column("tag"), Column("number")), Column.nominal("class", "even", "odd"))
    numbers = np.arange(count)
    whole = Batch.of(schema, np.column_stack([np.full(count, tag), numbers]), numbers % 2)
    return Given(blocks=[whole.slice(start, start + block) for start in range(0, max(count, 1), block)])
