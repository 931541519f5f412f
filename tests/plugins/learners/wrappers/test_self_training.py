import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tests.plugins.transforms.rows import CLASS
from workbench import run
from workbench.batch import LEARN, Batch
from workbench.learner import Model
from workbench.plugins.evaluators import Prequential
from workbench.plugins.learners import LogisticRegression, Pipeline, SelfTraining
from workbench.plugins.learners.wrappers.self_training import SelfTrainer
from workbench.plugins.streams import SEA, Table
from workbench.plugins.transforms import RecentLabels
from workbench.schema import Column, Schema


class Told(Model):
    """Its one feature is its probability of the second class."""

    def __init__(self, schema):
        super().__init__(schema)
        self.learned = []

    def process(self, batch, votes):
        votes[:] = np.column_stack([1 - batch.x, batch.x])
        self.learned += [
            (batch.position[row], batch.y[row], batch.weight[row]) for row in batch.flagged(LEARN)
        ]


@pytest.mark.parametrize("size", [1, 3, 100])
def test_confident_rows_are_learned_after_the_warm_up_and_within_their_class_weight(size):
    schema = Schema((Column("p"),), CLASS)
    rows = Batch.of(schema, [0.5, 0.99, 0.5, 0.5, 0.95, 0.6, 0.02, 0.97], [0, np.nan, 1, 0] + [np.nan] * 4)
    model = SelfTrainer(SelfTraining(warm_up=3, every=4, weight=1), schema, Told(schema))
    for start in range(0, len(rows), size):
        model.step(rows.slice(start, start + size))
    assert model.inner.learned == [(0, 0, 1), (2, 1, 1), (3, 0, 1), (4, 1, 0.5), (6, 0, 1), (7, 1, 0.5)]


def test_unlabelled_rows_help_where_classes_form_clusters():
    random = np.random.default_rng(0)
    y = random.integers(2, size=20_000)
    stream = Table(frame=pd.DataFrame(random.normal(size=(len(y), 100)) + 0.35 * y[:, None]).assign(y=y))
    learners = [LogisticRegression(), SelfTraining(weight=100)]
    plain, taught = run(stream, learners, Prequential(labelled=0.01)).summary.accuracy
    assert taught > plain + 0.01


def test_with_every_label_at_hand_it_is_its_learner():
    plain, taught = run(SEA(), [LogisticRegression(), SelfTraining()], instances=2000).summary.to_numpy()
    assert_array_equal(plain[:3], taught[:3])


def test_the_steps_of_a_pipeline_get_only_real_labels():
    steps = [RecentLabels()]
    learners = [SelfTraining(learner=Pipeline(steps=steps), confidence=0.6), Pipeline(steps=steps)]
    result = run(SEA(), learners, Prequential(labelled=0.1), instances=3000)
    taught, plain = (result.model(index).transformers[0].buffers.entered for index in (0, 1))
    assert result.model().inner.guessed.sum() > 0
    assert taught == plain
