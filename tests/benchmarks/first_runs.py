"""After `workbench prepare`, every built-in's first run on every public file, beside its second.

python -m tests.benchmarks.first_runs [--name PART]...

The runs share one process, so a kernel that `prepare` missed is charged to the first run that needs it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from typing import NamedTuple

from tests.benchmarks.peers import DATA, print_table
from workbench import Experiment, WorkbenchError, diagnose, run, survey
from workbench.kernels.cache import kernel_folder
from workbench.registry import registry

FOLDER_TASKS = {"anomaly": "AnomalyDetection", "clustering": "Clustering", "forecasting": "Forecasting"}
SHOWN = 12


class Pair(NamedTuple):
    name: str
    file: str
    first: float
    second: float
    compiled: list[str]


def public_files():
    return sorted(path for path in DATA.rglob("*") if path.is_file() and path.suffix not in (".md", ".json"))


def jobs(path):
    """Names, each with something to time."""
    stream = {"use": "File", "path": path}
    plain = Experiment(stream=stream, task=FOLDER_TASKS.get(path.parent.name), learners=["Auto"])
    with plain.task_stream().start() as source:
        task = plain.task.name if plain.task else source.schema.task
    yield "survey", partial(survey, plain.stream)
    yield "diagnose", partial(diagnose, plain.stream)
    for name, experiment in experiments(plain, task):
        yield name, partial(look_at_run, experiment)


def experiments(plain, task):
    for name, learner in registry().all("learners").items():
        if learner.compiled and task in learner.tasks and name != "Saved":
            yield name, plain.but(learners=[name])
    if task not in ("classification", "regression"):
        return
    inner = "HoeffdingTree" if task == "classification" else "LinearRegression"
    simple = plain.but(learners=[inner])
    for name in registry().all("transforms"):
        yield name, plain.but(learners=[{"use": "Pipeline", "steps": [name], "learner": inner}])
    for name, detector in registry().all("detectors").items():
        if detector.compiled:
            yield name, plain.but(learners=[{"use": "Watch", "detectors": [name], "learner": inner}])
    for name in registry().all("evaluators"):
        yield name, simple.but(evaluator=name)
    for name, modifier in registry().all("streams").items():
        if "stream" in modifier.model_fields and not modifier.live:
            yield name, simple.but(stream={"use": name, "stream": plain.stream})


def look_at_run(experiment):
    result = run(experiment)
    return result.summary, [each.model.view() for each in result.learners if each.model]


def seconds(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def pairs(names):
    for path in public_files():
        file = path.relative_to(DATA).as_posix()
        try:
            wanted = [job for job in jobs(path) if any(part in job[0] for part in names)]
        except WorkbenchError:
            continue
        for name, job in wanted:
            before = set(kernel_folder().glob("*.kernel"))
            try:
                first, second = seconds(job), seconds(job)
            except WorkbenchError:  # A plugin may refuse a file.
                continue
            compiled = sorted(
                each.name.split("-")[0] for each in {*kernel_folder().glob("*.kernel")} - before
            )
            if compiled:
                print(f"{name} on {file} compiled {', '.join(compiled)}", file=sys.stderr)
            yield Pair(name, file, first, second, compiled)


def print_worst(title, found, key):
    print(f"{title}\n")
    worst = sorted(found, key=key, reverse=True)[:SHOWN]
    rows = ((each.name, each.file, f"{each.first:.2f}", f"{each.second:.2f}") for each in worst)
    print_table(["Of", "On", "First, s", "Second, s"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", action="append")
    parts = parser.parse_args().name or [""]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WORKBENCH_CACHE"] = cache
        prepare = partial(subprocess.run, [sys.executable, "-m", "workbench", "prepare"], check=True)
        print(f"`workbench prepare` took {seconds(prepare):.0f} s.\n")
        found = list(pairs(parts))
    print(
        f"{len(found):,} pairs, of which {sum(bool(each.compiled) for each in found)} compiled something.\n"
    )
    print_worst("The widest gaps.", found, lambda each: each.first - each.second)
    print_worst("The longest waits.", found, lambda each: each.second)
