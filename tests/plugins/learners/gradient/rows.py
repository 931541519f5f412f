"""Small batches for the tests of gradient learners, neighbours and Auto."""

import numpy as np

from workbench.batch import Batch, Sparse
from workbench.schema import Column, Schema


def nominal(name, count):
    return Column.nominal(name, *(f"v{code}" for code in range(count)))


def batch_of(x, y, classes=0, categories=(), weight=None):
    """The last features are nominal, with so many categories each. No classes means regression."""
    numbers = [Column(f"n{index}") for index in range(x.shape[1] - len(categories))]
    features = (*numbers, *(nominal(f"c{index}", count) for index, count in enumerate(categories)))
    return Batch.of(Schema(features, nominal("y", classes) if classes else Column("y")), x, y, weight)


def sparse_batch(columns, values, y, width, classes):
    """`columns` and `values` have a row per instance."""
    sparse = Sparse.of(np.arange(len(y) + 1) * columns.shape[1], columns.ravel(), values.ravel())
    schema = Schema((), nominal("y", classes), sparse_width=width)
    return Batch.of(schema, np.empty((len(y), 0)), y, sparse=sparse)


def topics(rows=1500, width=2**18):
    """Ten words a row, three of them from a vocabulary that belongs to the row's class."""
    random = np.random.default_rng(1)
    y = random.integers(0, 3, rows)
    words = np.hstack(
        [y[:, None] * 30 + random.integers(0, 30, (rows, 3)), random.integers(100, 2000, (rows, 7))]
    )
    return sparse_batch(words * 131 % width, np.ones(words.shape), y, width, 3)


def predictions(learner, batch):
    return learner.build(batch.schema).step(batch)


def late_accuracy(learner, batch):
    """Over the second half."""
    return (predictions(learner, batch).argmax(axis=1) == batch.y)[len(batch) // 2 :].mean()


def late_error(learner, batch):
    return np.abs(predictions(learner, batch)[:, 0] - batch.y)[len(batch) // 2 :].mean()
