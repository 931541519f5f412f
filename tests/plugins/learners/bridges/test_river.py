import sys

import numpy as np
import pytest

from tests.plugins.learners.bridges import rows as data
from workbench.errors import WorkbenchError
from workbench.plugins.learners import River
from workbench.plugins.learners.bridges.river import river_estimators

river = pytest.importorskip("river.api")


def test_it_equals_rivers_own_loop_with_weights_and_a_named_optimiser():
    rows = data.numeric_rows(weight=np.resize([1.0, 2.0, 0.5], 400))
    learner = River(estimator="LogisticRegression", parameters={"optimizer": "SGD", "optimizer__lr": 0.1})
    twin, scaler = (
        river.linear_model.LogisticRegression(river.optim.SGD(0.1)),
        river.preprocessing.StandardScaler(),
    )
    expected = []
    for cells, label, weight in zip(rows.x.tolist(), rows.y, rows.weight, strict=True):
        features = dict(zip("abc", cells, strict=True))
        expected.append(twin.predict_proba_one(scaler.transform_one(features))[True])
        scaler.learn_one(features)
        twin.learn_one(scaler.transform_one(features), bool(label), w=weight)
    assert data.votes_of(learner, rows)[10:, 1] == pytest.approx(expected[10:])


def test_a_tree_gets_categories_and_gaps_as_river_takes_them():
    rows = data.late_rows(800)
    twin, expected = river.tree.HoeffdingTreeClassifier(nominal_attributes=["kind"]), []
    for (kind, noise), label in zip(rows.x.tolist(), rows.y, strict=True):
        features = {"kind": "abc"[int(kind)]} | ({"noise": noise} if noise == noise else {})
        expected.append(twin.predict_proba_one(features).get(2, 0.0))
        twin.learn_one(features, int(label))
    assert data.votes_of(River(), rows)[1:, 2] == pytest.approx(expected[1:])


@pytest.mark.parametrize(
    "name",
    ["HoeffdingTreeClassifier", "LogisticRegression", "PAClassifier", "MultinomialNB", "BaggingClassifier"],
)
def test_raw_rows_with_a_late_class_are_learned(name):
    rows = data.late_rows()
    if name == "MultinomialNB":
        rows = rows.but(x=rows.x * [1, 1e-6])
    assert data.final_accuracy(River(estimator=name), rows) > 0.95


@pytest.mark.parametrize("name", [None, "linear_model.LinearRegression"])
def test_values_near_500_000_are_learned(name):
    assert data.final_r2(River(estimator=name), data.price_rows()) > 0.9


def test_sparse_rows_are_learned():
    assert data.final_accuracy(River(estimator="LogisticRegression"), data.word_rows(2**18)) == 1


@pytest.mark.parametrize("name", ["ARFClassifier", "FMClassifier", "KNNRegressor", "AMRules"])
def test_cuts_and_probes_change_nothing(name):
    task = "classification" if "Classifier" in name else "regression"
    data.assert_cuts_and_probes_change_nothing(River(estimator=name), task)


def test_the_seed_decides_a_forest():
    learner, rows = River(estimator="ARFClassifier", parameters={"n_models": 2}), data.numeric_rows(100)
    assert not np.array_equal(data.votes_of(learner, rows, 1), data.votes_of(learner, rows, 2))


@pytest.mark.parametrize(
    "parameters",
    [
        {"drift_detector": "ADWIN", "drift_detector__delta": 0.1},
        {"splitter": "HistogramSplitter"},
        {"metric": "F1"},
    ],
)
def test_parts_are_named(parameters):
    learner = River(estimator="ARFClassifier", parameters=parameters | {"n_models": 2})
    assert data.final_accuracy(learner, data.numeric_rows()) > 0.7


def test_only_rivers_list_can_be_named():
    assert "forest.ARFClassifier" in river_estimators()
    for learner in (River(estimator="datasets.Elec2"), River(parameters={"splitter": "datasets.Elec2"})):
        with pytest.raises(WorkbenchError, match=r'River has no \w+ "datasets.Elec2"'):
            learner.build(data.numeric_rows().schema)


def test_without_river_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "river.api", None)
    with pytest.raises(WorkbenchError, match=r"drift-workbench\[river\]"):
        River().build(data.numeric_rows().schema)
