import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.workbench.study.helpers import Probe, is_gone, starts, wait_until
from workbench import WorkbenchError
from workbench.plugins.learners import Majority
from workbench.plugins.streams import SEA
from workbench.study import Study, cluster, run_study

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask_cluster(tmp_path):
    """A scheduler's address and its two workers, each a process of its own."""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, env=environment, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        card = tmp_path / "scheduler.json"
        start("scheduler", "--port", 0, "--scheduler-file", card)
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        options = "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path
        workers = [start("worker", address, *options) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, dask_cluster):
    address, workers = dask_cluster
    log = tmp_path / "log"
    learners = [Probe(log=str(log), seconds=0.2), Majority()]
    study = Study(streams=[SEA(), SEA(function=3)], learners=learners, seeds=range(4), instances=2000)
    done_at_kill = []

    def kill_in_mid_cell(result):
        if not done_at_kill and result.done and starts(log):
            (busy,) = [worker for worker in workers if worker.pid == starts(log)[-1][1]]
            busy.kill()
            done_at_kill.append(result.done)

    remote = run_study(study, tmp_path / "remote", scheduler=address, progress=kill_in_mid_cell)
    assert 0 < done_at_kill[0] < remote.done == 16
    assert not remote.failed
    wait_until(lambda: all(is_gone(pid) for pid, *_ in starts(log)))
    run_study(study, tmp_path / "local")
    assert (tmp_path / "remote/results.csv").read_bytes() == (tmp_path / "local/results.csv").read_bytes()


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held but not listening, so that nothing else can answer.
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(WorkbenchError, match=f"No Dask scheduler answers at {address}"):
            run_study(Study(streams=[SEA()], learners=[Majority()]), scheduler=address)
