"""A plugin file, so that the command line and helper processes can name the shapes too."""

from functools import cache
from itertools import cycle

import numpy as np

from tests.benchmarks.shapes import SHAPES
from workbench.batch import Batch, Sparse
from workbench.plugins.streams import Table
from workbench.schema import Column, Schema
from workbench.stream import Source, Stream


class Shape(Stream):
    """The rows of one of the benchmarks' tables, over and over, at no cost."""

    compiled = True

    name: str = "Sparse"
    """A key of SHAPES, or Sparse."""

    def start(self, seed=1):
        batches = _batches(self.name)
        return Source(batches[0].schema, cycle(batches), endless=True)


@cache
def _batches(name):
    if name == "Sparse":
        return [_sparse(20_000, 5_000, 30)]
    with Table(frame=SHAPES[name]()).start() as source:
        batches = list(source.batches())
    return [batch.but(schema=source.schema) for batch in batches]


def _sparse(rows, width, filled):
    random, band = np.random.default_rng(5), width // filled
    columns = random.zipf(1.3, (rows, filled)) % band + band * np.arange(filled)
    values = random.integers(1, 4, (rows, filled))
    score = (random.normal(size=width)[columns] * values).sum(axis=1)
    schema = Schema((), Column.nominal("target", "no", "yes"), sparse_width=width)
    sparse = Sparse.of(np.arange(rows + 1) * filled, columns.ravel(), values.ravel())
    return Batch.of(schema, [], score > np.median(score), sparse=sparse)
