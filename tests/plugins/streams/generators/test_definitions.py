"""Each generator against a row-by-row statement of its paper's definition."""

import math

import numpy as np
import pytest
from scipy import stats

from tests.plugins.streams.made_rows import class_names, read, rows
from workbench import WorkbenchError
from workbench.events import Drift
from workbench.plugins.streams import (
    LED,
    SEA,
    STAGGER,
    Agrawal,
    Friedman,
    Hyperplane,
    Mixed,
    RandomRBF,
    RandomTree,
    Sine,
    Waveform,
)
from workbench.plugins.streams.generators.gaussian import normals
from workbench.randomness import new_random


def is_uniform(values, low=0, high=1):
    return stats.kstest(values, "uniform", (low, high - low)).pvalue > 1e-4


@pytest.mark.parametrize(("function", "threshold"), [(1, 8), (2, 9), (3, 7), (4, 9.5)])
def test_sea(function, threshold):
    clean, noisy = rows(SEA(function=function, noise=0)), rows(SEA(function=function))
    assert class_names(clean) == ["groupA" if a + b <= threshold else "groupB" for a, b, _ in clean.x]
    assert all(is_uniform(column, 0, 10) for column in clean.x.T)
    assert np.mean(clean.y != noisy.y) == pytest.approx(0.1, abs=0.008)


def in_group_a(function, salary, commission, age, level, car, zipcode, value, years, loan):
    def by_age(young, middle, old):
        return young if age < 40 else middle if age < 60 else old

    def earns(low, high, amount=salary):
        return low <= amount / 1000 <= high

    income = salary + commission
    equity = 0.1 * value * (years - 20) if years >= 20 else 0
    return [
        by_age(True, False, True),
        by_age(earns(50, 100), earns(75, 125), earns(25, 75)),
        by_age(level in (0, 1), level in (1, 2, 3), level in (2, 3, 4)),
        by_age(
            earns(25, 75) if level in (0, 1) else earns(50, 100),
            earns(50, 100) if level in (1, 2, 3) else earns(75, 125),
            earns(50, 100) if level in (2, 3, 4) else earns(25, 75),
        ),
        by_age(
            earns(100, 300, loan) if earns(50, 100) else earns(200, 400, loan),
            earns(200, 400, loan) if earns(75, 125) else earns(300, 500, loan),
            earns(300, 500, loan) if earns(25, 75) else earns(100, 300, loan),
        ),
        by_age(earns(50, 100, income), earns(75, 125, income), earns(25, 75, income)),
        2 * income / 3 - loan / 5 - 20_000 > 0,
        2 * income / 3 - 5000 * level - 20_000 > 0,
        2 * income / 3 - 5000 * level - loan / 5 - 10_000 > 0,
        2 * income / 3 - 5000 * level + equity / 5 - 10_000 > 0,
    ][function - 1]


@pytest.mark.parametrize("function", range(1, 11))
def test_agrawal_functions(function):
    batch = rows(Agrawal(function=function), 4000)
    assert (batch.y == 0).tolist() == [in_group_a(function, *row) for row in batch.x.tolist()]


def test_agrawal_features():
    salary, commission, age, level, car, zipcode, value, years, loan = rows(Agrawal()).x.T
    assert is_uniform(salary, 20_000, 150_000) and is_uniform(loan, 0, 500_000)
    assert not commission[salary >= 75_000].any()
    assert is_uniform(commission[salary < 75_000], 10_000, 75_000)
    assert is_uniform(value / (9 - zipcode), 50_000, 150_000)
    for column, low, high in [(age, 20, 80), (level, 0, 4), (car, 0, 19), (zipcode, 0, 8), (years, 1, 30)]:
        assert set(column) == set(range(low, high + 1))


def test_agrawal_perturbs_numbers_after_labelling():
    clean, blurred = rows(Agrawal(function=7)), rows(Agrawal(function=7, perturbation=0.1))
    moves = blurred.x - clean.x
    assert np.array_equal(clean.y, blurred.y) and not moves[:, 3:6].any()
    assert is_uniform(moves[abs(clean.x[:, 8] - 250_000) < 200_000, 8], -25_000, 25_000)
    assert blurred.x[:, 0].min() == 20_000 and np.array_equal(clean.x[:, 1] == 0, blurred.x[:, 1] == 0)


