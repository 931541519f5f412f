from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pydantic import ValidationError
from sklearn.metrics import adjusted_rand_score

from tests.plugins.transforms.rows import delayed, features, mixed, names, numbers, started, transformed
from workbench import WorkbenchError, run
from workbench.batch import ARRIVES, LEARN
from workbench.plugins.learners import LinearRegression, Pipeline
from workbench.plugins.streams import Lag
from workbench.plugins.transforms import (
    ClusterCounts,
    DropColumns,
    ExtractedRows,
    IncrementalPCA,
    RecentLabels,
    RecentRows,
    RuleCounts,
    StandardScaler,
)
from workbench.plugins.transforms.recent import augmentation
from workbench.plugins.transforms.recent.patterns import Pattern

NAN = np.nan


def buffers_met(batch, size, key_column=None, most=10**9, enter_on=ARRIVES):
    """The slow twin: each arriving row's buffer, oldest first, as (position, label so far)."""
    buffers, labels, met = {}, {}, []
    for row, position in enumerate(batch.position):
        key = None if key_column is None else str(batch.x[row, key_column])
        if batch.flags[row] & ARRIVES:
            met.append([(earlier, labels.get(earlier, NAN)) for earlier in buffers.get(key, [])])
        if batch.flags[row] & enter_on:
            buffers[key] = [*buffers.pop(key, []), position][-size:]
            if len(buffers) > most:
                del buffers[next(iter(buffers))]
        if batch.flags[row] & LEARN:
            labels[position] = batch.y[row]
    return met


def newest_first(rows, width):
    cells = [cell for row in reversed(rows) for cell in row]
    return cells + [NAN] * (width - len(cells))


def clusters_of(batch, **options):
    """The cluster that each row but the last was given."""
    step = ExtractedRows(size=1, to="cluster", labels=False, **options)
    return features([step], batch)[1:, -1].astype(int)


def brute_force_count(rule, sequence):
    runs = [run.split() for run in rule.split(".*")]
    count = 0
    for starts in combinations(range(len(sequence)), len(runs)):
        ends = [start + len(run) for start, run in zip(starts, runs, strict=True)]
        count += all(
            end <= limit for end, limit in zip(ends, [*starts[1:], len(sequence)], strict=True)
        ) and all(
            token in (".", str(sequence[start + offset] + 1))
            for start, run in zip(starts, runs, strict=True)
            for offset, token in enumerate(run)
        )
    return count


@pytest.mark.parametrize(
    ("size", "most", "delay"), [(1, 9, 0), (5, 9, 7), (7, 3, 2), (3, 1, 40), (40, 6, 30)]
)
def test_recent_rows_and_labels_equal_a_plain_buffer(size, most, delay):
    rows = mixed()
    batch = delayed(rows, delay) if delay else rows
    arrivals, options = batch.flagged(ARRIVES), {"size": size, "by": "key", "max_buffers": most}
    joined = features([RecentRows(columns=["a", "kind"], **options)], batch, 17)[arrivals, 5:]
    expected = [
        [(*rows.x[at, [0, 4]], label) for at, label in met] for met in buffers_met(batch, size, 3, most)
    ]
    assert_array_equal(joined, [newest_first(met, 3 * size) for met in expected])
    labels = features([RecentLabels(**options)], batch, 17)[arrivals, 5:]
    expected = [[(label,) for _, label in met] for met in buffers_met(batch, size, 3, most, LEARN)]
    assert_array_equal(labels, [newest_first(met, size) for met in expected])


def test_labels_can_be_left_out():
    result = transformed([RecentRows(size=2, labels=False)], numbers([1, 2, 3], y=[7, 8, 9]))
    assert names(result) == ["a", "a[t-1]", "a[t-2]"]
    assert_array_equal(result.x, [[1, NAN, NAN], [2, 1, NAN], [3, 2, 1]])


def test_admission_rate():
    newest = features([RecentRows(size=1, admission=0.2)], numbers(np.arange(5000)))[:, 1]
    assert len(np.unique(newest)) == pytest.approx(1000, abs=100)


@pytest.mark.parametrize("by", ["a", "body"])
def test_a_key_outlives_steps_that_scale_or_drop_its_column(by):
    batch = mixed().but(x=mixed().x.round())
    step = RecentLabels(by=by)
    later = features([StandardScaler(), DropColumns(columns=[by]), step], batch)[:, -1]
    assert_array_equal(later, features([step], batch)[:, -1])
    assert np.isnan(later).mean() < 0.2


@pytest.mark.parametrize(("by", "message"), [("kee", 'Did you mean "key"'), ("class", "is the target")])
def test_a_wrong_key_is_named(by, message):
    with pytest.raises(WorkbenchError, match=message):
        started([DropColumns(columns=["key"]), RecentRows(by=by)], mixed().schema)


def test_an_augmentation_does_not_buffer_what_another_added():
    both = features([RecentRows(), ClusterCounts(), RecentRows(size=1)], mixed())
    assert_array_equal(both[:, -14:-6], features([ClusterCounts()], mixed())[:, 5:])
    assert_array_equal(both[:, -6:], both[:, 5:11])


