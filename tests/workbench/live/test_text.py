import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.workbench.live.support import (
    advance_until,
    as_json,
    assert_opening_can_be_stopped,
    run_on,
    scores,
    table,
)
from workbench import Experiment, Result, Run, WorkbenchError, run
from workbench.plugins.learners import NaiveBayes
from workbench.plugins.streams import File, GrowingFile, StandardInput, Table
from workbench.tabular.writers import write_stream


def written(frame, path):
    if path.suffix == ".jsonl":
        path.write_text("\n".join(as_json(frame)) + "\n")
    else:
        write_stream(Table(frame=frame), path)
    return path


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.arff"])
def test_a_growing_file_gives_what_the_finished_one_does(tmp_path, name):
    whole, path = written(table(), tmp_path / name), tmp_path / "log"
    data = whole.read_bytes()
    cut = data.index(b"\n", 3 * len(data) // 4) - 2
    path.write_bytes(data[:cut])
    with Run(Experiment(stream=GrowingFile(path=path), learners=[NaiveBayes()])) as running:
        advance_until(running, lambda: running.instances == 600 - data[cut:].count(b"\n"))
        before = running.instances
        assert all(running.advance() for _ in range(3)) and running.instances == before
        append(path, data[cut:])
        advance_until(running, lambda: running.instances == 600)
    assert scores(running.result()) == scores(run(File(path=whole), NaiveBayes()))


def test_a_growing_file_resumes_under_its_saved_schema(tmp_path):
    lines = table().to_csv(index=False).encode().splitlines(keepends=True)
    path, checkpoint = tmp_path / "log.csv", tmp_path / "run.wbr"
    path.write_bytes(b"".join(lines[:251]))
    stream = GrowingFile(path=path, idle_seconds=0.1)
    assert run(stream, NaiveBayes(), checkpoint=checkpoint).schema.classes == ("b", "c")
    append(path, b"".join(lines[251:]))
    result = run(stream, NaiveBayes(), checkpoint=checkpoint)
    assert (result.instances, result.schema.classes) == (600, ("b", "c", "a"))
    path.write_bytes(b"".join([lines[0], *lines[2:], lines[1]]))
    with pytest.raises(WorkbenchError, match="not those that the checkpoint was made from"):
        run(stream, NaiveBayes(), checkpoint=checkpoint)


@pytest.mark.parametrize("rows", [0, 900])
def test_a_file_that_is_rewritten_ends_the_run_with_what_it_had(tmp_path, rows):
    path = tmp_path / "log.csv"
    table().to_csv(path, index=False)
    with run_on(GrowingFile(path=path)) as running:
        advance_until(running, lambda: running.instances == 600)
        table(rows).to_csv(path, index=False)
        advance_until(running, lambda: running.error)
    assert "was emptied, replaced or removed" in running.error and running.instances == 600


@pytest.mark.parametrize("text", ["", "a,b\n"])
def test_the_wait_for_the_first_row_can_be_stopped(tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    assert_opening_can_be_stopped(GrowingFile(path=tmp_path / "log.csv"))


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.arff"])
def test_standard_input_gives_what_the_file_does(tmp_path, monkeypatch, name):
    path = written(table(60_000), tmp_path / name)
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert scores(run(StandardInput(), NaiveBayes())) == scores(run(File(path=path), NaiveBayes()))


@pytest.mark.parametrize(("text", "message"), [("", "is empty"), ("a,y\n", "has no rows")])
def test_standard_input_with_nothing_in_it(tmp_path, monkeypatch, text, message):
    (tmp_path / "in").write_text(text)
    with (tmp_path / "in").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        with pytest.raises(WorkbenchError, match=f"standard input {message}"):
            StandardInput().start()


@pytest.mark.skipif(os.name != "posix", reason="it sends Ctrl+C as a signal")
def test_ctrl_c_on_a_silent_pipe_keeps_the_result(tmp_path):
    checkpoint = tmp_path / "run.wbr"
    options = ["--learner", "Majority", "--json", "--checkpoint", checkpoint, "--checkpoint-seconds", "0"]
    command = [sys.executable, "-m", "workbench", "run", "--stream", "-", *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        try:
            child.stdin.write(table().to_csv(index=False).encode())
            child.stdin.flush()
            deadline = time.monotonic() + 120
            while not (checkpoint.exists() and Result.load(checkpoint).instances == 600):
                assert child.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            child.send_signal(signal.SIGINT)
            assert child.wait(20) == 130
            assert json.load(child.stdout)["instances"] == 600
        finally:
            child.kill()
