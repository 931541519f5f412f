import math

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from tests.plugins.learners.trees.samples import batch_of, mixed, trained
from tests.plugins.learners.trees.test_hoeffding_tree import twin_votes
from tests.plugins.learners.trees.twin import TwinTree
from workbench.batch import PREDICT
from workbench.plugins.learners import NaiveBayes


def test_agrees_with_the_twin():
    batch = mixed(150, classes=9, numbers=10)
    twin = TwinTree(batch.schema, grace_period=math.inf, leaves="naive_bayes")
    assert NaiveBayes().build(batch.schema).step(batch) == pytest.approx(twin_votes(twin, batch), abs=1e-8)


def test_on_categories_comes_to_laplaces_smoothing():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 2001)
    batch = batch_of(random.integers(0, 30, (2001, 20)) + y[:, None], y, categories=[31] * 20)
    expected = CategoricalNB().fit(batch.x[:-1], y[:-1]).predict_proba(batch.x[-1:])
    assert NaiveBayes().build(batch.schema).step(batch)[-1:] == pytest.approx(expected, abs=1e-9)


def test_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 20_020)
    batch = batch_of(random.normal(size=(len(y), 5)) + y[:, None] / 2, y, classes=3)
    model = trained(NaiveBayes(), batch.slice(0, 20_000))
    expected = GaussianNB().fit(batch.x[:20_000], y[:20_000]).predict_proba(batch.x[20_000:])
    assert model.step(batch.slice(20_000, len(y))) == pytest.approx(expected, abs=2e-3)


def test_categories_and_classes_that_come_late_count_as_if_declared():
    random = np.random.default_rng(0)
    codes = random.integers(0, np.repeat([[2, 3, 2], [5, 12, 11]], 200, axis=0))
    x = np.where(random.random((400, 2)) < 0.1, np.nan, codes[:, :2])
    early, late = batch_of(x[:200], codes[:200, 2], 2, (2, 3)), batch_of(x, codes[:, 2], 11, (5, 12))
    expected = NaiveBayes().build(late.schema).step(late)[200:]
    assert np.array_equal(trained(NaiveBayes(), early).step(late.slice(200, 400)), expected)


def test_a_category_beyond_the_schema_is_one_that_was_never_seen():
    random = np.random.default_rng(0)
    model = trained(
        NaiveBayes(), batch_of(random.integers(0, 3, (99, 2)), random.random(99) < 0.2, 2, (4, 3))
    )
    probes = batch_of([[3, 1], [4, 1], [70, 1]], [np.nan] * 3, 2, (4, 3))
    votes = model.step(probes.but(flags=np.full(3, PREDICT, np.uint8)))
    assert (votes == votes[0]).all()
