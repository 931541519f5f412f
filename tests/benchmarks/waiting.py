"""What a person waits for: each feature through each interface, on a small file and a large one.

python -m tests.benchmarks.waiting [--rows N]... [--interface NAME]... [--feature PART]...

Run `workbench prepare` first. Commands are timed whole, and the others in a process that is already warm.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks import window as windows
from tests.benchmarks.peers import print_table, run_command, time_taken
from workbench import Experiment, Result, Study, diagnose, forecast, run, run_study, survey, write_stream
from workbench.plugins.streams import File
from workbench.predicting.forecasting import forecast_experiment
from workbench.storage.folders import cache_folder

OUTCOMES = ["amount", "tip", "late", "returned", "gift", "status"]
RUNS = {
    "A tree": (["status"], None, "HoeffdingTree"),
    "A forest": (["status"], None, "AdaptiveRandomForest"),
    "`Auto`, classes": (["status"], None, "Auto"),
    "`Auto`, a number": (["amount"], None, "Auto"),
    "`Auto`, three labels": (["late", "returned", "gift"], "MultiLabel", "Auto"),
    "`Auto`, two numbers": (["amount", "tip"], "MultiTarget", "Auto"),
    "`Auto`, anomalies": ([], "AnomalyDetection", "Auto"),
    "`Auto`, clusters": ([], "Clustering", "Auto"),
    "Intervals": (["amount"], None, "Intervals"),
    "A label budget": (["status"], None, "ActiveLearning"),
}
"""The targets, the task and the learner."""
SERIES = {"Forecast, one series 96 steps ahead": "load.csv", "Forecast, series of 1,000 days": "sales.csv"}


def orders(rows):
    """A clock, 14 numbers with gaps, 5 and 200 categories, and outcomes whose rule changes half way."""
    random = np.random.default_rng(11)
    x = random.normal(size=(rows, 14)) + 3 * random.normal(size=(6, 14))[random.integers(6, size=rows)]
    kind, shop = random.integers(5, size=rows), random.zipf(1.4, rows) % 200
    turn = np.where(np.arange(rows) < rows // 2, 1, -1)
    score = turn * x[:, 0] + x[:, 1] * (x[:, 2] > 0) + kind / 2 + random.normal(size=rows)
    numbers = pd.DataFrame(x * 10.0 ** np.linspace(-1, 3, 14)).round(3).add_prefix("x")
    return numbers.mask(random.random(x.shape) < 0.01).assign(
        time=pd.date_range("2020-01-01", periods=rows, freq="min"),
        kind=np.array(["web", "app", "phone", "till", "post"])[kind],
        shop=np.char.add("shop ", shop.astype(str)),
        amount=(50 + 8 * score).round(2),
        tip=np.abs(score + x[:, 3]).round(2),
        late=1 * (score > 1),
        returned=1 * (x[:, 4] + score > 3),
        gift=1 * (x[:, 5] * x[:, 6] > 0),
        status=pd.qcut(score, 4, labels=["low", "fair", "good", "top"]),
    )


def write_files(rows, folder):
    frame, hours = orders(rows), np.arange(rows) / 4
    for targets in {tuple(targets) for targets, _, _ in RUNS.values()}:
        others = [name for name in OUTCOMES if name not in targets]
        frame.drop(columns=others).to_csv(orders_file(folder, targets), index=False)
    load = 100 + 20 * np.sin(2 * np.pi * hours / 24) + frame["amount"] / 10
    times = pd.date_range("1995-01-01", periods=rows, freq="15min")
    pd.DataFrame({"time": times, "load": load.round(2)}).to_csv(folder / "load.csv", index=False)
    day, shop = np.divmod(np.arange(rows), max(rows // 1_000, 2))
    sold = (1 + shop % 9) * (frame["amount"] / 5 + 10 * (day % 7 > 4) + day / 100)
    sales = {"day": np.datetime64("2020-01-01") + day, "shop": np.char.add("s", shop.astype(str))}
    pd.DataFrame(sales | {"sold": sold.round()}).to_csv(folder / "sales.csv", index=False)


def orders_file(folder, targets=("status",)):
    return folder / f"orders {' '.join(targets)}.csv"


def experiment_of(feature, folder):
    targets, task, learner = RUNS[feature]
    named = {"targets": targets} if len(targets) > 1 else {}
    return Experiment(stream=File(path=orders_file(folder, targets), **named), task=task, learners=[learner])


def features(folder):
    """Each with its command and its call."""
    path, out = orders_file(folder), folder / "out.csv"
    stream, tree = File(path=path), ["run", "--stream", path, "--learner", "HoeffdingTree"]
    for index, feature in enumerate(RUNS):
        (experiment := experiment_of(feature, folder)).save(recipe := folder / f"{index}.toml")
        yield feature, ["run", recipe], partial(run, experiment)
    yield "Survey", ["describe", path], partial(survey, stream)
    yield "Diagnose", ["diagnose", path], partial(diagnose, stream)
    for feature, name in SERIES.items():
        yield feature, ["forecast", folder / name], partial(forecast, File(path=folder / name))
    with_predictions = partial(run, stream, "HoeffdingTree", predictions=out)
    yield "A tree, with its predictions", [*tree, "--predictions", out], with_predictions
    figure, saved = folder / "plot.pdf", folder / "run.wbr"
    yield "A tree, plotted", [*tree, "--plot", figure], lambda: run(stream, "HoeffdingTree").plot(figure)
    run(stream, "HoeffdingTree", instances=10_000).save(saved)
    applying = ["predict", saved, path, "--out", out]
    yield "Apply a saved tree", applying, lambda: Result.load(saved).apply(stream, out)
    yield "Write a CSV", ["write", path, out], partial(write_stream, stream, out)
    study = Study(streams=[stream], learners=["HoeffdingTree", "NaiveBayes", "OnDrift"], seeds=[1, 2])
    study.save(recipe := folder / "study.toml")
    yield (
        "A study of 6 cells",
        ["study", recipe, "--out", tempfile.mkdtemp(dir=folder)],
        partial(run_study, study),
    )


def in_window(window, frames, wait, feature, folder):
    """From the click to the end, or None for a feature that is not timed here."""
    view, folder = window.view, Path(folder)
    opened = time.time()
    wait(lambda: time.time() > opened + 1 and not view.runner.is_warming_up)
    started = time.time()
    if feature in RUNS:
        windows.start(window, **experiment_of(feature, folder).to_data())
        wait(lambda: not view.runner.active)
    elif feature.startswith("Forecast"):
        windows.start(window, **forecast_experiment(File(path=folder / SERIES[feature])).to_data())
        wait(lambda: not view.runner.active)
    elif feature == "Diagnose":
        windows.fill_in(window, **experiment_of("A tree", folder).to_data())
        view.diagnosis.start()
        wait(lambda: view.diagnosis.diagnosis and not view.diagnosis.jobs.progress)
    else:
        return None
    return time.time() - started


def measure(interface, feature, words, call, folder):
    if interface == "Window":
        cache = str(cache_folder())
        return windows.probed("waiting", [feature, str(folder)], folder, WORKBENCH_CACHE=cache)
    return time_taken(call if interface == "Python" else partial(run_command, *words))


def waits(rows, options):
    with tempfile.TemporaryDirectory() as scratch:
        write_files(rows, folder := Path(scratch))
        for feature, words, call in features(folder):
            if any(part in feature for part in options.feature or [""]):
                if rows < 100_000:
                    call()
                times = [measure(each, feature, words, call, folder) for each in options.interface]
                print(f"{rows:,} rows, {feature}: {times}", file=sys.stderr)
                yield feature, times


def main(options):
    for rows in options.rows or (2_000, 1_000_000):
        ranked = sorted(waits(rows, options), key=lambda found: -max(each or 0 for each in found[1]))
        cells = ([name, *(f"{each:.1f}" if each else "–" for each in times)] for name, times in ranked)
        print_table([f"Seconds, {rows:,} rows", *options.interface], cells)


if __name__ == "__main__":
    parser, interfaces = argparse.ArgumentParser(description=__doc__), ["Command", "Python", "Window"]
    parser.add_argument("--rows", action="append", type=int)
    parser.add_argument("--interface", nargs="+", choices=interfaces, default=interfaces)
    parser.add_argument("--feature", action="append")
    parser.add_argument("--probe", nargs="+", help=argparse.SUPPRESS)
    if (options := parser.parse_args()).probe:
        windows.probe(in_window, *options.probe)
    else:
        main(options)
