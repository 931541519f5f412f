"""Pipelines: speed against River, counting against buffer size, memory on text, and what augmentation gains.

python -m tests.benchmarks.pipelines [speed] [loop] [counts] [text] [augmentation]
"""

import subprocess
import sys
from functools import partial

import pandas as pd

from tests.benchmarks.peers import DATA, best_seconds, print_table, time_river
from workbench import run
from workbench.plugins.evaluators import Prequential
from workbench.plugins.learners import (
    HoeffdingTree,
    HoeffdingTreeRegressor,
    LinearRegression,
    LogisticRegression,
    Pipeline,
)
from workbench.plugins.streams import SEA, File, FlightDelays, Table
from workbench.plugins.transforms import ClusterCounts, ExtractedRows, RecentRows, RuleCounts, StandardScaler

SCALED = Pipeline(steps=[StandardScaler()], learner=LogisticRegression(learning_rate=0.01, scale=False))

# In a process of its own, so that the peak is that of this run alone.
TEXT_RUN = """
import sys
from pathlib import Path
from workbench import run
from workbench.plugins import learners, streams, transforms

steps = [transforms.FeatureHasher(features=2**18, weighting=sys.argv[3])]
pipeline = learners.Pipeline(steps=steps, learner=getattr(learners, sys.argv[2])())
result = run(streams.File(path=sys.argv[1]), pipeline)
peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(result.summary.accuracy.iloc[0], result.summary.roc_auc.iloc[0], int(peak) * 1024 / 1e6)
"""


def river_pipeline():
    from river import linear_model, optim, preprocessing

    return preprocessing.StandardScaler() | linear_model.LogisticRegression(optim.SGD(0.01))


def frames():
    for name in ("elec.csv", "weather.csv"):
        frame = pd.read_csv(DATA / name)
        label = frame.columns[-1]
        yield name, frame.assign(**{label: frame[label] == frame[label].max()})


def speed():
    def race(name, frame):
        river, work = time_river(river_pipeline, frame), partial(run, Table(frame=frame), SCALED)
        rate, accuracy = len(frame) / best_seconds(work), work().summary.accuracy.iloc[0]
        rates = f"{rate:,.0f}", f"{river.rate:,.0f}", f"{rate / river.rate:.0f}"
        return name, *rates, f"{accuracy:.2%}", f"{river.score:.2%}"

    header = ["Scaler + logistic regression", "Rows/s", "River's", "Ratio (target 20)", "Accuracy", "River's"]
    print_table(header, (race(*named) for named in frames()))


def loop():
    frame = next(frames())[1][:5000]
    rows = list(zip(frame.iloc[:, :-1].to_dict("records"), frame.iloc[:, -1].tolist(), strict=True))

    def one_by_one(learner):
        model = learner.new_model()
        for x, y in rows:
            model.predict(x)
            model.learn(x, y)

    learners = (LogisticRegression(), SCALED, HoeffdingTree())
    costs = [(each.label(), best_seconds(partial(one_by_one, each)) / len(rows)) for each in learners]
    costs.append(("River's scaler + logistic regression", 1 / time_river(river_pipeline, frame).rate))
    print_table(["A dict at a time", "µs to predict and learn"], ((n, f"{c * 1e6:.1f}") for n, c in costs))


def counts():
    sizes = (10, 100, 1000, 10_000, 100_000)
    with SEA().start() as source:
        batches = list(source.batches(400_000))

    def feed(step):
        transformer = step.start(batches[0].schema)
        for batch in batches:
            transformer.apply(batch)

    def costs(step):
        seconds = (best_seconds(partial(feed, step.but(size=size)), 0.5) for size in sizes)
        return f"`{step}`", *(f"{each / 400_000 * 1e9:.0f}" for each in seconds)

    steps = (ClusterCounts(), RuleCounts(), RuleCounts(patterns=["a a .* b .* a"]))
    print_table(["ns a row", *(f"n = {size:,}" for size in sizes)], map(costs, steps))


def text():
    def measure(learner, weighting):
        command = [sys.executable, "-c", TEXT_RUN, DATA / "ReutersCorn-test.arff", learner, weighting]
        accuracy, auc, peak = map(float, subprocess.check_output(command).split())
        return f"{learner}, {weighting}", f"{accuracy:.1%}", f"{auc:.3f}", f"{peak:.0f}"

    header = ["Reuters corn, 2^18 features", "Accuracy", "ROC AUC", "Peak MB (target 500)"]
    print_table(header, map(measure, ("LogisticRegression", "MultinomialNaiveBayes"), ("unit", "count")))


def augmentation():
    flights = File(path=DATA / "airlines_2007.arff", ignore=["ActualElapsedTime", "Diverted"])
    electricity = File(path=DATA / "elecNormNew.arff")
    classifiers = (LogisticRegression(), HoeffdingTree())
    cases = [
        ("FlightDelays", FlightDelays(), "Dest", 2000, classifiers),
        ("Airlines", flights, "Dest", 2000, (LinearRegression(), HoeffdingTreeRegressor())),
        ("Airlines", flights, "Dest", 0, (LinearRegression(), HoeffdingTreeRegressor())),
        ("Electricity", electricity, None, 48, classifiers),
        ("Electricity", electricity, None, 0, classifiers),
    ]
    kinds = (RecentRows, ExtractedRows, ClusterCounts, RuleCounts)

    def rows():
        for name, stream, by, delay, learners in cases:
            for learner in learners:
                pipelines = [Pipeline(steps=[kind(size=10, by=by)], learner=learner) for kind in kinds]
                summary = run(stream, [learner, *pipelines], Prequential(delay=delay)).summary
                scores = (
                    summary.mae.map("{:.2f}".format)
                    if "mae" in summary
                    else summary.accuracy.map("{:.1%}".format)
                )
                yield name, f"{delay:,}", learner.label(True), *scores

    print_table(["Stream", "Delay", "Learner", "None", *(kind.title for kind in kinds)], rows())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, loop, counts, text, augmentation)}
    for name in sys.argv[1:] or parts:
        parts[name]()
