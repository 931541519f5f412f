"""For each plugin, an experiment in which it does nearly all of the work."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench import Experiment, Stream, run, write_stream
from workbench.plugins import learners, streams
from workbench.registry import registry

os.environ["WORKBENCH_PLUGINS"] = str(Path(__file__).parent / "streams")

PLAIN = "Plain"
HARD_SHAPES = ("500 features", "50 classes", "All nominal", "3,000 categories", "A third missing", "Sparse")
FORMATS = ("csv", "arff", "parquet", "jsonl", "libsvm", "xlsx")
LEFT_OUT = {"Kafka", "KafkaDemo", "OpenML", "KerasModel", "Shape"}
"""They need a server or a model of the user's, or are no part of the product."""


class Case(NamedTuple):
    kind: str
    name: str
    shape: str
    experiment: Callable[[int], Experiment]
    """Given the number of rows."""


def shaped(shape):
    return streams.Agrawal() if shape == PLAIN else Stream.model_validate({"use": "Shape", "name": shape})


def cases(kind, shape, folder):
    for name, plugin in registry().all(kind).items():
        if name in LEFT_OUT:
            continue
        if kind == "streams":
            for title, stream in _streams(name, plugin, shape, folder):
                yield Case(kind, title, shape, partial(_reading, stream))
        elif shape == PLAIN or not (name == "TimeFeatures" or _only_regresses(plugin)):
            yield Case(kind, name, shape, partial(_using, plugin, shape, folder))


def _only_regresses(plugin):
    return getattr(plugin, "tasks", None) == ("regression",)


def _reading(stream, rows):
    return Experiment(stream=stream(rows), learners=[learners.NoChange()], instances=rows)


def _using(plugin, shape, folder, rows):
    stream, idle, settings = shaped(shape), learners.NoChange(), {}
    if _only_regresses(plugin):
        stream = streams.Friedman()
    elif plugin.__name__ == "TimeFeatures":
        stream = streams.DeliveryDelays()
    match plugin.kind:
        case "transforms":
            learner = learners.Pipeline(steps=[plugin()], learner=idle)
        case "detectors":
            learner = learners.Watch(detectors=[plugin()], learner=idle)
        case "evaluators":
            learner, settings = idle, {"evaluator": plugin()}
        case _:
            learner = plugin(path=_saved(shape, folder)) if plugin is learners.Saved else plugin()
    return Experiment(stream=stream, learners=[learner], instances=rows, **settings)


def _streams(name, plugin, shape, folder):
    """Titles, each with a function from a number of rows to a stream that has so many."""
    file = partial(_file, shape, folder)
    if name == "File":
        for format in ("arff", "libsvm") if shape == "Sparse" else FORMATS:
            yield f"File, {format}", lambda rows, format=format: plugin(path=file(format, rows))
    elif name == "Drifting":
        noisy = streams.LabelNoise(stream=shaped(shape))
        yield name, lambda rows: plugin(concepts=[shaped(shape), noisy], at=[rows // 2], width=rows // 2)
    elif name == "InjectedDrift":
        yield name, lambda rows: plugin(stream=shaped(shape), change="features", at=[1])
    elif "instances" in plugin.model_fields:
        yield (
            name,
            lambda rows: plugin(stream=shaped(shape), instances=rows // (3 if name == "Replay" else 1) + 1),
        )
    elif "stream" in plugin.model_fields:
        yield name, lambda rows: plugin(stream=shaped(shape))
    elif shape == "Sparse":
        return
    elif name == "Table":
        yield name, lambda rows: plugin(frame=pd.read_parquet(file("parquet", rows)))
    elif name == "GrowingFile":
        yield name, lambda rows: plugin(path=file("csv", rows))
    elif name == "StandardInput":
        yield name, lambda rows: _piped(file("csv", rows), plugin)
    elif name == "SQL":
        yield name, lambda rows: plugin(url=f"sqlite:///{file('db', rows)}", query="SELECT * FROM data")
    elif shape == PLAIN:
        yield name, lambda rows: plugin()


def _piped(path, plugin):
    with path.open("rb") as file:
        os.dup2(file.fileno(), 0)
    return plugin()


@cache
def _saved(shape, folder):
    path = folder / f"{shape}.wbr"
    run(shaped(shape), learners.LogisticRegression(), instances=1_000).save(path)
    return path


@cache
def _file(shape, folder, format, rows):
    path = folder / f"{shape} {rows}.{format}"
    if format in ("csv", "arff", "parquet"):
        write_stream(shaped(shape), path, instances=rows)
    elif format == "libsvm":
        _write_libsvm(shaped(shape), path, rows)
    else:
        frame = pd.read_parquet(_file(shape, folder, "parquet", rows))
        if format == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        elif format == "xlsx":
            frame.to_excel(path, index=False)
        else:
            with closing(sqlite3.connect(path)) as database:
                frame.to_sql("data", database, index=False)
    return path


def _write_libsvm(stream, path, rows):
    from scipy.sparse import csr_array
    from sklearn.datasets import dump_svmlight_file

    with stream.start() as source, path.open("wb") as file:
        for batch in source.batches(rows):
            x = np.nan_to_num(batch.x)
            if batch.sparse:
                starts, columns, values = batch.sparse
                x = csr_array((values, columns, starts.astype(np.int32)))
            dump_svmlight_file(x, batch.y, file, zero_based=False)
