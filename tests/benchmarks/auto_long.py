"""Auto on long streams, against the Auto of another checkout, such as the last release.

python -m tests.benchmarks.auto_long CHECKOUT [ROWS]

Each side runs in a process of its own, warm, on the same files. The best of three turns counts.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.peers import print_table
from workbench.plugins.streams import Agrawal, Drifting, Hyperplane, RandomRBF
from workbench.tabular.writers import write_stream

ROWS = 400_000
TIMED = """
import json, sys, time
from workbench import run
from workbench.plugins.learners import Auto
from workbench.plugins.streams import File

run(stream := File(path=sys.argv[1]), Auto(), instances=2000)
started, cpu = time.perf_counter(), time.process_time()
accuracy = 100 * float(run(stream, Auto()).summary["accuracy"].iloc[0])
print(json.dumps([time.perf_counter() - started, time.process_time() - cpu, accuracy]))
"""


def streams(rows):
    rules = [Agrawal(function=function, perturbation=0.05) for function in (2, 6, 4)]
    return {
        "RBF, 20 columns and 7 classes": RandomRBF(concept=3, features=20, classes=7),
        "Agrawal, two drifts": Drifting(concepts=rules, at=[rows // 3, 2 * rows // 3]),
        "Hyperplane, turning": Hyperplane(concept=3, speed=0.001),
    }


def timed(checkout, path):
    """Seconds, CPU seconds and accuracy."""
    command, environment = [sys.executable, "-c", TIMED, path], os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output(command, cwd=checkout, env=environment))


def lines(other, rows, folder):
    for name, stream in streams(rows).items():
        write_stream(stream, path := folder / "stream.arff", instances=rows, seed=5)
        turns = [(timed(Path(__file__).parents[2], path), timed(other, path)) for _ in range(3)]
        ours, theirs = map(min, zip(*turns, strict=True))
        path.unlink()
        ratios = (f"{theirs[place] / ours[place]:.1f}" for place in (0, 1))
        yield name, f"{ours[0]:.1f}", f"{theirs[0]:.1f}", *ratios, f"{ours[2]:.2f}", f"{theirs[2]:.2f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Stream", "Seconds", "The other's", "Times", "Times, by CPU", "Accuracy", "The other's"],
            lines(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else ROWS, Path(scratch)),
        )
