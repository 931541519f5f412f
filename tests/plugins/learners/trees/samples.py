"""Small streams for the tests of trees and ensembles."""

import numpy as np

from tests.plugins.streams import made_rows
from workbench.batch import Batch
from workbench.plugins.streams import File
from workbench.schema import Column, Schema


def batch_of(x, y, classes=2, categories=(), weight=None):
    """The first columns are nominal, with so many categories each. With no classes the target is a number."""
    x = np.column_stack([x]).astype(float)
    nominal = [Column.nominal(f"x{i}", *map(str, range(count))) for i, count in enumerate(categories)]
    numeric = [Column(f"x{i}") for i in range(len(categories), x.shape[1])]
    target = Column.nominal("y", *map(str, range(classes))) if classes else Column("y")
    return Batch.of(Schema((*nominal, *numeric), target), x, y, weight)


def mixed(rows, classes=3, numbers=3, seed=0):
    """Categories and numbers that matter, gaps, and uneven weights."""
    random = np.random.default_rng(seed)
    x = np.column_stack(
        [random.integers(0, 3, rows), random.zipf(1.7, rows) % 40, random.normal(size=(rows, numbers))]
    )
    score = (x[:, 0] + 2 * (x[:, 1] == 1) + 1.5 * x[:, 2] + x[:, -1] * x[:, 0]) * classes / 8
    y = np.floor(score % classes) if classes else x[:, 0] + x[:, 2]
    x[random.random(x.shape) < 0.1] = np.nan
    return batch_of(x, y, classes, (3, 40), random.uniform(0.2, 2.0, rows))


def flipping(rows, at):
    """The class follows the first of four features, and from one row on its opposite."""
    x = np.random.default_rng(1).random((rows, 4))
    return batch_of(x, (x[:, 0] > 0.5) ^ (np.arange(rows) >= at))


def read(stream, rows=None, seed=1):
    return made_rows.rows(stream, rows, seed)


def hits(learner, batch, seed=1):
    return learner.build(batch.schema, seed).step(batch).argmax(axis=1) == batch.y


def trained(learner, batch):
    model = learner.build(batch.schema)
    model.step(batch)
    return model


def points_over_moa(learner, public_file, moa, seeds=1):
    """Accuracy less MOA's, in points, on each public file. MOA's is test-then-train with its defaults."""
    names = ("elecNormNew.arff", "weather.csv", "pendigits.arff", "soybean.arff")
    batches = [read(File(path=public_file(name), task="classification")) for name in names]
    ours = [np.mean([hits(learner, batch, seed).mean() for seed in range(seeds)]) for batch in batches]
    return 100 * np.array(ours) - moa
