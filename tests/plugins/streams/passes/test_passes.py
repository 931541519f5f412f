import errno
import tempfile
from collections import Counter

import numpy as np
import pytest

from tests.workbench.tabular.reading import refusal, saved, sparse_rows, table_of, whole
from workbench import run
from workbench.batch import LEARN, PREDICT
from workbench.plugins.learners import NaiveBayes
from workbench.plugins.streams import SEA, Drifting, Replay, Shuffle, Subsample, Table
from workbench.plugins.streams.passes import rearrangement
from workbench.tabular import blocks, frames


def numbered(rows):
    numbers = np.arange(rows)
    frame = {"n": numbers, "note": [f"row {n}" if n % 5 else None for n in numbers], "y": numbers % 2}
    return Table(frame=frame, types={"note": "text"})


@pytest.mark.parametrize("held_bytes", [2_000, 100_000, 600_000], ids=["split twice", "disk", "piles"])
def test_a_shuffle_keeps_rows_whole_and_is_the_same_on_disk(monkeypatch, held_bytes):
    in_memory = table_of(Shuffle(stream=numbered(3000)))
    numbers = [int(n) for n in in_memory["n"]]
    assert sorted(numbers) == list(range(3000)) and abs(np.corrcoef(numbers, range(3000))[0, 1]) < 0.06
    assert in_memory["note"] == [f"row {n}" if n % 5 else None for n in numbers]
    assert in_memory["y"] == [str(n % 2) for n in numbers]
    monkeypatch.setattr(rearrangement, "HELD_BYTES", held_bytes)
    monkeypatch.setattr(frames, "_CHUNK_ROWS", 150)
    assert table_of(Shuffle(stream=numbered(3000))) == in_memory


def test_the_order_is_that_of_a_random_key_for_each_row():
    """A checkpoint of a shuffled run goes on only if this stays so."""
    stream = Shuffle(stream=numbered(500))
    assert (
        whole(stream, 5).x[:, 0].tolist() == np.argsort(stream.random(5).integers(2**60, size=500)).tolist()
    )


def test_every_order_is_as_likely():
    stream = Shuffle(stream=Table(frame={"n": [0, 1, 2], "y": 0.5}))
    orders = Counter(tuple(whole(stream, seed).x[:, 0]) for seed in range(300))
    assert len(orders) == 6 and min(orders.values()) > 30


def test_sparse_rows_survive_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(rearrangement, "HELD_BYTES", 1000)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    batch = whole(
        Shuffle(stream=saved(tmp_path, "".join(f"{n}.5 {n}:1 2000:{n}\n" for n in range(1, 99)), "a.svm"))
    )
    assert len(batch) == 98 and sparse_rows(batch) == [{int(y): 1, 2000: int(y)} for y in batch.y]


def test_a_generator_is_cut_before_it_is_shuffled():
    assert sorted(whole(Shuffle(instances=100)).x[:, 0]) == sorted(SEA().start().read(100).x[:, 0])


def test_a_sample_keeps_the_order():
    by_chance = table_of(Subsample(stream=numbered(5000), share=0.2))["n"]
    assert by_chance == sorted(set(by_chance)) and abs(len(by_chance) - 1000) < 100
    by_count = table_of(Subsample(stream=numbered(5000), rows=400))["n"]
    assert by_count == sorted(set(by_count)) and len(by_count) == 400 and abs(np.mean(by_count) - 2500) < 250
    assert len(whole(Subsample(stream=numbered(10), rows=400))) == 10
    assert "stream that ends" in refusal(Subsample(rows=5))


def test_a_true_drift_moves_with_its_rows():
    concepts = [Table(frame={"n": np.full(4000, n), "y": 0.5}) for n in (0, 1)]
    with Subsample(stream=Drifting(concepts=concepts, at=[3000], width=0)).start() as source:
        before = int((whole(source).x == 0).sum())
        assert [drift.at for drift in source.drifts] == [before]


@pytest.mark.parametrize("reshuffle", [False, True])
def test_repeats_are_learned_and_never_scored(reshuffle):
    batch = whole(Replay(stream=numbered(100), passes=3, reshuffle=reshuffle))
    passes = batch.x.reshape(3, 100)
    assert (np.sort(passes) == np.arange(100)).all() and (passes[1] != passes[2]).any() == reshuffle
    assert batch.flagged(PREDICT).tolist() == list(range(100)) and len(batch.flagged(LEARN)) == 300


def test_more_passes_do_not_change_the_score():
    once = run(SEA(), NaiveBayes(), instances=500)
    thrice = run(Replay(instances=500, passes=3), NaiveBayes())
    assert (thrice.instances, thrice.scored) == (1500, 500)
    assert thrice.summary.accuracy.item() == once.summary.accuracy.item()


def test_held_out_rows_are_scored_last_and_never_learned():
    stream = Replay(stream=numbered(1000), passes=2, holdout=0.3)
    batch = whole(stream)
    scored, learned = batch.flagged(PREDICT), batch.flagged(LEARN)
    assert scored.min() > learned.max() and abs(len(scored) - 300) < 50
    assert sorted([*batch.x[scored, 0], *set(batch.x[learned, 0])]) == list(range(1000))
    assert run(stream, NaiveBayes()).scored == len(scored)


def test_repeats_cannot_be_mixed_in_with_scored_rows():
    assert "already learned" in refusal(Shuffle(stream=Replay(instances=10)))
    assert "cannot be held out" in refusal(Replay(stream=Replay(instances=10), holdout=0.5))


def test_a_full_disk_stops_a_shuffle_with_the_way_out(monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(rearrangement, "HELD_BYTES", 1000)
    monkeypatch.setattr(frames, "_CHUNK_ROWS", 100)
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "flush", fail)
    assert "No space left on device. Make room there" in refusal(Shuffle(stream=numbered(3000)))
