import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.benchmarks.planted import TEXTURES, changing, is_found, table
from tests.widgets import made_up_orders
from workbench import WorkbenchError, diagnose, run
from workbench.cli import main
from workbench.diagnosis import sample
from workbench.plugins.streams import File, Shuffle, StandardInput, Table

ROWS, AT = 6_000, 3_500
ROW = np.arange(ROWS)
AFTER = ROW >= AT


def features():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(ROWS, 3)), columns=list("abc"))
    return frame.assign(k=random.choice(list("pqr"), ROWS))


def chance(shares, seed=1):
    return np.random.default_rng(seed).random(ROWS) < shares


def labels(score):
    return np.where(chance(expit(score)), "yes", "no")


def changes_in(frame, **settings):
    return diagnose(Table(frame=frame, **settings), runs=False).changes


def told(changes):
    return [(pytest.approx(change.at, abs=100), change.kind, change.columns[0]) for change in changes]


@pytest.mark.parametrize("seed", range(4))
def test_planted_changes_are_found_and_no_others(seed):
    case = changing(seed)
    changes = diagnose(case.stream, runs=False).changes
    assert all(is_found(each, changes) for each in case.planted) and len(changes) == len(case.planted)


@pytest.mark.parametrize("texture", TEXTURES)
def test_a_steady_table_has_no_change(texture):
    assert not diagnose(table(1, (), texture, rows=8_000).stream, runs=False).changes


def test_a_shift_is_no_change_of_rule_whether_or_not_the_target_follows_it():
    before = features()
    moved = before.assign(a=before.a + AFTER)
    for cause in (before, moved):
        frame = moved.assign(y=np.sin(2 * cause.a) * cause.b + cause.a**2)
        assert told(changes_in(frame)) == [(AT, "features", "a")]


def test_new_shares_of_the_classes_are_no_change_of_the_features_that_they_move():
    frame, y = features(), chance(np.where(AFTER, 0.55, 0.25))
    assert told(changes_in(frame.assign(a=frame.a + 2 * y, y=y))) == [(AT, "classes", "y")]


def test_a_shift_and_a_new_rule_at_one_place_are_both_told():
    frame = features().assign(a=lambda frame: frame.a + AFTER)
    changes = changes_in(frame.assign(y=labels(frame.a + np.where(AFTER, -2, 2) * frame.b)))
    assert told(changes) == [(AT, "features", "a"), (AT, "rule", "b")]


def test_a_change_that_no_single_column_shows():
    frame = features()
    (change,) = changes_in(frame.assign(y=labels(np.where(AFTER, -3, 3) * np.sign(frame.a * frame.b))))
    assert (change.kind, set(change.columns)) == ("rule", {"a", "b"}) and abs(change.at - AT) < 100


