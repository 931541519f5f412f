"""What a person waits for outside the window: python -m tests.benchmarks.waiting"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.files import peak_megabytes
from tests.benchmarks.peers import best_seconds, print_table
from tests.benchmarks.shapes import SHAPES
from workbench import Result, run
from workbench.plugins.learners import AdaptiveRandomForest, HoeffdingTree
from workbench.plugins.streams import Agrawal, Table
from workbench.registry import registry


def command(*arguments, **environment):
    line = [sys.executable, "-m", "workbench", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True, env=os.environ | environment)


def waits(folder):
    SHAPES["1,000 rows"]().to_csv(folder / "small.csv", index=False)
    small = ["run", "--stream", folder / "small.csv", "--learner", "HoeffdingTree"]
    result = run(Agrawal(), [AdaptiveRandomForest()])
    result.save(folder / "run.wbr")
    jobs = {
        "`workbench --help`": lambda: command("--help"),
        "`workbench run`, a 1,000-row CSV": lambda: command(*small),
        "`workbench list`": lambda: command("list"),
        "Export a plot as PDF": lambda: result.plot(folder / "plot.pdf"),
        "Save a forest's result": lambda: result.save(folder / "run.wbr"),
        "Reopen it": lambda: Result.load(folder / "run.wbr"),
    }
    for name, job in jobs.items():
        yield name, f"{best_seconds(job, 3):.2f} s"


def metrics_share():
    for shape in ("Electricity", "A million rows", "50 classes"):
        table = Table(frame=SHAPES[shape]())
        results = [run(table, [HoeffdingTree()]) for _ in range(10)]
        best = min(results, key=lambda result: result.seconds)
        yield shape, f"{best.seconds * 1e3:.1f} ms", f"{1 - best.learners[0].seconds / best.seconds:.0%}"


def scaling():
    for rows in (10**6, 10**7, 10**8):
        line = ["run", "--stream", "SEA", "--learner", "HoeffdingTree", "--instances", str(rows)]
        started = time.perf_counter()
        peak = peak_megabytes(*line)
        yield f"{rows:,}", f"{time.perf_counter() - started:.1f} s", f"{peak:.0f} MB"


def first_compiles(folder):
    """Each learner alone in an empty cache, so the scoring kernels are counted every time."""
    for name, learner in registry().all("learners").items():
        if learner.compiled and learner.group not in ("Baselines", "Wrappers"):
            stream = "SEA" if "classification" in learner.tasks else "Friedman"
            started = time.perf_counter()
            line = ["run", "--stream", stream, "--learner", name, "--instances", 2000]
            command(*line, WORKBENCH_CACHE=str(folder / name))
            yield name, f"{time.perf_counter() - started:.1f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Warm", "Takes"], waits(Path(scratch)))
        print_table(["Hoeffding tree on", "Whole run", "Outside the learner"], metrics_share())
        print_table(["Rows of SEA", "Whole command", "Peak memory"], scaling())
        print_table(["Very first run of", "Takes"], first_compiles(Path(scratch)))
