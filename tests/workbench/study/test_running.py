import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

from tests.workbench.study.helpers import Probe, is_gone, starts, wait_until
from workbench import WorkbenchError, run
from workbench.cli import main
from workbench.plugins.learners import Majority, NoChange, OnDrift
from workbench.plugins.streams import SEA, Drifting, File, Table
from workbench.study import Study, run_study
from workbench.study.jobs import Job, Packer
from workbench.study.outcome import compute

ROOT = Path(__file__).parents[3]


def key(plugin):
    return Packer().parcel(plugin).key


def test_cells_equal_ordinary_runs_and_only_new_ones_are_computed_again(tmp_path):
    data, out = tmp_path / "data.csv", tmp_path / "out"
    data.write_text("x,y\n1,a\n2,a\n3,b\n4,a\n")
    study = Study(
        streams=[SEA(), File(path=data)], learners=[Majority(), NoChange()], seeds=[2, 1], instances=500
    )
    result = run_study(study, out, workers=2)
    table = pd.read_csv(out / "results.csv")
    assert list(table.columns[:4]) == ["stream", "learner", "seed", "accuracy"]
    assert len(table) == 8
    for row in table.itertuples():
        alone = run(result.experiment(row.stream, row.learner, row.seed))
        assert row.accuracy == pytest.approx(alone.summary.accuracy.item(), rel=1e-14)
    first = run(result.experiment("SEA", "Majority", 2))
    assert result.outcomes[0].scores == pytest.approx(
        first.summary.iloc[0].to_dict(), rel=0, abs=0, nan_ok=True
    )
    assert result.outcomes[0].curve("kappa")[1][-1] == first.curves.kappa.iloc[-1]
    assert Study.load(out / "study-as-run.toml") == study

    assert run_study(study.but(learners=[NoChange(name="Renamed")]), out).reused == 4
    stamp = data.stat()
    data.write_text("x,y\n1,a\n2,a\n3,a\n4,b\n")
    os.utime(data, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    again = run_study(study.but(seeds=[1, 2, 3]), out, workers=1)
    assert again.reused == 4
    assert again.values()[1, 1, 0] == 3 / 4 != result.values()[1, 1, 0]


def test_cells_are_scored_against_known_drifts():
    stream = Drifting(concepts=[SEA(noise=0), SEA(noise=1)], at=[3000], width=0)
    study = Study(streams=[stream], learners=[OnDrift(learner=Majority())], instances=6000)
    outcome = compute(Job(*map(Packer().parcel, (stream, *study.learners, study.evaluator)), 1, 6000))
    (alarm,) = run(study.grid().cells()[0].experiment()).learners[0].alarms
    assert (outcome.value("mean_delay"), outcome.value("false_alarms")) == (alarm - 3000, 0)


def test_the_key_follows_contents_and_not_places(tmp_path):
    for name, text in (("a", "1"), ("b", "1"), ("c", "2")):
        (tmp_path / f"{name}.csv").write_text(text)
    a, b, c = (key(File(path=tmp_path / f"{name}.csv")) for name in "abc")
    assert a == b != c
    a, b, c = (key(Table(frame=pd.DataFrame({"x": [1, 2], "y": ["u", last]}))) for last in "vvw")
    assert a == b != c
    assert key(SEA()) != key(SEA(noise=0.2))


@pytest.mark.parametrize("path", [".", "*.csv"])
def test_the_key_follows_each_part_of_a_folder_or_pattern(tmp_path, path):
    keys = set()
    for name, text in (("a.csv", "1"), ("b.csv", "2"), ("b.csv", "3"), ("notes.md", "No data.")):
        (tmp_path / name).write_text(text)
        keys.add(key(File(path=tmp_path / path)))
    assert len(keys) == 3


def test_the_key_follows_a_module_that_a_plugin_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_rule.py").write_text("def rule(): return 1")
    (tmp_path / "own_plugin.py").write_text(
        "from own_rule import rule\n"
        "from workbench.plugins.learners import Majority\nclass Own(Majority): pass"
    )
    learner = import_module("own_plugin").Own()
    before = key(learner)
    (tmp_path / "own_rule.py").write_text("def rule(): return 2")
    assert key(learner) != before


def test_a_file_that_changes_under_a_study_fails_its_cell(tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("x,y\n1,a\n2,b\n")
    study = Study(streams=[File(path=data)], learners=[Majority()])
    job = Job(*map(Packer().parcel, (*study.streams, *study.learners, study.evaluator)), 1, None)
    assert compute(job).error is None
    data.write_text("x,y\n1,a\n2,b\n3,b\n")
    assert "not as it was" in compute(job).error


def test_failing_and_crashing_cells_do_not_stop_the_rest_and_no_core_is_oversubscribed(tmp_path):
    log = tmp_path / "log"
    learners = [Probe(log=str(log), fate=fate, name=fate or "fine") for fate in ("die", "raise", "")]
    study = Study(streams=[SEA(), File(path=tmp_path / "absent.csv")], learners=learners, instances=50)
    with pytest.warns(RuntimeWarning, match="failed") as warned:
        errors = run_study(study, tmp_path, workers=2).cells.error
    assert "code 3" in errors[0] and "It was told to" in errors[1] and pd.isna(errors[2])
    assert all("no file" in error and "absent.csv" in error for error in errors[3:])
    assert len(warned) == 5
    assert [start[2:] for start in starts(log)] == [(1, 1)] * 4
    assert all(is_gone(start[0]) for start in starts(log))


SCRIPT = """
import sys
from tests.workbench.study.helpers import Probe
from workbench.plugins.streams import SEA
from workbench.study import Study, run_study

class Own(Probe):
    seconds: float = 0.1

print("The script runs.")
study = Study(streams=[SEA()], learners=[Own(log=sys.argv[1] + ".log")], seeds=range(12), instances=300)
print(run_study(study, sys.argv[1], workers=2).reused)
"""


def test_a_killed_script_with_no_main_guard_resumes_to_the_unbroken_results(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def start(out):
        command = [sys.executable, tmp_path / "script.py", tmp_path / out]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    with start("broken") as broken:
        table = tmp_path / "broken" / "results.csv"
        wait_until(lambda: len(starts(tmp_path / "broken.log")) >= 6)
        broken.kill()
    wait_until(lambda: all(is_gone(pid) for pid, *_ in starts(tmp_path / "broken.log")))
    resumed, unbroken = (start(out).communicate()[0].splitlines() for out in ("broken", "unbroken"))
    assert unbroken == ["The script runs.", "0"]
    assert 0 < int(resumed[1]) < 12
    assert table.read_bytes() == (tmp_path / "unbroken" / "results.csv").read_bytes()


def test_a_class_with_no_file_as_in_a_notebook_is_computed_again_once_redefined(tmp_path):
    def define(inner):
        scope = {"__name__": "a_notebook", "Majority": Majority, "inner": inner}
        exec("class Own(Majority):\n def start(self, schema, seed=1): return inner.start(schema)", scope)
        return Study(streams=[SEA()], learners=[scope["Own"]()], instances=200)

    study = define(NoChange())
    assert (
        run_study(study, tmp_path).values().item()
        == run(SEA(), NoChange(), instances=200).summary.accuracy.item()
    )
    assert run_study(study, tmp_path).reused == 1
    assert key(study.learners[0]) != key(define(Majority()).learners[0])


def test_a_damaged_store_is_named_and_left_alone(tmp_path):
    (tmp_path / "cells.sqlite").write_text("Something else. " * 20)
    with pytest.raises(WorkbenchError, match="damaged"):
        run_study(Study(streams=[SEA()], learners=[Majority()]), tmp_path)
    assert (tmp_path / "cells.sqlite").read_text().startswith("Something")


def test_the_command_runs_a_plugin_from_the_users_folder_and_reports_a_failure(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins" / "own.py").write_text(
        "from workbench.plugins.learners import Majority\nclass Own(Majority):\n    'Mine.'\n"
    )
    (tmp_path / "s.toml").write_text(
        'instances = 200\nstreams = ["SEA"]\nlearners = [{use = "Own", name = "[red]x"}, "Mean"]'
    )
    done = subprocess.run(
        [sys.executable, "-m", "workbench", "study", "s.toml", "--out", "out", "--workers", "1"],
        cwd=tmp_path,
        env=os.environ | {"WORKBENCH_PLUGINS": str(tmp_path / "plugins")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "2 of 2 cells, 1 failed" in done.stderr
    assert done.stderr.count("does not do classification") == 1
    assert "[red]x" in done.stdout
    assert pd.read_csv(tmp_path / "out" / "results.csv").accuracy.notna().tolist() == [True, False]


def test_the_command_refuses_a_wrong_metric_before_any_work(tmp_path, capsys):
    (tmp_path / "s.toml").write_text('streams = ["SEA"]\nlearners = ["Majority"]')
    assert main(["study", str(tmp_path / "s.toml"), "--metric", "acuracy"]) == 1
    assert 'Did you mean "accuracy"' in capsys.readouterr().err
    assert not (tmp_path / "s-results").exists()