def test_a_rule_that_comes_back_at_even_intervals_is_recurring_and_no_season():
    frame = features()
    changes = changes_in(frame.assign(y=labels(np.where(ROW // 1500 % 2, -2, 2) * frame.a)))
    assert told(changes) == [(at, "rule", "a") for at in (1500, 3000, 4500)]
    assert [change.resembles for change in changes] == [
        None,
        (0, changes[0].at),
        (changes[0].at, changes[1].at),
    ]


def test_weekends_are_a_season_even_in_one_month():
    dates = pd.date_range("2024-01-01", "2024-01-29", ROWS)
    frame = features().assign(a=lambda frame: frame.a + (dates.day_of_week > 4))
    found = diagnose(Table(frame=frame.assign(when=dates)[["when", "a", "b"]]), runs=False)
    assert not found.changes and '(7 days) in "a"' in found.season_texts()[0]


def test_series_that_take_turns_within_a_day_are_no_season():
    day, shop = np.divmod(ROW, 12)
    frame = features().assign(a=lambda frame: frame.a + shop % 5 + (day % 7 > 4))
    frame.insert(0, "when", np.datetime64("2024-01-01") + day)
    (season,) = diagnose(Table(frame=frame[["when", "a", "b"]]), runs=False).seasons
    assert season.rows == pytest.approx(7 * 12, rel=0.01)


def test_a_gradual_change_is_one_change_with_a_width():
    frame = features()
    (change,) = changes_in(frame.assign(a=frame.a + 2 * np.clip((ROW - 2000) / 2000, 0, 1)))
    assert change.at == pytest.approx(3000, abs=200) and change.width == pytest.approx(2000, rel=0.25)


@pytest.mark.parametrize(
    ("column", "spoiled", "failure", "words"),
    [
        ("a", lambda a: a.where(~AFTER), "missing", "goes missing: in 100% of rows, from 0%"),
        ("a", lambda a: a.where(~AFTER, 0.25), "stuck", "sticks at 0.25"),
        ("a", lambda a: (a + 9) * np.where(AFTER, 100, 1), "unit", "about 100 times"),
        ("k", lambda k: k.where(~(AFTER & chance(0.1, 2)), "new"), "new category", 'the category "new"'),
    ],
)
def test_faults_of_the_data_are_named(column, spoiled, failure, words):
    frame = features().assign(y=lambda frame: labels(2 * frame.a + frame.b))
    (change,) = changes_in(frame.assign(**{column: spoiled(frame[column])}))
    assert told([change]) == [(AT, "features", column)]
    assert change.failure == failure and words in change.sentence


def test_values_that_start_to_repeat_are_not_said_to_rise_or_fall():
    frame = features()
    (change,) = changes_in(frame.assign(a=frame.a.where(~AFTER | (ROW % 2 == 0)).ffill()))
    assert '"a" repeats its last value in 50% of rows' in change.sentence


def test_without_a_target_the_last_column_is_a_feature_like_the_others():
    frame = features()[["k", "a", "b"]].assign(b=lambda frame: frame.b + AFTER)
    found = diagnose(Table(frame=frame).without_default_target())
    assert told(found.changes) == told(changes_in(frame)) == [(AT, "features", "b")]
    assert found.target is None and found.experiment is None and not found.strategies


def test_a_long_stream_is_placed_to_the_row_from_a_thin_sample(monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 2500)
    rows = np.arange(50_000)
    frame = pd.DataFrame({"a": np.random.default_rng(0).normal(size=50_000) + 9 * (rows >= 31_415)})
    found = diagnose(Table(frame=frame), runs=False)
    assert found.sample.stride == 32 and [change.at for change in found.changes] == [31_415]


def test_counters_constants_and_empty_columns_are_no_changes():
    frame = features().assign(id=ROW, one=1.0, none=np.nan, rare=1.0 * (ROW == 77), y=labels(0))
    found = diagnose(Table(frame=frame), runs=False)
    assert not found.changes and any('"id"' in notice for notice in found.notices)


def test_what_cannot_be_diagnosed_is_refused():
    for stream, words in (
        (StandardInput(), "live"),
        (Table(frame=features()[:50]), "at least 100"),
        ("a.csv", "File"),
    ):
        with pytest.raises(WorkbenchError, match=words):
            diagnose(stream)


def test_electricity(public_file):
    stream = File(path=public_file("elec.csv"))
    frame, changes = pd.read_csv(stream.path), diagnose(stream, runs=False).changes
    assert changes[0].at == (frame.vicprice != frame.vicprice[0]).idxmax() and len(changes) < 10
    assert set(changes[0].columns[:3]) == {"vicprice", "vicdemand", "transfer"}
    assert not diagnose(Shuffle(stream=stream), instances=15_000, runs=False).changes


@pytest.fixture(scope="module")
def orders():
    return diagnose(File(path=made_up_orders.PATH))


def test_the_example_has_what_its_script_planted(orders):
    assert told(orders.changes) == [
        (made_up_orders.NEW_RULE, "rule", "discount"),
        (made_up_orders.NEW_CHANNEL, "features", "channel"),
        (made_up_orders.NEW_UNIT, "features", "weight"),
    ]
    assert '224 rows (7 days) in "delivery days"' in orders.season_texts()[0]
    assert orders.time_text(32) == "2024-01-02"


def test_the_new_rule_costs_most_and_the_table_is_that_of_the_experiment(orders):
    losses = [change.cost.retrained - change.cost.after for change in orders.changes]
    assert losses[0] > max(0.1, 3 * max(losses[1:]))
    scores = [each.score for each in orders.strategies]
    assert scores == pytest.approx(run(orders.experiment).summary["accuracy"].tolist())
    assert min(scores[1:]) > scores[0] + 0.05


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names, self.sources, self.text = set(), [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_command_writes_json_and_a_report_in_which_names_stay_text(tmp_path, capsys):
    name, data, report = "<script>$x^$", tmp_path / "data.csv", tmp_path / "report.html"
    features().assign(**{name: lambda frame: frame.c * 0.5 + frame.b + 3 * AFTER}).to_csv(data, index=False)
    assert main(["diagnose", str(data), "--no-target", "--json", "--report", str(report)]) == 0
    (change,) = json.loads(capsys.readouterr().out)["changes"]
    assert (change["kind"], change["columns"]) == ("features", [name]) and abs(change["at"] - AT) < 10
    tags = Tags(report.read_text(encoding="utf-8"))
    assert change["sentence"] in tags.text and "script" not in tags.names
    assert len(tags.sources) == 3 and all(source.startswith("data:image/png") for source in tags.sources)
    assert main(["diagnose", str(data), "--report", str(data)]) == 1 and ".html" in capsys.readouterr().err
