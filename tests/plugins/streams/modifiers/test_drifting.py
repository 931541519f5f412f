import numpy as np
import pandas as pd
import pytest

from tests.plugins.streams.made_rows import Given, class_names, counted, read, rows
from workbench import WorkbenchError, run
from workbench.batch import Batch, Sparse
from workbench.events import Drift
from workbench.plugins.learners import Majority
from workbench.plugins.streams import SEA, Agrawal, Drifting, FlightDelays, Friedman, Table
from workbench.schema import Column, Schema


def assert_no_row_lost_or_repeated(batch):
    for tag in set(batch.x[:, 0]):
        numbers = batch.x[batch.x[:, 0] == tag, 1]
        assert np.array_equal(numbers, np.arange(len(numbers)))


def test_the_default_is_sea_with_one_drift():
    result = run(Drifting(), [Majority()])
    assert result.instances == 100_000 and result.drifts == (Drift(50_000),)


def test_an_abrupt_drift_falls_on_its_row():
    batch = rows(Drifting(concepts=[SEA(noise=0), SEA(function=4, noise=0)], at=[9001]))
    assert np.array_equal(batch.y, batch.x[:, :2].sum(axis=1) > np.where(batch.position < 9001, 8, 9.5))


@pytest.mark.parametrize("width", [20_000, 20_001])
def test_a_gradual_drift_rises_evenly_over_its_width_and_no_further(width):
    stream = Drifting(concepts=[counted(0, 40_000), counted(1, 40_000)], at=[15_000], width=width)
    batch, source = read(stream, 30_000)
    tags = batch.x[:, 0]
    assert source.drifts == (Drift(15_000, width),)
    assert not tags[:5000].any() and tags[5000 + width :].all()
    assert tags[5000:25_000].reshape(5, -1).mean(axis=1) == pytest.approx(
        [0.1, 0.3, 0.5, 0.7, 0.9], abs=0.025
    )
    assert_no_row_lost_or_repeated(batch)


def test_a_recurring_concept_goes_on_with_unseen_rows():
    first = counted(0, 1000)
    batch, source = read(Drifting(concepts=[first, counted(1, 1000), first], at=[300, 500]))
    assert batch.x[:, 0].tolist() == [0] * 300 + [1] * 200 + [0] * 700
    assert source.length == 1200 and not source.endless
    assert_no_row_lost_or_repeated(batch)


def test_a_concept_with_no_rows_left_is_an_error():
    first = counted(0, 300)
    with pytest.raises(WorkbenchError, match=r"Concept 3 .* all 300 of its rows"):
        read(Drifting(concepts=[first, counted(1, 1000), first], at=[300, 500]))
    with pytest.raises(WorkbenchError, match="Concept 2 has no rows"):
        read(Drifting(concepts=[first, counted(1, 0)], at=[100]))


@pytest.mark.parametrize("width", [0, 100])
def test_a_finite_first_concept_hands_over_early(width):
    stream = Drifting(concepts=[counted(0, 120), counted(1, 900)], at=[500], width=width)
    result = run(stream, [Majority()])
    assert result.instances == 1020 and result.drifts == (Drift(120),)


def test_a_concept_that_runs_out_cuts_its_transition_short():
    batch, source = read(Drifting(concepts=[counted(0, 1200), counted(1, 5000)], at=[1500], width=1000))
    ((at, width),) = source.drifts
    assert len(batch) == 6200 and at - width // 2 == 1000 and 200 < width < 300
    assert batch.x[1000 + width :, 0].all() and batch.x[1000 : 1000 + width, 0].any()
    assert_no_row_lost_or_repeated(batch)


@pytest.mark.parametrize("width", [0, 800])
def test_nested_drifts_are_placed_where_their_rows_went(width):
    inner = Drifting(concepts=[counted(1, 9000), counted(2, 9000), counted(3, 9000)], at=[300, 2500])
    stream = Drifting(concepts=[inner, counted(0, 9000), inner], at=[1000, 3000], width=width)
    assert [drift.at for drift in stream.start().drifts] == [300, 1000, 3000, 4500]
    batch, source = read(stream, 6000)
    firsts = [batch.x[:, 0].tolist().index(tag) for tag in (2, 3)]
    assert source.drifts == (Drift(firsts[0]), Drift(1000, width), Drift(3000, width), Drift(firsts[1]))


