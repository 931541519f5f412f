import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest

from tests.support import Echo
from workbench import Result, WorkbenchError, run
from workbench.cli import main
from workbench.plugins.evaluators import Prequential
from workbench.plugins.learners import HoeffdingTree, Majority, NaiveBayes, OnDrift, Saved
from workbench.plugins.learners.trees.core.layout import NODE
from workbench.plugins.streams import SEA, Agrawal, Drifting, File, Table


@pytest.fixture(scope="module")
def result():
    stream = Drifting(concepts=[Agrawal(function=1), Agrawal(function=2)], at=[2000])
    return run(stream, [OnDrift(), NaiveBayes()], instances=4000)


@pytest.fixture
def saved(result, tmp_path):
    result.save(tmp_path / "run.wbr")
    return tmp_path / "run.wbr"


@pytest.fixture
def frame():
    random = np.random.default_rng(3)
    rows = pd.DataFrame(
        {"size": random.normal(size=2000), "colour": random.choice(["red", "tan", "grey"], 2000)}
    )
    return rows.assign(label=np.where((rows["size"] > 0) | (rows["colour"] == "red"), "yes", "no"))


def rewrite(path, change):
    with zipfile.ZipFile(path) as file:
        parts = {name: file.read(name) for name in file.namelist()}
    parts["manifest.json"] = change(parts["manifest.json"].decode())
    with zipfile.ZipFile(path, "w") as file:
        for name, content in parts.items():
            file.writestr(name, content)


def test_a_result_reopens_whole(result, saved):
    reopened = Result.load(saved)
    assert len(result.events) > 0
    assert (reopened.experiment, reopened.drifts, reopened.schema) == (
        result.experiment,
        result.drifts,
        result.schema,
    )
    for table in ("summary", "curves", "events", "costs", "per_class"):
        pd.testing.assert_frame_equal(getattr(reopened, table), getattr(result, table), check_exact=True)
    assert reopened.libraries["numpy"] == np.__version__
    assert reopened.model().view().tree.test == result.model().view().tree.test


def test_a_reopened_tree_has_the_type_for_which_its_kernel_was_compiled(tmp_path):
    run(SEA(), HoeffdingTree(), instances=1000).save(tmp_path / "run.wbr")
    nodes = Result.load(tmp_path / "run.wbr").learners[0].model.tree.nodes
    assert numba.from_dtype(nodes.dtype) == numba.from_dtype(NODE)


def test_a_result_of_a_table_reopens_and_says_why_it_cannot_run_again(frame, tmp_path):
    result = run(Table(frame=frame), NaiveBayes())
    result.save(tmp_path / "run.wbr")
    reopened = Result.load(tmp_path / "run.wbr")
    assert reopened.summary.equals(result.summary)
    with pytest.raises(WorkbenchError, match="table in memory"):
        run(reopened.experiment)


def test_a_model_that_is_not_plain_data_is_left_out_with_the_reason(tmp_path):
    result = run(SEA(), [Echo(), NaiveBayes()], instances=100)
    result.model("Echo").foreign = Path()
    assert list(result.save(tmp_path / "run.wbr")) == ["Echo"]
    reopened = Result.load(tmp_path / "run.wbr")
    assert reopened.summary.equals(result.summary) and reopened.model("NaiveBayes")
    with pytest.raises(WorkbenchError, match="cannot be saved"):
        reopened.model("Echo")


def test_damage_anywhere_gives_a_clear_message_or_changes_nothing(result, saved):
    content = saved.read_bytes()
    for place in np.linspace(0, len(content) - 1, 40, dtype=int):
        saved.write_bytes(content[:place])
        with pytest.raises(WorkbenchError, match="damaged"):
            Result.load(saved)
        saved.write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            assert Result.load(saved).curves.equals(result.curves)
        except WorkbenchError as error:
            assert "run.wbr" in str(error)


def test_a_newer_file_asks_for_an_upgrade(saved):
    rewrite(saved, lambda text: json.dumps(json.loads(text) | {"version": 99}))
    with pytest.raises(WorkbenchError, match=r"newer.*Upgrade"):
        Result.load(saved)


