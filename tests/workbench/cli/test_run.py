import json
import subprocess
import sys

import pandas as pd
import pytest

from workbench import Experiment, Result, run
from workbench.cli import main
from workbench.plugins.learners import NaiveBayes, OnDrift
from workbench.plugins.streams import Drifting

DRIFTING = [
    "--stream",
    "Drifting(concepts=[Agrawal(), Agrawal(function=2)], at=[2000])",
    "--instances",
    "4000",
]


@pytest.fixture
def workbench(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main([str(each) for each in arguments]), *capsys.readouterr())


def test_json_has_the_fixed_keys_and_the_same_scores_as_python(workbench):
    code, out, _ = workbench("run", *DRIFTING, "--learner", "OnDrift", "--learner", "NaiveBayes()", "--json")
    report = json.loads(out)
    stream = Drifting(concepts=["Agrawal", {"use": "Agrawal", "function": 2}], at=[2000])
    result = run(stream, [OnDrift(), NaiveBayes()], instances=4000)
    assert (code, report["instances"], report["true_drifts"]) == (0, 4000, [2000])
    assert [each["name"] for each in report["learners"]] == list(result.summary.index)
    assert report["learners"][0]["metrics"] == result.summary.iloc[0].to_dict()
    assert report["learners"][0]["drifts"] == result.events.query("kind == 'drift'")["instance"].tolist()
    assert report["learners"][0]["detectors"][0]["hits"] == 1
    assert report["baseline"]["metrics"]["roc_auc"] is None


def test_every_output_is_written_and_the_table_shows_the_baseline(workbench, tmp_path):
    files = {
        "--plot": "a.pdf",
        "--out": "a.wbr",
        "--predictions": "p.csv",
        "--curves": "c.csv",
        "--events": "e.csv",
    }
    code, out, _ = workbench(
        "run", *DRIFTING, "--learner", "OnDrift", *(x for pair in files.items() for x in pair)
    )
    result = Result.load("a.wbr")
    assert code == 0 and "no-change baseline" in out and "False alarms" in out
    assert f"{result.summary['accuracy'].iloc[0]:.2%}" in out
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert [len(pd.read_csv(name)) for name in ("p.csv", "c.csv", "e.csv")] == [
        4000,
        len(result.curves),
        len(result.events),
    ]


def test_options_override_an_experiment_file(workbench):
    Experiment(stream="SEA", learners=["Majority"], instances=900).save("e.toml")
    assert json.loads(workbench("run", "e.toml", "--json")[1])["instances"] == 900
    assert json.loads(workbench("run", "e.toml", "--json", "--instances", 70)[1])["instances"] == 70


@pytest.mark.parametrize(("name", "accuracy"), [("elecNormNew.arff", 0.7920), ("elec.csv", 0.7828)])
def test_electricity_agrees_with_moa(workbench, public_file, name, accuracy):
    report = json.loads(
        workbench("run", "--stream", public_file(name), "--learner", "HoeffdingTree", "--json")[1]
    )
    assert report["learners"][0]["metrics"]["accuracy"] == pytest.approx(accuracy, abs=0.005)
    assert report["baseline"]["metrics"]["accuracy"] == pytest.approx(0.8533, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--stream", "nowhere.csv", "--learner", "Majority"], "nowhere.csv"),
        (["--stream", "SEA", "--learner", "HoefdingTree"], 'Did you mean "HoeffdingTree"'),
        (["--stream", "SEA(function=9)", "--learner", "Majority"], "SEA: function: Must be"),
        (["--stream", "SEA", "--learner", "Mean"], "does not do classification"),
        (["--stream", "SEA"], "both --stream and --learner"),
        (["--stream", "SEA", "--learner", "Majority", "--plot", "a.doc"], ".png, .svg or .pdf"),
        (["--stream", "SEA", "--learner", "Majority", "--out", "no/a.wbr"], "no folder"),
        (["--stream", "SEA", "--learner", "Majority", "--metric", "kapa"], 'Did you mean "kappa"'),
        (["--stream", "d.csv", "--learner", "Majority", "--predictions", "d.csv"], "already uses"),
    ],
)
def test_a_mistake_is_explained_on_standard_error(workbench, arguments, message):
    code, out, error = workbench("run", *arguments)
    assert (code, out) == (1, "") and message in error


def test_a_failed_learner_leaves_the_others_scores_and_a_failing_exit(workbench):
    code, out, error = workbench(
        "run", "--stream", "SEA", "--learner", "Mean", "--learner", "Majority", "--json"
    )
    failed, working = json.loads(out)["learners"]
    assert code == 1 and "Mean" in error and failed["metrics"]["accuracy"] is None
    assert working["metrics"]["accuracy"] > 0.5


def test_labels_that_look_like_formulas_stay_text(workbench, tmp_path):
    (tmp_path / "d.csv").write_text("x,class\n1,=1+1\n2,-1\n3,@sum\n")
    workbench("run", "--stream", "d.csv", "--learner", "NoChange(name='=cmd')", "--predictions", "p.csv")
    written = pd.read_csv("p.csv")
    assert written["actual"].tolist() == ["'=1+1", "-1", "'@sum"] and "'=cmd" in written


def test_list_names_every_kind(workbench):
    listed = json.loads(workbench("list", "--json")[1])
    assert list(listed) == ["streams", "transforms", "learners", "detectors", "evaluators"]
    assert "HoeffdingTree" in listed["learners"]
    assert "grace_period = 200" in workbench("list", "HoeffdingTree")[1]


def test_help_imports_no_heavy_library():
    script = "import sys; from workbench.cli import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "workbench.cli" in modules and not {"numpy", "pydantic", "PySide6"} & set(modules)