def test_extracted_rows_are_the_components_that_rows_had_on_arrival():
    batch = numbers(mixed().x[:, :3])
    reduced = features([IncrementalPCA(scale=True)], batch)
    joined = features([ExtractedRows(size=2, labels=False)], batch)
    assert_array_equal(joined[2:, 3:], np.hstack([reduced[1:-1], reduced[:-2]]))


@pytest.mark.parametrize("seed", range(5))
def test_clusters_find_separate_groups_whatever_the_units(seed):
    random = np.random.default_rng(seed)
    group = random.integers(6, size=2000)
    x = (np.column_stack([group % 3, group // 3]) + random.normal(0, 0.08, (2000, 2))) * (1e6, 1e-3)
    assert adjusted_rand_score(group[1000:-1], clusters_of(numbers(x), clusters=6)[1000:]) > 0.95


@pytest.mark.parametrize(("size", "most"), [(2, 9), (6, 9), (6, 4)])
def test_cluster_counts_and_default_rule_counts_equal_brute_force(size, most):
    rows = mixed(150)
    batch, cluster = delayed(rows, 5), clusters_of(rows, clusters=3)
    steps = [kind(size=size, by="key", max_buffers=most, clusters=3) for kind in (ClusterCounts, RuleCounts)]
    counts = features(steps, batch, 11)[batch.flagged(ARRIVES), 5:]
    rules = [*"123", *(f"{a} .* {b}" for a, b in product("123", repeat=2))]
    sequences = [[cluster[at] for at, _ in met] for met in buffers_met(batch, size, 3, most)]
    assert_array_equal(counts, [[brute_force_count(rule, met) for rule in rules] for met in sequences])


RUNS = st.lists(st.lists(st.sampled_from("ab.12"), min_size=1, max_size=3), min_size=1, max_size=3).filter(
    lambda runs: any(token != "." for run in runs for token in run)
)


@settings(max_examples=40)
@given(RUNS, st.integers(0, 4))
def test_any_pattern_is_counted_as_by_brute_force(runs, spare):
    rows, size = mixed(30), sum(map(len, runs)) + spare
    pattern = " .* ".join(map(" ".join, runs))
    counts = features([RuleCounts(size=size, clusters=2, patterns=[pattern])], rows)[:, 5:]
    letters = list(dict.fromkeys(filter(str.isalpha, pattern)))
    choices = map("".join, product("12", repeat=len(letters)))
    rules = [pattern.translate(str.maketrans("".join(letters), choice)) for choice in choices]
    cluster = clusters_of(rows, clusters=2)
    sequences = [cluster[max(0, row - size) : row] for row in range(len(rows))]
    assert_array_equal(counts, [[brute_force_count(rule, met) for rule in rules] for met in sequences])


@given(RUNS, st.sampled_from([" ", "\t ", "\xa0"]), st.sampled_from([".*", " .* .* "]), st.booleans())
def test_spacing_and_spare_gaps_do_not_change_a_pattern(runs, space, gap, padded):
    text = gap * padded + gap.join(map(space.join, runs)) + gap * padded
    assert Pattern.parse(text).runs == tuple(map(tuple, runs))


@given(st.text("ab019.* (+é²", max_size=30) | st.text(max_size=10))
def test_any_text_is_a_pattern_that_reads_back_or_a_clear_error(text):
    try:
        pattern = Pattern.parse(text)
    except WorkbenchError as error:
        assert str(error).startswith("The pattern")
    else:
        assert Pattern.parse(str(pattern)) == pattern


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patterns": ["a* b"]}, 'has "\\*" at character 2'),
        ({"patterns": [". .*"]}, "names no cluster"),
        ({"patterns": ["a 5"]}, "Use 1 to 4"),
        ({"patterns": ["a a b"], "size": 2}, "longer than the buffer"),
        ({"patterns": ["a .* a .* a"], "size": 10**6}, "too often to count"),
    ],
)
def test_bad_patterns_are_refused(options, message):
    with pytest.raises(ValidationError, match=message):
        RuleCounts(**options)


def test_sizes_beyond_the_limits_are_refused(monkeypatch):
    for step in (RecentRows(size=10**6), RuleCounts(clusters=100, patterns=["a b c d e"])):
        with pytest.raises(WorkbenchError, match="the limit is 20,000"):
            started([step], mixed().schema)
    monkeypatch.setattr(augmentation, "MAX_BUFFER_BYTES", 10_000)
    with pytest.raises(WorkbenchError, match="Lower size or max_buffers"):
        features([RecentRows(by="a")], mixed())


def test_the_lag_stream_needs_the_last_ten_rows():
    buffered = Pipeline(steps=[RecentRows(size=10)], learner=LinearRegression())
    without, with_buffer = run(Lag(), [LinearRegression(), buffered], instances=100_000).summary.mae
    assert without >= 0.39
    assert with_buffer <= 0.11