@pytest.mark.filterwarnings("ignore:.*cannot be opened")
def test_a_file_can_name_no_class_but_state(saved, monkeypatch):
    monkeypatch.setattr(pickle, "loads", None)
    rewrite(saved, lambda text: text.replace('"ReplacingModel"', '"this:Model"'))
    assert "not installed" in Result.load(saved).learners[0].no_model and "this" not in sys.modules
    rewrite(saved, lambda text: text.replace('"this:Model"', '"subprocess:Popen"'))
    assert Result.load(saved).learners[0].model is None


def test_a_saved_model_goes_on_from_a_stream_with_other_column_order_and_codes(frame, tmp_path):
    run(Table(frame=frame), HoeffdingTree(), predictions=tmp_path / "whole.csv")
    run(Table(frame=frame[:1000]), HoeffdingTree()).save(tmp_path / "half.wbr")
    rest = frame[1000:][["label", "colour", "size"]].assign(spare=1.0)
    rest["colour"] = pd.Categorical(rest["colour"], ["tan", "red", "grey"])
    learner = Saved(path=tmp_path / "half.wbr", name="HoeffdingTree")
    run(Table(frame=rest, target="label"), learner, predictions=tmp_path / "rest.csv")
    whole, continued = (pd.read_csv(tmp_path / name).iloc[-1000:, 1:] for name in ("whole.csv", "rest.csv"))
    pd.testing.assert_frame_equal(continued, whole.reset_index(drop=True))


def test_predict_matches_columns_by_name_and_needs_no_target(frame, tmp_path, capfd):
    result = run(Table(frame=frame), NaiveBayes())
    result.save(tmp_path / "run.wbr")
    frame[["colour", "size"]].to_csv(tmp_path / "new.csv", index=False)
    files = [str(tmp_path / name) for name in ("run.wbr", "new.csv")]
    assert main(["predict", *files, f"--out={tmp_path / 'out.csv'}"]) == 0
    run(
        Table(frame=frame),
        Saved(path=tmp_path / "run.wbr", frozen=True, name="same"),
        predictions=tmp_path / "frozen.csv",
    )
    predicted = pd.read_csv(tmp_path / "out.csv")["prediction"]
    assert predicted.tolist() == pd.read_csv(tmp_path / "frozen.csv")["same"].tolist()
    assert (predicted == frame["label"]).mean() > 0.9

    frame[["colour"]].to_csv(tmp_path / "new.csv", index=False)
    assert main(["predict", *files]) == 1
    assert '"size"' in capfd.readouterr().err


def test_a_killed_run_resumes_to_the_result_of_an_unbroken_one(tmp_path):
    script = """
import os
from workbench import Experiment, Run
run = Run(Experiment.load("experiment.toml"), batch_size=700)
run.listeners.append(lambda report: run.instances > 3000 and os.kill(os.getpid(), 9))
list(run)
"""
    unbroken = run(Drifting(at=[2000]), [OnDrift(), NaiveBayes()], Prequential(delay=300), instances=6000)
    experiment = unbroken.experiment.but(checkpoint=tmp_path / "run.wbr", checkpoint_seconds=0)
    experiment.save(tmp_path / "experiment.toml")
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode != 0
    assert 2300 < Result.load(tmp_path / "run.wbr").instances <= 3000
    for _ in range(2):
        resumed = run(experiment)
        pd.testing.assert_frame_equal(resumed.curves, unbroken.curves, check_exact=True)
        assert resumed.events.equals(unbroken.events)


