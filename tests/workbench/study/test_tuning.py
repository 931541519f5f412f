import json

import numpy as np
import pandas as pd
import pytest

from workbench import Experiment, Learner, Model, WorkbenchError
from workbench.cli import main
from workbench.plugins.evaluators import Prequential
from workbench.plugins.learners import HoeffdingTree, Majority, OnDrift
from workbench.plugins.streams import LED, SEA, Table
from workbench.study import Range, Tuning, tune
from workbench.study.search import halving_rounds

HEAD = 'stream = "SEA"\nlearner = "HoeffdingTree"\n'


def test_the_search_halves_on_the_first_part_and_the_winner_is_scored_on_the_rest():
    class Constant(Learner):
        tasks = ("regression",)
        value: float = 0.0

        def start(self, schema, seed=1):
            return Saying(schema, self.value)

    class Saying(Model):
        def __init__(self, schema, value):
            super().__init__(schema)
            self.value = value

        def process(self, batch, votes):
            votes[:] = self.value

    # A search that saw the rest would choose 8, and a score that took in the start would be under 97.
    frame = pd.DataFrame({"x": 0.0, "y": np.repeat([3.25, 100.0], [3000, 7000])})
    result = tune(Tuning(stream=Table(frame=frame), learner=Constant(), space={"value": range(9)}), workers=1)
    assert result.winner == Constant(value=3)
    assert (result.searched, result.score, result.untuned_score) == (3000, 97, 100)
    assert [trial.instances for trial in result.trials] == [3000] * 3 + [1000] * 6
    assert [trial.candidate.plugin.value for trial in result.trials] == [3, 4, 2, 5, 1, 6, 0, 7, 8]
    assert result.done == result.total == 14


def test_candidates_that_tie_all_go_on():
    tuning = Tuning(stream=SEA(), learner=Majority(), space={"name": list("abcd")}, instances=10_000)
    result = tune(tuning, workers=1)
    assert [trial.instances for trial in result.trials] == [3000] * 4
    assert result.done == result.total
    assert result.verdict().endswith("did not help here.")


def test_the_winner_is_scored_with_the_settings_of_the_evaluator():
    settings = {"evaluator": Prequential(auc_classes=10), "metric": "roc_auc", "instances": 4_000}
    tuning = Tuning(stream=LED(), learner=HoeffdingTree(), space={"grace_period": [100]}, **settings)
    assert tune(tuning, workers=1).score > 0.9


def test_rounds_grow_as_the_field_shrinks_but_are_never_tiny():
    assert halving_rounds(27, 90_000, 3) == [(27, 10_000), (9, 30_000), (3, 90_000)]
    assert halving_rounds(27, 2_000, 3) == [(27, 2_000)]
    assert halving_rounds(1, 90_000, 3) == [(1, 90_000)]


def test_a_random_search_is_seeded_and_keeps_to_its_ranges():
    space = {
        "learner.grace_period": Range(low=10, high=1000, log=True),
        "ADWIN.delta": {"low": 1e-6, "high": 0.5},
    }
    tuning = Tuning(
        stream=SEA(), learner=OnDrift(learner=HoeffdingTree()), space=space, search="random", candidates=60
    )
    drawn = [candidate.plugin for candidate in tuning.contenders()]
    assert len(set(map(repr, drawn))) == 60
    assert 50 < np.median([each.learner.grace_period for each in drawn]) < 200
    assert all(1e-6 <= each.detector.delta <= 0.5 for each in drawn)
    assert Tuning.from_toml(tuning.to_toml()).contenders() == tuning.contenders()
    assert tuning.but(seed=2).contenders() != tuning.contenders()


def test_a_grid_takes_steps_from_a_range_and_a_small_space_is_not_drawn_twice():
    tuning = Tuning.from_toml(HEAD + "space.grace_period = {low = 10, high = 1000, log = true, steps = 3}")
    assert [each.plugin.grace_period for each in tuning.contenders()] == [10, 100, 1000]
    assert len(tuning.but(search="random", space={"grace_period": [1, 2]}).contenders()) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("space.grace_period = 5", "list of values"),
        ("space.grace_period = {low = 9, high = 1}", "low must be under"),
        ("space.grace_period = {low = -5, high = 9}", "cannot be -5"),
        ("space.grace_perod = [1]", "grace_period"),
        ('metric = "seconds"\nspace.grace_period = [1]', "metric: Must be .accuracy"),
    ],
)
def test_a_bad_space_is_refused_with_its_cause(text, message):
    with pytest.raises(WorkbenchError, match=message):
        Tuning.from_toml(HEAD + text)


def test_the_command_writes_the_winner_as_an_experiment(tmp_path, capsys):
    path = tmp_path / "tuning.toml"
    path.write_text(
        'instances = 3000\nstream = "SEA"\nlearner = {use = "OnDrift", learner = "NoChange"}\n'
        'space.learner = ["NoChange", "Majority"]'
    )
    assert main(["tune", str(path), "--out", str(tmp_path), "--json", "--workers", "1"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert "Majority" in facts["winner"] and facts["score"] > facts["untuned_score"]
    assert repr(Experiment.load(tmp_path / "tuned.toml").learners[0]) == facts["winner"]
