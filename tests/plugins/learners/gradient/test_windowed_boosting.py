import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from tests.plugins.learners.gradient.rows import batch_of, late_accuracy, late_error
from workbench.plugins.learners import WindowedBoosting


def features(rows=4000):
    random = np.random.default_rng(1)
    x = np.column_stack([random.random((rows, 3)), random.integers(0, 4, rows)])
    x[random.random(rows) < 0.1, 1] = np.nan
    return x


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_it_keeps_up_with_batch_boosting(classes):
    x = features()
    y = ((x[:, 0] * 6).astype(int) + 6 * (x[:, 3] == 2) + np.isnan(x[:, 1])) % classes
    peer = HistGradientBoostingClassifier(max_iter=15).fit(x[:2000], y[:2000]).score(x[2000:], y[2000:])
    assert late_accuracy(WindowedBoosting(), batch_of(x, y, classes, [4])) > peer - 0.03


def test_it_keeps_up_with_batch_boosting_on_a_large_number():
    x = features()
    y = 5e5 + 1000 * (
        np.sin(6 * x[:, 0]) * x[:, 2] + (x[:, 3] == 1) + np.random.default_rng(2).normal(0, 0.1, 4000)
    )
    peer = HistGradientBoostingRegressor(max_iter=50).fit(x[:2000], y[:2000]).predict(x[2000:])
    assert (
        late_error(WindowedBoosting(), batch_of(x, y, categories=[4])) < 1.15 * np.abs(peer - y[2000:]).mean()
    )


@pytest.mark.parametrize("window", [500, 8192])
def test_a_drift_cuts_the_window_and_moves_the_importance(window):
    x = features()
    batch = batch_of(x, np.where(np.arange(4000) < 3000, x[:, 0], x[:, 2]) > 0.5, 2, [4])
    model = WindowedBoosting(window=window).build(batch.schema)
    is_right = model.step(batch).argmax(axis=1) == batch.y
    assert 3000 < model.take_events()[0].instance < 3100
    assert is_right[3300:].mean() > 0.97
    assert model.view().importance["n2"] > 0.7
