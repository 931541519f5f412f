"""The built-in plugins, and small ones that put given data through the engine."""

from typing import Any

import numpy as np

from workbench.batch import Batch
from workbench.learner import Learner, Model
from workbench.registry import registry
from workbench.schema import Column, Schema
from workbench.stream import Source, Stream


def built_in(kind):
    return [each for each in registry().all(kind).values() if each.__module__.startswith("workbench.")]


class Given(Stream):
    """Rows whose features are the votes that Echo will give."""

    truth: Any
    votes: Any
    weight: Any = None
    classes: int = 2
    """0 for regression."""

    def start(self, seed=1):
        votes = np.array(self.votes, float).reshape(len(self.truth), -1)
        features = tuple(Column(f"vote{index}") for index in range(votes.shape[1]))
        target = Column.nominal("y", *map(str, range(self.classes))) if self.classes else Column("y")
        schema = Schema(features, target)
        return Source(schema, [Batch.of(schema, votes, self.truth, self.weight)])


class Echo(Learner):
    """Predicts what the features say, and fails at a row if told to."""

    tasks = ("classification", "regression")
    fail_at: int | None = None

    def start(self, schema, seed=1):
        return EchoModel(schema, self.fail_at)


class EchoModel(Model):
    def __init__(self, schema, fail_at):
        super().__init__(schema)
        self.fail_at = fail_at

    def process(self, batch, votes):
        if self.fail_at is not None and batch.position[-1] >= self.fail_at:
            raise RuntimeError("out of cheese")
        votes[:] = batch.x[:, : votes.shape[1]]
