import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tests.plugins.transforms.rows import CLASS, features, mixed, names, numbers, started, texts, transformed
from workbench import WorkbenchError, run
from workbench.batch import Batch
from workbench.plugins.learners import HoeffdingTree, LogisticRegression, Pipeline
from workbench.plugins.streams import File, Table
from workbench.plugins.transforms import (
    DropColumns,
    FeatureHasher,
    OneHotEncoder,
    SelectColumns,
    TimeFeatures,
)
from workbench.schema import Column, Schema

BITS = 2**64 - 1


def scrambled(bits):
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & BITS
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & BITS
    return bits ^ bits >> 31


def hashed(text, bits=0xCBF29CE484222325):
    for byte in text.encode():
        bits = (bits ^ byte) * 0x100000001B3 & BITS
    return scrambled(bits)


def entries(batch, row):
    _, columns, values = batch.sparse.take(np.array([row]))
    assert len(set(columns)) == len(columns)
    return dict(zip(columns.tolist(), values.tolist(), strict=True))


def test_words_are_counted_at_their_defined_hashes():
    cells = ["Corn, corn and CORN: 12 tons", "", None, "a " * 500 + " ".join(map(str, range(900)))]
    result = transformed([FeatureHasher(weighting="count")], texts(*cells))
    assert result.schema.sparse_width == 2**18
    for row, cell in enumerate(cells):
        words = re.findall(r"[a-z0-9]+", (cell or "").lower())
        assert entries(result, row) == Counter(hashed(word, hashed("body")) >> 46 for word in words)


def test_a_text_has_length_one_by_default():
    assert transformed([FeatureHasher()], texts("a b a b a b b", "")).sparse.values.tolist() == [0.6, 0.8]


def test_spellings_of_the_same_words_agree():
    result = transformed([FeatureHasher()], texts("“Café”\xa0—ÜBER", "cafe\u0301 über", "caf ber"))
    assert entries(result, 0) == entries(result, 1) != entries(result, 2)


def test_phrases_keep_order_and_stay_within_a_row():
    result = transformed([FeatureHasher(ngrams=2, weighting="binary")], texts("a b a", "b a", "a b"))
    assert list(entries(result, 0).values()) == [1, 1, 1, 1]
    assert len(entries(result, 1).keys() ^ entries(result, 2).keys()) == 2


def test_categories_are_hashed_by_name():
    schema = Schema((Column("a"), Column.nominal("to", "LAX", "JFK")), CLASS)
    result = transformed([FeatureHasher()], Batch.of(schema, [[7, 1], [8, np.nan]], [0, 0]))
    assert result.x.tolist() == [[7], [8]]
    assert [entries(result, 0), entries(result, 1)] == [{hashed("to=JFK") >> 46: 1}, {}]


def test_one_hot_features_are_handed_out_on_arrival_and_then_shared():
    schema = Schema((Column.nominal("to", *"uvwxyz"),), CLASS)
    batch = Batch.of(schema, [4, 1, 4, np.nan, 0, 5, 1], np.zeros(7))
    expected = [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0], [0, 0, 1], [0, 0, 1], [0, 1, 0]]
    assert features([OneHotEncoder(max_categories=2)], batch).tolist() == expected


def test_encoders_add_to_each_other():
    steps = [OneHotEncoder(columns=["key"], max_categories=6), FeatureHasher(features=50, weighting="count")]
    batch, result = mixed(), features(steps, mixed(), 7)
    words = [len(text.split()) for text in batch.extras["body"]]
    assert_array_equal(result[:, 3:10].sum(axis=1), ~np.isnan(batch.x[:, 3]))
    assert_array_equal(result[:, 10:].sum(axis=1), words + ~np.isnan(batch.x[:, 4]))


@pytest.mark.parametrize("step", [OneHotEncoder(), FeatureHasher()])
def test_the_default_width_suits_the_learner(step):
    codes = np.random.default_rng(0).integers(20, size=4000)
    stream = Table(frame=pd.DataFrame({"to": [f"c{code}" for code in codes], "y": codes < 2}))
    learners = [
        Pipeline(steps=[step], learner=learner) for learner in (LogisticRegression(), HoeffdingTree())
    ]
    result = run(stream, learners)
    assert (result.curves.groupby("learner").accuracy.last() > 0.94).all()
    assert result.model(1).inner.schema.sparse_width <= 256 < result.model(0).inner.schema.sparse_width


def test_views_name_one_hot_features():
    codes = np.random.default_rng(0).choice(["LAX", "JFK", "ORD"], 1000)
    stream = Table(frame=pd.DataFrame({"to": codes, "y": codes == "JFK"}))
    result = run(
        stream,
        [Pipeline(steps=[OneHotEncoder()], learner=each) for each in (LogisticRegression(), HoeffdingTree())],
    )
    weights = result.model(0).view().weights
    assert weights.inputs[weights.weights.argmax()] == result.model(1).view().tree.test[0] == "to = JFK"


def test_reuters_is_classified_from_its_text(public_file):
    stream = File(path=public_file("ReutersCorn-test.arff"))
    result = run(stream, Pipeline(steps=[FeatureHasher(features=2**18)]))
    assert result.summary.roc_auc.iloc[0] > 0.7
    assert result.model().size() < 50e6


def test_hour_and_weekday():
    times = pd.Series(pd.to_datetime(["2024-02-29 23:59", "1969-12-28 00:30", None, "2027-01-04 07:00"]))
    seconds = (times - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    batch = Batch.of(Schema((), CLASS, (Column("at", "date"),)), [], np.zeros(4), extras={"at": seconds})
    expected = np.column_stack([times.dt.hour, times.dt.day_of_week])
    assert_array_equal(features([TimeFeatures()], batch), expected)
    assert_array_equal(features([TimeFeatures(column="a", numeric=True)], numbers(seconds))[:, 1:], expected)
    with pytest.raises(WorkbenchError, match="needs a column of dates"):
        started([TimeFeatures()], numbers([1]).schema)


def test_choosing_and_dropping_columns():
    batch = mixed()
    chosen = transformed([SelectColumns(columns=["kind", "a"])], batch)
    assert names(chosen) == ["a", "kind"] and not chosen.schema.extras
    assert_array_equal(chosen.x, batch.x[:, [0, 4]])
    dropped = transformed([DropColumns(columns=["a", "key", "kind", "body"]), FeatureHasher()], batch)
    assert names(dropped) == ["b", "c"] and dropped.sparse is None