@pytest.mark.parametrize(("speed", "reversal"), [(0, 0.1), (0.001, 0), (0.3, 1)])
def test_hyperplane(speed, reversal):
    stream = Hyperplane(speed=speed, reversal=reversal, drifting_features=3, noise=0)
    batch, source = read(stream, 10_000)
    weights = np.tile(stream.plane().weights, (len(batch), 1))
    weights[:, :3] += speed * (batch.position % 2 if reversal else batch.position)[:, None]
    assert np.array_equal(batch.y, (weights * batch.x).sum(axis=1) >= weights.sum(axis=1) / 2)
    assert source.drifts == (None if speed else ())
    assert np.mean(rows(stream.but(noise=0.05), 10_000).y != batch.y) == pytest.approx(0.05, abs=0.008)


@pytest.mark.parametrize("swapped", [0, 3, 7])
def test_led(swapped):
    # In the usual lettering, clockwise from the top, with g in the middle.
    lit = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]
    places = [segment + 7 * (segment < swapped) for segment in range(7)]
    clean, noisy = rows(LED(swapped=swapped, noise=0)), rows(LED(swapped=swapped))
    expected = np.array([[letter in digit for letter in "afbgecd"] for digit in lit])
    assert np.array_equal(clean.x[:, places], expected[clean.y.astype(int)])
    assert np.mean(noisy.x[:, places] != expected[noisy.y.astype(int)]) == pytest.approx(0.1, abs=0.004)
    others = np.delete(clean.x, places, axis=1)
    assert others.mean(axis=0) == pytest.approx(np.full(17, 0.5), abs=0.015)
    assert np.corrcoef(others.T, clean.y) == pytest.approx(np.eye(18), abs=0.03)


@pytest.mark.parametrize("function", [1, 2, 3])
def test_stagger(function):
    batch = rows(STAGGER(function=function), 1000)
    assert len(np.unique(batch.x, axis=0)) == 27
    for row, label in zip(batch.x.astype(int), class_names(batch), strict=True):
        size, colour, shape = (c.categories[code] for c, code in zip(batch.schema.features, row, strict=True))
        rules = size == "small" and colour == "red", colour == "green" or shape == "circle", size != "small"
        assert (label == "true") == rules[function - 1]


@pytest.mark.parametrize("function", [1, 2, 3, 4])
def test_sine(function):
    batch = rows(Sine(function=function, irrelevant_features=2), 50_000)
    x, y = batch.x.T[:2]
    curve = np.sin(x) if function <= 2 else 0.5 + 0.3 * np.sin(3 * math.pi * x)
    assert np.array_equal(batch.y == 0, y < curve if function in (1, 3) else y >= curve)
    assert batch.schema.classes[0] == "positive" and all(map(is_uniform, batch.x.T))


@pytest.mark.parametrize("function", [1, 2])
def test_mixed(function):
    batch = rows(Mixed(function=function))
    v, w, x, y = batch.x.T
    holds = v + w + (y < 0.5 + 0.3 * np.sin(3 * math.pi * x)) >= 2
    assert np.array_equal(batch.y == 0, holds if function == 1 else ~holds)
    assert set(v) == set(w) == {0, 1} and is_uniform(x) and is_uniform(y)


def test_normal_numbers_have_the_right_shape_and_tails():
    values = normals(new_random(1), 2_000_000)
    edges = np.concatenate([[-np.inf], np.linspace(-4.2, 4.2, 85), [np.inf]])
    expected = np.diff(stats.norm.cdf(edges)) * len(values)
    assert stats.chisquare(np.histogram(values, edges)[0], expected).pvalue > 1e-3
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.003


@pytest.mark.parametrize("speed", [0, 0.01])
def test_rbf_rows_lie_a_normal_distance_from_a_bouncing_centre(speed):
    stream = RandomRBF(centroids=1, features=4, speed=speed)
    clouds, batch = stream.clouds(), rows(stream, 10_000)
    centre, velocity, offsets = clouds.centres[0], clouds.velocities[0], []
    assert np.linalg.norm(velocity) == pytest.approx(speed)
    for row in batch.x:
        offsets.append(row - centre)
        centre = centre + velocity
        velocity = np.where((centre < 0) | (centre > 1), -velocity, velocity)
        centre = np.where(centre > 1, 2 - centre, abs(centre))
    distances = np.linalg.norm(offsets, axis=1)
    assert stats.kstest(distances / clouds.deviations[0], "halfnorm").pvalue > 1e-3
    assert np.cov((offsets / distances[:, None]).T) == pytest.approx(np.eye(4) / 4, abs=0.015)