def test_a_nested_drift_that_is_never_reached_is_not_reported():
    assert read(Drifting(concepts=[Drifting(), SEA()], at=[100]), 60_000)[1].drifts == (Drift(100),)


@pytest.mark.parametrize("width", [0, 6])
def test_columns_and_categories_are_matched_by_name(width):
    def block(names, colours, classes, x, y):
        columns = {"colour": Column.nominal("colour", *colours), "length": Column("length")}
        return Batch.of(Schema(tuple(map(columns.get, names)), Column.nominal("class", *classes)), x, y)

    # The length of a colour's name, and the class, repeat the colour.
    first = block(["colour", "length"], ["red", "blue"], ["red", "blue"], [[0, 3], [1, 4]] * 9, [0, 1] * 9)
    second = block(["length", "colour"], ["blue"], ["blue"], [[4, 0], [0, np.nan]], [0, np.nan])
    third = block(["length", "colour"], ["blue", "green"], ["blue", "green"], [[5, 1]] * 9, [1] * 9)
    concepts = [Given(blocks=[first]), Given(blocks=[second, third])]
    batch, _ = read(Drifting(concepts=concepts, at=[6], width=width))
    names = batch.schema.features[0].categories
    colours = [None if np.isnan(code) else names[int(code)] for code in batch.x[:, 0]]
    assert names == ("red", "blue", "green") and set(colours) == {*names, None}
    assert colours == class_names(batch) and [len(name or "") for name in colours] == batch.x[:, 1].tolist()


def test_tables_are_concepts():
    frames = [pd.DataFrame({"x": [0.5, 1.5], "class": labels}) for labels in (["a", "b"], ["c", "b"])]
    batch, _ = read(Drifting(concepts=[Table(frame=frame) for frame in frames], at=[2]))
    assert class_names(batch) == ["a", "b", "c", "b"]


def test_sparse_rows_and_extras_stay_with_their_rows():
    def concept(first, width):
        schema = Schema((), Column("y"), (Column("note", "text"),), sparse_width=width)
        numbers = np.arange(first, first + 50)
        sparse = Sparse.of(np.arange(51), numbers, numbers)
        notes = {"note": numbers.astype(str).astype(object)}
        return Given(blocks=[Batch.of(schema, np.empty((50, 0)), numbers, sparse=sparse, extras=notes)])

    batch, _ = read(Drifting(concepts=[concept(0, 50), concept(50, 100)], at=[20], width=30))
    assert batch.schema.sparse_width == 100
    assert batch.y.tolist() == batch.sparse.columns.tolist() == list(map(int, batch.extras["note"]))


def test_generated_time_never_runs_backwards():
    concepts = [FlightDelays(), FlightDelays(congestion=0.8)]
    batch = rows(Drifting(concepts=concepts, at=[9000], width=5000))
    assert np.array_equal(batch.extras["time"], rows(concepts[0]).extras["time"])


def test_a_quiet_source_keeps_a_transition_waiting_but_not_blocked():
    blocks = counted(1, 100, block=10).blocks
    quiet = Given(blocks=[part for block in blocks for part in (block.slice(0, 0), block)])
    source = Drifting(concepts=[counted(0, 100), quiet], at=[20], width=40).start()
    assert len(source.read(10)) == 0
    assert_no_row_lost_or_repeated(Batch.join(list(source.batches())))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"at": [1, 2]}, "1, not 2"),
        ({"at": [10], "width": 100}, "before the first row"),
        ({"concepts": [SEA()] * 3, "at": [500, 400]}, "must rise"),
        ({"concepts": [SEA()] * 3, "at": [500, 600], "width": 101}, "at most 100"),
        ({"concepts": [SEA(), Agrawal()]}, 'column "attrib1"'),
        ({"concepts": [SEA(), Friedman()]}, "regression"),
    ],
)
def test_bad_timelines_are_explained(settings, message):
    with pytest.raises(ValueError, match=message):
        Drifting(**settings).start()
