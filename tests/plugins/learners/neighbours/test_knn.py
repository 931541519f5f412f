import numpy as np
import pytest

from tests.plugins.learners.gradient.rows import batch_of, late_accuracy, predictions
from workbench import run
from workbench.errors import WorkbenchError
from workbench.plugins.learners import KNN, SAMKNN
from workbench.plugins.streams import File

MOA = {
    "elecNormNew.arff": (78.38, 82.80),
    "weather.csv": (77.28, 78.30),
    "pendigits.arff": (94.44, 98.17),
    "soybean.arff": (68.23, 62.81),
}


def slow_neighbours(x, recipe):
    """For each row but the first, its neighbours and their distances. The last feature is nominal."""
    next_refit = 0
    for row in range(1, len(x)):
        window = np.arange(row - 1, max(-1, row - 1 - recipe.window), -1)
        if row >= next_refit:
            next_refit += min(1 + row // 8, 256)
            numbers = x[window, :-1]
            distance = np.abs(numbers - np.nanmean(numbers, axis=0))
            inner = np.where(distance <= 8 * np.nanmean(distance, axis=0), numbers, np.nan)
            span = np.nanmax(inner, axis=0) - np.nanmin(inner, axis=0)
            points = np.nan_to_num((x[:, :-1] - np.nanmean(inner, axis=0)) / np.where(span > 0, span, np.inf))
        squares = np.minimum((points[window] - points[row]) ** 2, 1).sum(axis=1)
        distances = np.sqrt(squares + 0.25 * (x[window, -1] != x[row, -1]))
        nearest = np.argsort(distances, kind="stable")[: recipe.neighbours]
        yield window[nearest], distances[nearest]


@pytest.mark.parametrize("weighting", ["distance", "equal"])
@pytest.mark.parametrize("classes", [0, 4])
def test_it_equals_a_brute_force_search(weighting, classes):
    random, recipe = np.random.default_rng(1), KNN(neighbours=5, window=100, weighting=weighting)
    numbers = 5e5 + random.standard_t(2, (500, 6)) * np.logspace(-3, 3, 6)
    numbers[10:][random.random((490, 6)) < 0.1] = np.nan
    x, y = np.column_stack([numbers, random.integers(0, 3, 500)]), random.integers(0, 4, 500)
    weight = random.random(500) + 0.5
    found = predictions(recipe, batch_of(x, y, classes, [3], weight))
    for votes, (rows, distances) in zip(found[1:], slow_neighbours(x, recipe), strict=True):
        says = weight[rows] / (distances + 1e-6 if weighting == "distance" else 1)
        outcomes = np.eye(4)[y[rows]] if classes else y[rows, None]
        assert votes == pytest.approx(says @ outcomes / says.sum(), abs=1e-4)


def test_the_newest_of_equal_rows_wins():
    y = np.arange(200.0)
    assert list(predictions(KNN(neighbours=1), batch_of(np.ones((200, 1)), y))[1:, 0]) == pytest.approx(
        y[:-1]
    )


def test_an_outlier_does_not_mute_its_feature():
    x = np.random.default_rng(2).random((1000, 4))
    y, x[0, 0] = x[:, 0] > 0.5, 200
    assert late_accuracy(KNN(), batch_of(x, y, 2)) > 0.85


def test_a_window_too_large_for_the_features_is_refused():
    with pytest.raises(WorkbenchError, match="Lower it to"):
        KNN(window=1_000_000).build(batch_of(np.ones((1, 500)), [0]).schema)


def test_accuracy_is_level_with_moa(public_file):
    gaps = [
        100 * run(File(path=public_file(name)), [KNN(), SAMKNN()]).summary["accuracy"].to_numpy() - theirs
        for name, theirs in MOA.items()
    ]
    assert np.min(gaps) > -2
    assert np.mean(gaps, axis=0).min() > -0.5