def test_rbf_picks_centroids_by_weight():
    stream = RandomRBF(classes=7, speed=0.1, drifting_centroids=10)
    clouds, batch = stream.clouds(), rows(stream, 100_000)
    expected = np.bincount(clouds.labels.astype(int), np.diff(clouds.limits, prepend=0))
    assert np.bincount(batch.y.astype(int)) / len(batch) == pytest.approx(expected, abs=0.005)
    assert clouds.velocities.any(axis=1).tolist() == [True] * 10 + [False] * 40


@pytest.mark.parametrize("settings", [{}, {"numeric_features": 0, "depth": 9}, {"nominal_features": 0}])
def test_random_tree(settings):
    stream = RandomTree(classes=4, **settings)
    tree, batch = stream.tree(), rows(stream, 2000)
    depths = set()
    for row, label in zip(batch.x, batch.y, strict=True):
        node, path = 0, []
        while tree.first_children[node] != node:
            feature = tree.features[node]
            nominal = batch.schema.is_nominal[feature]
            assert not (nominal and feature in path)
            path.append(feature)
            branch = row[feature] if nominal else row[feature] > tree.thresholds[node]
            node = tree.first_children[node] + int(branch)
        depths.add(len(path))
        assert tree.labels[node] == label
    assert depths <= {3, 4, 5} and 5 in depths


def test_a_huge_random_tree_is_refused():
    with pytest.raises(WorkbenchError, match="Lower its depth"):
        rows(RandomTree(categories=1000))


def test_a_concept_is_set_by_its_field_and_rows_by_the_seed():
    first, other = (rows(RandomTree(numeric_features=0, nominal_features=3), 5000, seed) for seed in (1, 2))
    changed = rows(RandomTree(numeric_features=0, nominal_features=3, concept=2), 5000)
    rules = [dict(zip(map(tuple, batch.x), batch.y, strict=True)) for batch in (first, other, changed)]
    assert rules[0] == rules[1] != rules[2] and not np.array_equal(first.x, other.x)


def test_waveform():
    batch = rows(Waveform(irrelevant_features=19), 60_000)
    waves = [np.array([max(6 - abs(i - peak), 0) for i in range(1, 41)]) for peak in (7, 15, 11)]
    for label, (one, other) in enumerate([(0, 1), (0, 2), (1, 2)]):
        x, gap = batch.x[batch.y == label], waves[one] - waves[other]
        assert x.mean(axis=0) == pytest.approx((waves[one] + waves[other]) / 2, abs=0.06)
        assert np.cov(x.T) == pytest.approx(np.eye(40) + np.outer(gap, gap) / 12, abs=0.12)


def friedman(function, x1, x2, x3, x4, x5):
    if function == 2:
        return 10 * math.sin(math.pi * x4 * x5) + 20 * (x2 - 0.5) ** 2 + 10 * x1 + 5 * x3
    if function == 3:
        return 10 * math.sin(math.pi * x2 * x5) + 20 * (x4 - 0.5) ** 2 + 10 * x3 + 5 * x1
    if function >= 4:
        if x2 < 0.3 and x3 < 0.3 and (x4 > 0.7 or function == 6) and (x5 < 0.3 or function >= 5):
            return 10 * x1 * x2 + 20 * (x3 - 0.5) + 10 * x4 + 5 * x5
        if x2 > 0.7 and x3 > 0.7 and (x4 < 0.3 or function == 6) and (x5 > 0.7 or function >= 5):
            return 10 * math.cos(x1 * x2) + 20 * (x3 - 0.5) + math.exp(x4) + 5 * x5**2
    return 10 * math.sin(math.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5


@pytest.mark.parametrize(
    ("drift", "functions", "width"),
    [("none", [1], 0), ("recurring", [1, 2, 1], 0), ("gradual", [1, 2, 3], 800), ("local", [1, 4, 5, 6], 0)],
)
def test_friedman(drift, functions, width):
    batch, source = read(Friedman(drift=drift, every=2000, noise=0), 2000 * len(functions))
    assert source.drifts == tuple(Drift(2000 * n, width) for n in range(1, len(functions)))
    for index, function in enumerate(functions):
        part = batch.slice(2000 * index + width // 2, 2000 * (index + 1) - width // 2)
        assert part.y == pytest.approx([friedman(function, *row[:5]) for row in part.x])


def test_friedman_noise():
    assert np.std(rows(Friedman()).y - rows(Friedman(noise=0)).y) == pytest.approx(1, abs=0.02)
