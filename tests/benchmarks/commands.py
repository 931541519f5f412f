"""Whole commands on an ARFF file, from the start of the process to its end, beside MOA's.

python -m tests.benchmarks.commands

Run `workbench prepare` first.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.learners import CLASSIFIERS
from tests.benchmarks.peers import best_seconds, moa_jar, print_table
from tests.benchmarks.shapes import SHAPES, write_arff

RACES = {
    "Electricity": ("HoeffdingTree", "AdaptiveRandomForest"),
    "A million rows": ("NaiveBayes", "HoeffdingTree", "EFDT", "AdaptiveRandomForest"),
    "Long and mixed": ("HoeffdingTree",),
}


def seconds(*command):
    return best_seconds(partial(subprocess.run, list(map(str, command)), check=True, capture_output=True), 3)


def races(path):
    for shape, names in RACES.items():
        write_arff(SHAPES[shape](), path)
        for name in names:
            ours = seconds(sys.executable, "-m", "workbench", "run", "--stream", path, "--learner", name)
            task = f"EvaluatePrequential -l ({CLASSIFIERS[name][0]}) -s (ArffFileStream -f {path})"
            theirs = seconds("java", "-cp", moa_jar(), "moa.DoTask", task)
            yield shape, name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["File", "Learner", "Ours, s", "MOA's", "Times as fast"], races(Path(folder, "rows.arff"))
        )
