"""Anomaly detectors: whole warm runs beside MOA and River at like sizes, or --quality, or --memory."""

import resource
import sys
import tempfile
import time
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.peers import DATA, best_seconds, print_table, run_java
from workbench import Experiment, Run, run
from workbench.plugins.learners import (
    LODA,
    Auto,
    HalfSpaceTrees,
    IsolationForest,
    MahalanobisDistance,
    NeighbourDistance,
    RandomCutForest,
)
from workbench.plugins.streams import File, SensorFaults, Table
from workbench.tabular.writers import write_stream

ROWS, COLUMNS = 500_000, 10
TABLES = ("cardio", "ionosphere", "vowels", "satimage-2", "pendigits", "mammography", "annthyroid", "shuttle")
SERIES = ("nab_ambient_temperature", "nab_machine_temperature")
DETECTORS = [
    *(HalfSpaceTrees(), IsolationForest(), RandomCutForest(), LODA()),
    *(NeighbourDistance(), MahalanobisDistance(), Auto()),
]
RACES = [
    (HalfSpaceTrees(), "MOA", "HSTrees"),
    (HalfSpaceTrees(trees=10, depth=8), "River", "HalfSpaceTrees"),
    (LODA(bins=10), "River", "LODA"),
    (NeighbourDistance(), "River", "LocalOutlierFactor"),
    (IsolationForest(), "CapyMOA", "AdaptiveIsolationForest"),
    (RandomCutForest(), "CapyMOA", "RobustRandomCutForest"),
    # These two have no like. They meet the peers' most accurate detectors.
    *(
        (each, *peer)
        for each in (MahalanobisDistance(), Auto())
        for peer in (("River", "LODA"), ("MOA", "Autoencoder"))
    ),
]


def peer_rate(score, learn, rows, seconds=1.5):
    started = time.perf_counter()
    for done, row in enumerate(rows, 1):
        score(row)
        learn(row)
        if done % 50 == 0 and time.perf_counter() - started > seconds:
            break
    return done / (time.perf_counter() - started)


def river_rate(name, frame):
    model = getattr(import_module("river.anomaly"), name)()
    return peer_rate(model.score_one, model.learn_one, frame.to_dict("records"))


def capymoa_rate(name, frame):
    """Neither MOA nor River has these forests. None unless CapyMOA is installed."""
    if not find_spec("capymoa"):
        return None
    from capymoa import anomaly, stream

    rows = stream.NumpyStream(frame.to_numpy(), np.arange(len(frame)) % 2, target_type="categorical")
    model = getattr(anomaly, name)(rows.get_schema())
    return peer_rate(model.score_instance, model.train, rows)


def moa_rate(learner, arff):
    return max(float(words[0]) for words in run_java("LearnerRace", arff, 3.0, learner))


def race(arff):
    # The peers need rows between 0 and 1.
    frame = pd.DataFrame(np.random.default_rng(1).normal(0.5, 0.1, (ROWS, COLUMNS))).add_prefix("x")
    write_stream(Table(frame=frame.assign(y="normal"), task="classification"), arff)
    rates = {
        "MOA": lambda name: moa_rate(f"oneclass.{name}", arff),
        "River": lambda name: river_rate(name, frame),
        "CapyMOA": lambda name: capymoa_rate(name, frame),
    }
    for learner, library, name in RACES:
        ours = ROWS / best_seconds(partial(run, Table(frame=frame), learner, task="AnomalyDetection"))
        theirs = rates[library](name)
        figures = (f"{theirs:,.0f}", f"{ours / theirs:.1f}") if theirs else ("–", "–")
        yield repr(learner), f"{ours:,.0f}", f"{library} {name}", *figures


def quality():
    streams = {
        name: File(path=DATA / f"tasks/anomaly/{name}.csv.gz", target="anomaly") for name in TABLES + SERIES
    }
    areas = pd.DataFrame({name: run(stream, DETECTORS).summary.roc_auc for name, stream in streams.items()})
    areas.insert(len(TABLES), "mean", areas[list(TABLES)].mean(axis=1))
    print_table(
        ["ROC AUC", *areas], ([name, *(f"{area:.3f}" for area in row)] for name, row in areas.iterrows())
    )


def memory():
    """The process's peak after each million rows."""
    experiment = Experiment(stream=SensorFaults(), learners=[Auto(), HalfSpaceTrees()], instances=10_000_000)
    with Run(experiment, watched=False) as running:
        for millions in range(1, 11):
            while running.instances < millions * 1_000_000:
                running.advance()
            yield millions, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


if __name__ == "__main__":
    if "--quality" in sys.argv:
        quality()
    elif "--memory" in sys.argv:
        print_table(["Million rows", "Peak MB"], memory())
    else:
        with tempfile.TemporaryDirectory() as folder:
            print_table(
                ["Detector", "Rows/s", "Peer", "Its rows/s", "Ratio"], race(Path(folder) / "rows.arff")
            )
