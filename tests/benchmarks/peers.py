"""Running MOA and River with every advantage: rows in memory, warm, and their best of several passes."""

import math
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

from workbench.storage.folders import cache_folder

JAVA_SOURCES = Path(__file__).parent / "java"
DATA = Path(os.environ.get("WORKBENCH_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))

# Small learners run best in a young heap that stays in the cache, and forests in a large one.
JVM_SETTINGS = (
    ("-XX:+UseSerialGC", "-Xmn16m"),
    ("-XX:+UseParallelGC", "-Xms2g", "-XX:+AlwaysPreTouch"),
)


class Timing(NamedTuple):
    rate: float
    """Rows per second."""
    score: float
    """Accuracy, or mean absolute error. NaN if the pass was cut short."""


def moa_jar():
    """MOA_JAR, or else the jar inside the capymoa wheel, which is downloaded once."""
    jar = Path(os.environ.get("MOA_JAR", cache_folder() / "moa.jar"))
    if not jar.exists():
        with tempfile.TemporaryDirectory() as folder:
            pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder]
            subprocess.run([*pip, "capymoa==0.15.1"], check=True)
            with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
                jar.parent.mkdir(parents=True, exist_ok=True)
                jar.write_bytes(wheel.read("capymoa/jar/moa.jar"))
    return jar


def run_java(program, *arguments, jvm=JVM_SETTINGS[0]):
    """Run java/PROGRAM.java against MOA. Returns the words of each line that starts with RESULT."""
    command = ["java", "-Xmx8g", *jvm, "-cp", moa_jar(), JAVA_SOURCES / f"{program}.java", *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("RESULT ")]


def time_moa(arff, *learners, seconds=2.0):
    """A Timing for each of MOA's learners, such as "meta.OzaBag -s 10". The class is the last column."""
    runs = [run_java("LearnerRace", arff, seconds, *learners, jvm=jvm) for jvm in JVM_SETTINGS]
    return [max(Timing(*map(float, words)) for words in tries) for tries in zip(*runs, strict=True)]


def time_river(make_model, frame, seconds=2.0):
    """River on a DataFrame whose last column is the target."""
    features = frame.iloc[:, :-1].to_dict("records")
    if frame.isna().any(axis=None):
        features = [{name: value for name, value in row.items() if value == value} for row in features]
    return time_river_on(make_model, features, frame.iloc[:, -1].tolist(), seconds)


def time_river_on(make_model, features, labels, seconds):
    """A pass that outlasts `seconds` is cut short, which flatters River: its models are still small."""
    rows = list(zip(features, labels, strict=True))
    best, deadline = Timing(0.0, 0.0), time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        model, predictions, started = make_model(), [], time.perf_counter()
        for start in range(0, len(rows), 200):
            for x, y in rows[start : start + 200]:
                predictions.append(model.predict_one(x))
                model.learn_one(x, y)
            if time.perf_counter() - started > seconds:
                break
        rate = len(predictions) / (time.perf_counter() - started)
        pairs = list(zip(predictions, labels, strict=False))
        if isinstance(labels[0], float):
            score = sum(abs((predicted or 0) - y) for predicted, y in pairs)
        else:
            score = sum(predicted == y for predicted, y in pairs)
        best = max(best, Timing(rate, score / len(rows) if len(pairs) == len(rows) else math.nan))
    return best


def run_command(*words):
    subprocess.run([sys.executable, "-m", "workbench", *map(str, words)], check=True, capture_output=True)


def time_taken(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_seconds(work, seconds=1.0):
    """The shortest time that `work` takes, after one call to warm it."""
    work()
    times, deadline = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        times.append(time_taken(work))
    return min(times)


def print_table(header, rows):
    """A Markdown table, printed a row at a time as they are measured."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
