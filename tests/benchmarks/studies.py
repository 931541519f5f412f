"""Studies: two cores against one, and the overhead on 1,000 small cells.

Each time is that of the whole command, start-up and the printed statistics included.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.benchmarks.peers import best_seconds, print_table
from workbench import run
from workbench.study import Study

GRID = {"streams": ["SEA", "Agrawal"], "learners": ["HoeffdingTree", "NaiveBayes"]}
MINUTE = 60


def command_seconds(study, workers):
    """The command's time, and each cell's time from opening its stream to its last score."""
    with tempfile.TemporaryDirectory() as folder:
        study.save(Path(folder, "study.toml"))
        command = [sys.executable, "-m", "workbench", "study", "study.toml", "--out", "."]
        started = time.perf_counter()
        subprocess.run([*command, "--workers", str(workers)], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        with closing(sqlite3.connect(Path(folder, "cells.sqlite"))) as store:
            rows = store.execute("SELECT figures FROM cells").fetchall()
    return seconds, [json.loads(figures)[2]["run_seconds"] for (figures,) in rows]


def warm_seconds(study):
    """The time of one seed's cells, as plain warm runs in this process."""
    cells = study.but(seeds=[1]).grid().cells()
    return sum(best_seconds(lambda cell=cell: run(cell.experiment()), 0.3) for cell in cells)


def scaling():
    study = Study(**GRID, instances=2_000_000)
    study = study.but(seeds=range(max(1, round(MINUTE / warm_seconds(study)))))
    (one, cells), (two, _) = command_seconds(study, 1), command_seconds(study, 2)
    yield len(cells), f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"


def overhead():
    for instances in (10_000, 100_000, 300_000):
        seconds, cells = command_seconds(Study(**GRID, seeds=range(250), instances=instances), 2)
        # The slowest few include loading compiled code, which is overhead too.
        cells = sorted(cells)[:-8]
        mean = sum(cells) / len(cells)
        yield f"{instances:,}", f"{1000 * mean:.1f}", f"{seconds:.1f}", f"{1 - 1000 * mean / 2 / seconds:.0%}"


if __name__ == "__main__":
    print_table(["Cells", "One core (s)", "Two cores (s)", "Gain (target 1.7)"], scaling())
    print_table(
        ["Rows in each of 1,000 cells", "A cell (ms)", "Command (s)", "Overhead (target 20%)"], overhead()
    )
