"""Whole commands on an ARFF file, from the start of the process to its end, beside MOA's.

python -m tests.benchmarks.commands

Run `workbench prepare` first.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.learners import CLASSIFIERS
from tests.benchmarks.peers import best_seconds, moa_jar, print_table, run_command
from tests.benchmarks.shapes import SHAPES, write_arff

RACES = {
    "Electricity": ("HoeffdingTree", "AdaptiveRandomForest"),
    "A million rows": ("NaiveBayes", "HoeffdingTree", "EFDT", "AdaptiveRandomForest"),
    "Long and mixed": ("HoeffdingTree",),
}


def run_moa(task):
    subprocess.run(["java", "-cp", moa_jar(), "moa.DoTask", task], check=True, capture_output=True)


def races(path):
    for shape, names in RACES.items():
        write_arff(SHAPES[shape](), path)
        for name in names:
            ours = best_seconds(partial(run_command, "run", "--stream", path, "--learner", name), 3)
            task = f"EvaluatePrequential -l ({CLASSIFIERS[name][0]}) -s (ArffFileStream -f {path})"
            theirs = best_seconds(partial(run_moa, task), 3)
            yield shape, name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["File", "Learner", "Ours, s", "MOA's", "Times as fast"], races(Path(folder, "rows.arff"))
        )
