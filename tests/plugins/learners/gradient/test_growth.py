import numpy as np
import pytest

from tests.plugins.learners.gradient.rows import batch_of, predictions
from workbench import Learner
from workbench.plugins.evaluators import Prequential

NAMES = [
    "LogisticRegression",
    "LinearSVM",
    "MLP",
    "MultinomialNaiveBayes",
    "WindowedBoosting",
    "KNN",
    "SAMKNN",
    "Auto",
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("delay", [0, 30])
def test_late_classes_and_categories_equal_declared_ones(name, delay):
    random, learner = np.random.default_rng(1), Learner.model_validate(name)
    counts = np.repeat([1, 2, 3, 10], 100)
    x = np.column_stack([random.normal(size=400), random.integers(0, counts, (2, 400)).T])
    y = np.where(random.random(400) < 0.7, x[:, 1], random.integers(0, counts))
    declared = batch_of(x, y, 20, [15, 15])
    rows = Prequential(delay=delay).start(declared.schema).plan(declared)[0].batch
    expected, model = predictions(learner, rows), None
    for count in np.unique(counts):
        places, schema = np.flatnonzero(counts[rows.now] == count), batch_of(x, y, count, [count] * 2).schema
        model = model or learner.build(schema)
        found = model.step(rows.take(places).but(schema=schema))
        # Until the first label, every declared class is as likely as any other.
        compared = (rows.now[places] > delay + 5) & (rows.flags[places] & 1 > 0)
        assert np.array_equal(found[compared], expected[places[compared], :count])


@pytest.mark.parametrize("name", NAMES)
def test_no_features_and_wild_values_give_valid_probabilities(name):
    wild = np.random.default_rng(2).choice([0, 1, 1e-300, 1e149, -1e300, np.inf, np.nan], (300, 3))
    for x in (wild, wild[:, :0]):
        votes = predictions(Learner.model_validate(name), batch_of(x, np.arange(300) % 3, 3))
        assert votes.sum(axis=1) == pytest.approx(1)