def test_a_checkpoint_is_not_used_or_replaced_by_another_run(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv", index=False)
    stream, checkpoint = File(path=tmp_path / "data.csv"), tmp_path / "run.wbr"
    run(stream, NaiveBayes(), instances=500, checkpoint=checkpoint)
    content = checkpoint.read_bytes()
    with pytest.raises(WorkbenchError, match="other learners"):
        run(stream, HoeffdingTree(), checkpoint=checkpoint)
    frame[::-1].to_csv(tmp_path / "data.csv", index=False)
    with pytest.raises(WorkbenchError, match="first 500 rows"):
        run(stream, NaiveBayes(), checkpoint=checkpoint)
    assert checkpoint.read_bytes() == content


@pytest.mark.parametrize(
    ("name", "row"), [("data.csv", "{} is a word of this sentence,1\n"), ("data.svm", "1 {}:1 5000:1\n")]
)
def test_a_checkpoint_notices_changed_text_and_sparse_cells(tmp_path, name, row):
    path, checkpoint = tmp_path / name, tmp_path / "run.wbr"
    path.write_text("".join(row.format(number) for number in range(1, 200)))
    run(File(path=path), Majority(), instances=50, checkpoint=checkpoint, batch_size=7)
    assert run(File(path=path), Majority(), instances=60, checkpoint=checkpoint).instances == 60
    path.write_text(path.read_text().replace(row.format(20), row.format(21)))
    with pytest.raises(WorkbenchError, match="first 60 rows"):
        run(File(path=path), Majority(), checkpoint=checkpoint)


def test_a_saved_model_is_not_scored_on_another_column(frame, tmp_path):
    run(Table(frame=frame), NaiveBayes()).save(tmp_path / "run.wbr")
    with pytest.raises(WorkbenchError, match='it predicts "label"'):
        run(Table(frame=frame.assign(guess=frame["label"])), Saved(path=tmp_path / "run.wbr"))


def test_a_run_reads_a_saved_model_once_and_never_a_stale_one(frame, tmp_path, monkeypatch):
    stream, learner = Table(frame=frame), Saved(path=tmp_path / "run.wbr")
    run(stream, NaiveBayes()).save(learner.path)
    load, paths = Result.load, []
    monkeypatch.setattr(Result, "load", lambda path: paths.append(path) or load(path))
    first = run(stream, learner)
    assert paths == [learner.path] and run(stream, learner).summary.equals(first.summary)
    learner.known_classes(first.schema)
    run(stream, NaiveBayes(), instances=7).save(learner.path)
    assert learner.start(first.schema).first_position == 7


def test_a_saved_model_knows_its_categories_in_another_tools_spelling(tmp_path):
    (tmp_path / "a.csv").write_text("on,y\n" + "True,1\nFalse,-1\n" * 20)
    (tmp_path / "b.csv").write_text("on,y\n" + "TRUE,+1\nFALSE,-1\n" * 20)
    run(File(path=tmp_path / "a.csv"), NaiveBayes()).save(tmp_path / "run.wbr")
    result = run(File(path=tmp_path / "b.csv"), Saved(path=tmp_path / "run.wbr", frozen=True))
    assert (result.summary["accuracy"].iloc[0], result.schema.classes) == (1, ("-1", "+1"))


def test_a_saved_model_can_be_wrong_on_a_stream_that_lacks_a_class(frame, tmp_path):
    result = run(Table(frame=frame), NaiveBayes())
    result.save(tmp_path / "run.wbr")
    rows = frame.assign(label=frame["label"].iloc[0])
    expected = (result.model().predict(rows) == rows["label"]).mean()
    scored = run(Table(frame=rows), Saved(path=tmp_path / "run.wbr", frozen=True))
    assert scored.summary["accuracy"].iloc[0] == pytest.approx(expected) and expected < 1


@pytest.mark.parametrize("source", ["parts/1.csv", "parts", "parts/*.csv"])
def test_predictions_never_replace_the_data(frame, tmp_path, source):
    (tmp_path / "parts").mkdir()
    frame.to_csv(data := tmp_path / "parts/1.csv", index=False)
    stream, content = File(path=tmp_path / source), data.read_bytes()
    with pytest.raises(WorkbenchError, match="Will not write"):
        run(stream, NaiveBayes(), predictions=data)
    with pytest.raises(WorkbenchError, match="Will not write"):
        run(stream, NaiveBayes()).write_predictions(stream, data)
    assert data.read_bytes() == content
