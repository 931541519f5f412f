import numpy as np
import pytest

from tests.plugins.streams.made_rows import Given, counted, read, rows
from workbench import WorkbenchError
from workbench.batch import LEARN, Batch, Sparse
from workbench.events import Drift
from workbench.plugins.streams import (
    LED,
    SEA,
    Agrawal,
    ClassImbalance,
    Drifting,
    Friedman,
    InjectedDrift,
    IrrelevantFeatures,
    LabelNoise,
)
from workbench.schema import Column, Schema


def test_label_noise_picks_evenly_among_the_other_classes():
    clean, noisy = rows(LED(), 90_000), rows(LabelNoise(stream=LED(), share=0.18), 90_000)
    shifts = np.bincount(((noisy.y - clean.y) % 10).astype(int)) / len(clean)
    assert shifts == pytest.approx([0.82] + [0.02] * 9, abs=0.004) and np.array_equal(clean.x, noisy.x)


def test_two_layers_of_label_noise_are_independent():
    twice = rows(LabelNoise(stream=LabelNoise()))
    assert np.mean(twice.y != rows(SEA()).y) == pytest.approx(2 * 0.1 * 0.9, abs=0.01)


def test_label_noise_on_numbers_keeps_their_distribution():
    clean, noisy = rows(Friedman()), rows(LabelNoise(stream=Friedman(), share=0.3))
    assert np.mean(clean.y != noisy.y) == pytest.approx(0.3, abs=0.012)
    assert noisy.y.std() == pytest.approx(clean.y.std(), rel=0.02)


@pytest.mark.parametrize(("minority", "code", "share"), [(None, 1, 0.05), ("groupA", 0, 0.5)])
def test_imbalance_holds_its_share_across_a_drift(minority, code, share):
    drifting = Drifting(concepts=[SEA(function=3), SEA(function=4)], at=[100_000])
    batch, source = read(ClassImbalance(stream=drifting, minority=minority, share=share), 120_000)
    for part in np.split(batch.y, [source.drifts[0].at]):
        assert np.mean(part == code) == pytest.approx(share, rel=0.08)


def test_imbalance_moves_true_drifts_with_their_rows():
    drifting = Drifting(concepts=[counted(0, 9000), counted(1, 9000)], at=[5000])
    batch, source = read(ClassImbalance(stream=drifting))
    assert source.drifts == (Drift(batch.x[:, 0].tolist().index(1)),)
    assert np.sum(batch.y == 0) == 7000 and source.length == len(batch)


def test_imbalance_explains_what_it_cannot_do():
    with pytest.raises(WorkbenchError, match='Did you mean "groupB"'):
        ClassImbalance(minority="groupb").start()
    with pytest.raises(WorkbenchError, match="needs classes"):
        ClassImbalance(stream=Friedman()).start()


def test_irrelevant_features_are_appended_under_new_names():
    batch = rows(IrrelevantFeatures(stream=IrrelevantFeatures(count=2), count=1, categories=3))
    assert [column.name for column in batch.schema.features[3:]] == ["noise1", "noise2", "noise3"]
    assert np.array_equal(batch.x[:, :3], rows(SEA()).x) and set(batch.x[:, 5]) == {0, 1, 2}
    assert np.corrcoef(batch.x[:, 3:].T, batch.y) == pytest.approx(np.eye(4), abs=0.03)


def test_injected_labels_move_on_a_class_at_each_drift():
    clean = rows(LED())
    batch, source = read(InjectedDrift(stream=LED(), at=[100, 9000]), len(clean))
    assert np.array_equal(batch.y, (clean.y + (clean.position >= 100) + (clean.position >= 9000)) % 10)
    assert source.drifts == (Drift(100), Drift(9000))


def test_gradual_injection_keeps_to_its_width_and_to_the_streams_own_drifts():
    inner = Drifting(at=[1000])
    batch, source = read(InjectedDrift(stream=inner, width=8000), 20_000)
    changed = (batch.y != rows(inner).y).reshape(10, -1).mean(axis=1)
    assert changed[3:7] == pytest.approx([0.125, 0.375, 0.625, 0.875], abs=0.04)
    assert not changed[:3].any() and (changed[7:] == 1).all()
    assert source.drifts == (Drift(1000), Drift(10_000, 8000))


def test_injection_mirrors_numeric_targets():
    clean, batch = rows(Friedman()).y, rows(InjectedDrift(stream=Friedman())).y
    assert np.array_equal(clean[:10_000], batch[:10_000])
    assert batch[11_000:] == pytest.approx(2 * clean.mean() - clean[11_000:], abs=0.8)


def test_injected_features_all_change_and_stay_valid():
    clean, batch = rows(Agrawal()), rows(InjectedDrift(stream=Agrawal(), change="features"))
    assert np.array_equal(clean.x[:10_000], batch.x[:10_000]) and np.array_equal(clean.y, batch.y)
    before, after, nominal = clean.x[10_000:], batch.x[10_000:], clean.schema.is_nominal
    assert (before != after).any(axis=0).all()
    assert np.array_equal(np.sort(before[:, ~nominal]), np.sort(after[:, ~nominal]))
    assert np.array_equal(after[:, nominal], (before[:, nominal] + 1) % [5, 20, 9])


def test_only_named_features_are_permuted():
    stream = InjectedDrift(change="features", features=["attrib1", "attrib3"], at=[1])
    assert np.array_equal(rows(stream).x[1:], rows(SEA()).x[1:, ::-1])
    with pytest.raises(WorkbenchError, match="two numeric features"):
        stream.but(features=["attrib1"]).start()


def awkward_stream():
    """Sparse rows, text, weights, missing labels and a class that comes late."""
    numbers = np.arange(600)
    y = np.where(numbers % 7 == 0, np.nan, np.where(numbers < 300, numbers % 2, numbers % 3))
    sparse = Sparse.of(2 * np.arange(601), np.tile([1, 8], 600), np.repeat(numbers, 2))
    early, late = (
        Schema((Column("number"),), Column.nominal("class", *classes), (Column("note", "text"),), 10)
        for classes in ("ab", "abc")
    )
    whole = Batch.of(late, numbers, y, numbers + 1, sparse, {"note": numbers.astype(str).astype(object)})
    return Given(blocks=[whole.slice(0, 300).but(schema=early), whole.slice(0, 0), whole.slice(300, 600)])


@pytest.mark.parametrize(
    "modifier",
    [
        LabelNoise(share=0.5),
        ClassImbalance(),
        IrrelevantFeatures(),
        InjectedDrift(at=[100]),
        InjectedDrift(at=[200], width=300, change="features"),
    ],
    ids=repr,
)
def test_modifiers_keep_what_they_do_not_change(modifier):
    batch, _ = read(modifier.but(stream=awkward_stream()))
    numbers = batch.x[:, 0]
    assert batch.schema.classes == ("a", "b", "c") and np.nanmax(batch.y[numbers < 300]) == 1
    assert np.array_equal(np.isnan(batch.y), numbers % 7 == 0) and np.isnan(batch.y).sum() == 86
    assert np.array_equal(batch.flags & LEARN == 0, numbers % 7 == 0)
    assert numbers.tolist() == list(map(int, batch.extras["note"])) == (batch.weight - 1).tolist()
    assert np.array_equal(batch.sparse.values, np.repeat(numbers, 2))
    columns = batch.sparse.columns.reshape(-1, 2)
    assert (columns[:, 0] < columns[:, 1]).all() and columns.max() < 10
    assert (columns[-1] != [1, 8]).any() == (getattr(modifier, "change", "") == "features")
