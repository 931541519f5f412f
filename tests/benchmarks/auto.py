"""Auto against MOA's strongest single learners, in accuracy and speed.

python -m tests.benchmarks.auto [ROWS]

MOA's forests of 100 take about a second for each thousand rows, so streams are cut at 2,000 by default.
On a busy machine a pass of MOA's may be cut short, and its stream's gain is then nan.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.peers import DATA, best_seconds, print_table, time_moa
from workbench import run
from workbench.plugins.learners import Auto
from workbench.plugins.streams import LED, SEA, Agrawal, Drifting, File, Hyperplane, RandomRBF, RandomTree
from workbench.tabular.writers import write_stream

FORESTS = ("meta.AdaptiveRandomForest", "meta.StreamingRandomPatches")
OTHERS = ("meta.LeveragingBag", "lazy.SAMkNN", "trees.HoeffdingAdaptiveTree", "bayes.NaiveBayes")


def streams(rows):
    return {
        "Weather": File(path=DATA / "weather.csv"),
        "SEA, drifting": Drifting(concepts=[SEA(function=3), SEA(function=4)], at=[rows // 2]),
        "Agrawal 8": Agrawal(function=8, perturbation=0.05),
        "LED": LED(),
        "Hyperplane": Hyperplane(concept=11, speed=0.005, drifting_features=5),
        "RBF, moving": RandomRBF(concept=11, classes=3, speed=0.0005),
        "Random tree": RandomTree(concept=11),
    }


def race(rows, path):
    gains = []
    for name, stream in streams(rows).items():
        write_stream(stream, path, instances=rows, seed=11)
        timings = time_moa(path, *FORESTS, seconds=rows / 1500) + time_moa(path, *OTHERS, seconds=rows / 5000)
        rivals = dict(zip((*FORESTS, *OTHERS), timings, strict=True))
        best = max(rivals, key=lambda rival: rivals[rival].score)
        rate = rows / best_seconds(lambda: run(File(path=path), Auto()), seconds=0.3)
        accuracy = run(File(path=path), Auto()).summary["accuracy"].iloc[0]
        gains.append([100 * (accuracy - rival.score) for rival in rivals.values()])
        speed = rate / max(rivals[forest].rate for forest in FORESTS)
        yield [name, f"{accuracy:.1%}", best, f"{np.min(gains[-1]):+.1f}", f"{speed:.0f}"]
    means = np.mean(gains, axis=0)
    yield ["Mean", "", (*FORESTS, *OTHERS)[means.argmin()], f"{means.min():+.1f}", ""]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Stream", "Auto", "MOA's best", "Points ahead", "Times the faster forest"]
        print_table(header, race(int(sys.argv[1]) if sys.argv[1:] else 2000, Path(scratch) / "race.arff"))
