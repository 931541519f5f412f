import numpy as np
import pytest

from tests.plugins.learners.gradient.rows import batch_of, predictions
from workbench.plugins.learners import KNN, SAMKNN


def held_rows(memory):
    return memory.values[:, slice(*memory.span)].T, memory.labels[slice(*memory.span)]


def trained(recipe, x, y, classes=2):
    batch = batch_of(x, y, classes)
    model = recipe.build(batch.schema)
    return model.step(batch).argmax(axis=1) == y, model.memories


def test_it_is_plain_knn_while_it_cannot_shrink():
    random = np.random.default_rng(1)
    batch = batch_of(random.random((300, 3)), random.integers(0, 3, 300), 3)
    assert predictions(SAMKNN(shortest=200), batch) == pytest.approx(predictions(KNN(neighbours=5), batch))


def test_a_drift_shrinks_the_short_memory_and_keeps_only_old_rows_that_still_hold():
    x = np.random.default_rng(2).random((1400, 2))
    flipped = (np.arange(1400) >= 1000) & (x[:, 1] > 0.5)
    is_right, memories = trained(SAMKNN(), x, (x[:, 0] > 0.5) ^ flipped)
    kept, labels = held_rows(memories.long)
    assert len(held_rows(memories.short)[1]) <= 450
    assert (kept[:, 1] < 0.5).sum() > 400
    assert (labels == (kept[:, 0] > 0.5) ^ (kept[:, 1] > 0.5)).mean() > 0.9
    assert is_right[1200:].mean() > 0.88


def test_compressed_rows_outlive_the_window():
    random = np.random.default_rng(3)
    x = random.random((1600, 2))
    y = x[:, 0] > 0.5
    x[500:1500, 1] += 2
    y[500:1500] ^= True
    is_right, memories = trained(SAMKNN(window=600), x, y)
    assert len(held_rows(memories.short)[1]) + len(held_rows(memories.long)[1]) <= 600
    assert is_right[1500:1520].mean() > 0.7  # A sliding window would get them all wrong.


@pytest.mark.parametrize("long_share", [0.05, 0.9])
def test_the_limit_holds_with_more_classes_than_rows(long_share):
    x = np.random.default_rng(4).random((2000, 2))
    _, memories = trained(SAMKNN(window=10, shortest=2, long_share=long_share), x, np.arange(2000) % 50, 50)
    assert len(held_rows(memories.short)[1]) + len(held_rows(memories.long)[1]) <= 10
