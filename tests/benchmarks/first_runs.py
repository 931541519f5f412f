"""After `workbench prepare`, every built-in's first run on every public file, beside its second.

python -m tests.benchmarks.first_runs [--name PART]...

First come whole commands, on one file for each task. Then come all the files, in this one process, where a
kernel that `prepare` missed is charged to the first run that needs it.
"""

import argparse
import os
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.peers import DATA, print_table, run_command, time_taken
from workbench import Experiment, WorkbenchError, diagnose, run, survey
from workbench.kernels.cache import kernel_folder
from workbench.registry import registry
from workbench.schema import TARGET_TASKS

FOLDER_TASKS = {"anomaly": "AnomalyDetection", "clustering": "Clustering", "forecasting": "Forecasting"}
FILE_FOR_TASK = {
    "classification": "elec.csv",
    "regression": "tasks/regression/abalone.csv.gz",
    "multi_label": "tasks/multilabel/emotions.arff.gz",
    "multi_target": "tasks/multitarget/water_quality.arff.gz",
    "anomaly_detection": "tasks/anomaly/cardio.csv.gz",
    "clustering": "tasks/clustering/2cdt.csv.gz",
    "forecasting": "tasks/forecasting/water_flow_m24.csv.gz",
}
SHOWN = 8


class Pair(NamedTuple):
    name: str
    file: str
    first: float
    second: float
    compiled: list[str]


def public_files():
    return sorted(path for path in DATA.rglob("*") if path.is_file() and path.suffix not in (".md", ".json"))


def commands(folder):
    """Names, each with its file and something to time."""
    saved, out = folder / "run.wbr", folder / "out.csv"
    for name, learner in registry().all("learners").items():
        for task in () if name in ("Saved", "Keras", "KerasModel") else learner().tasks:
            file = FILE_FOR_TASK[task]
            words = ["--stream", DATA / file, "--task", task, "--learner", name, "--instances", 5_000]
            yield (
                name,
                file,
                partial(run_command, "run", *words, "--out", saved, "--plot", folder / "run.pdf"),
            )
            if task in TARGET_TASKS and not learner().why_unsavable():
                yield (
                    f"predict with {name}",
                    file,
                    partial(run_command, "predict", saved, DATA / file, "--out", out),
                )
    for word, task in (("describe", "regression"), ("diagnose", "regression"), ("forecast", "forecasting")):
        yield word, FILE_FOR_TASK[task], partial(run_command, word, DATA / FILE_FOR_TASK[task])


def calls():
    for path in public_files():
        with suppress(WorkbenchError):  # Some files have no rows.
            yield from ((name, path.relative_to(DATA).as_posix(), call) for name, call in calls_on(path))


def calls_on(path):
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
    if task not in TARGET_TASKS:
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


def pairs(jobs, names):
    for name, file, job in jobs:
        if any(part in name for part in names):
            before = set(kernel_folder().glob("*.kernel"))
            with suppress(WorkbenchError):  # A plugin may refuse a file.
                first, second = time_taken(job), time_taken(job)
                compiled = sorted(
                    each.name.split("-")[0] for each in {*kernel_folder().glob("*.kernel")} - before
                )
                yield Pair(name, file, first, second, compiled)


def report(title, found):
    compiling = [each for each in found if each.compiled]
    print(f"{title}: {len(found):,} pairs, of which {len(compiling)} compiled something. The widest gaps:\n")
    worst = sorted(found, key=lambda each: (not each.compiled, each.second - each.first))[
        : SHOWN + len(compiling)
    ]
    rows = ((*each[:2], f"{each.first:.2f}", f"{each.second:.2f}", " ".join(each.compiled)) for each in worst)
    print_table(["Of", "On", "First, s", "Second, s", "Compiled"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", action="append")
    parts = parser.parse_args().name or [""]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WORKBENCH_CACHE"] = scratch
        print(f"`workbench prepare` took {time_taken(partial(run_command, 'prepare')):.0f} s.\n", flush=True)
        report("Commands", list(pairs(commands(Path(scratch)), parts)))
        report("Calls", list(pairs(calls(), parts)))
