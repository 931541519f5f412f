import json

import numpy as np
import pandas as pd
import pytest

from tests.workbench.live.support import (
    advance_until,
    as_json,
    consume,
    produce,
    scores,
    table,
)
from workbench import Experiment, Run, WorkbenchError, publish, run
from workbench.plugins.evaluators import Chunks, Holdout, Prequential, PrequentialKFold
from workbench.plugins.learners import HoeffdingTree, Majority, NaiveBayes, OnDrift, Pipeline
from workbench.plugins.streams import SEA, Drifting, Kafka, LabelNoise, Table
from workbench.plugins.transforms import StandardScaler

LEARNERS = [
    NaiveBayes(),
    OnDrift(learner=NaiveBayes()),
    Pipeline(steps=[StandardScaler()], learner=NaiveBayes()),
]


def two_topics(servers, topic, frame, delays, **settings):
    """Row i is sent at second i, and its label just after row i + delay. NaN is never."""
    keys = [str(row) for row in range(len(frame))]
    produce(
        servers, topic, as_json(frame.drop(columns="y")), keys, times=[1_000 * (i + 1) for i in frame.index]
    )
    due = pd.Series(frame.index + delays).dropna().sort_values(kind="stable")
    times = [int(1_000 * second + 1_500) for second in due]
    produce(servers, f"{topic}.y", frame["y"][due.index].tolist(), [keys[i] for i in due.index], times=times)
    return Kafka(
        servers=servers, topic=topic, labels_topic=f"{topic}.y", target="y", follow=False, **settings
    )


@pytest.mark.parametrize("batch_size", [None, 7])
def test_late_labels_score_as_the_same_delay_does_on_a_table(servers, topic, batch_size):
    frame = table()
    late = run(two_topics(servers, topic, frame, 20), LEARNERS, batch_size=batch_size)
    delayed = run(Table(frame=frame), LEARNERS, Prequential(delay=20))
    assert (late.instances, late.scored) == (600, 600)
    metrics = [metric.name for metric in late.metrics]
    pd.testing.assert_frame_equal(late.summary[metrics], delayed.summary[metrics])


def test_a_row_is_predicted_on_arrival_and_scored_when_its_label_comes(servers, topic):
    frame, out = table(300), f"{topic}.out"
    keys = [str(row) for row in range(300)]
    produce(servers, topic, as_json(frame.drop(columns="y")), keys)
    produce(servers, f"{topic}.y", [])
    stream = Kafka(servers=servers, topic=topic, labels_topic=f"{topic}.y", target="y", predictions_topic=out)
    with Run(Experiment(stream=stream, learners=LEARNERS)) as running:
        advance_until(running, lambda: running.instances == 300 and "unsent" not in running.source.status())
        assert (running.result().scored, running.source.status()["awaiting label"]) == (0, 300)
        assert len(consume(servers, out)) == 300
        produce(servers, f"{topic}.y", [json.dumps({"y": y}) for y in frame["y"][::-1]], keys[::-1])
        advance_until(running, lambda: running.result().scored == 300)
    assert (running.instances, running.result().errors) == (300, {})
    assert running.result().model(0).predict({"id": 1, "size": 2.0, "colour": "red"}) == "b"


@pytest.mark.parametrize("bound", [{"label_wait": 30}, {"max_waiting": 30}])
def test_the_wait_is_bounded(servers, topic, bound):
    delays = np.full(600, 5.0)
    delays[100:110], delays[200:207] = np.nan, 60
    result = run(two_topics(servers, topic, table(), delays, **bound), LEARNERS)
    assert (result.instances, result.scored, result.status["unlabelled"]) == (600, 583, 17)
    assert (result.status["labels with no row"], result.errors) == (7, {})


def test_a_label_may_come_first_and_a_field_may_be_the_key(servers, topic):
    frame = table()
    produce(servers, f"{topic}.y", [*as_json(frame[["id", "y"]]), '{"y": "b"}'], times=[1] * 601)
    produce(servers, topic, as_json(frame.drop(columns="y")), times=[2] * 600)
    stream = Kafka(servers=servers, topic=topic, labels_topic=f"{topic}.y", key="id", follow=False)
    result = run(stream, NaiveBayes())
    assert scores(result) == scores(run(Table(frame=frame, ignore=["id"]), NaiveBayes()))
    assert result.status["skipped"] == 1


def test_rows_that_wait_survive_a_checkpoint(servers, topic, tmp_path):
    stream = two_topics(servers, topic, table(), np.random.default_rng(1).integers(0, 50, 600))
    run(stream, LEARNERS, instances=321, checkpoint=tmp_path / "run.wbr")
    assert scores(run(stream, LEARNERS, checkpoint=tmp_path / "run.wbr")) == scores(run(stream, LEARNERS))


def test_evaluators_with_late_labels(servers, topic):
    stream = two_topics(servers, topic, table(), 20)
    assert run(stream, NaiveBayes(), Holdout(scheme="every_nth", nth=5)).scored == 120
    assert run(stream, NaiveBayes(), PrequentialKFold(folds=2)).scored == 600
    for evaluator in (Prequential(delay=5), Chunks()):
        with pytest.raises(WorkbenchError, match="cannot delay them too"):
            run(stream, NaiveBayes(), evaluator)


def test_outside_a_run_each_row_comes_once(servers, topic):
    delays = np.full(600, 3.0)
    delays[:4] = np.nan
    with two_topics(servers, topic, table(), delays).start() as source:
        rows = {int(x): y for batch in source.batches() for x, y in zip(batch.x[:, 0], batch.y, strict=True)}
        assert source.position == 600
    assert [source.schema.classes[int(rows[row])] for row in range(4, 600)] == table()["y"][4:].tolist()
    assert np.isnan([rows[row] for row in range(4)]).all()


def test_predictions_and_alarms_go_to_topics(servers, topic, tmp_path):
    drifting = Drifting(concepts=[SEA(function=3), SEA(function=4)], at=[2_000])
    publish(drifting, topic, servers=servers, instances=4_000, labels_topic=f"{topic}.y")
    outputs = {"predictions_topic": f"{topic}.p", "alarms_topic": f"{topic}.a"}
    stream = Kafka(servers=servers, topic=topic, labels_topic=f"{topic}.y", follow=False, **outputs)
    learners = [OnDrift(learner=HoeffdingTree(), name="Tree"), Majority()]
    run(stream, learners, instances=3_500, checkpoint=tmp_path / "run.wbr", predictions=tmp_path / "1.csv")
    result = run(stream, learners, checkpoint=tmp_path / "run.wbr", predictions=tmp_path / "2.csv")
    written = pd.concat(pd.read_csv(tmp_path / name, dtype=str) for name in ("1.csv", "2.csv"))
    sent = sorted(consume(servers, f"{topic}.p"), key=lambda message: message[1]["instance"])
    assert [key for key, _ in sent] == [key for key, _ in consume(servers, topic)]
    assert [value["predictions"]["Tree"] for _, value in sent] == written["Tree"].tolist()
    alarms = [(value["learner"], value["instance"]) for _, value in consume(servers, f"{topic}.a")]
    assert alarms == [
        ("Tree", event.instance) for event in result.learners[0].events if event.kind == "drift"
    ]
    assert alarms


def test_outputs_are_never_dropped_unsaid(servers):
    with pytest.raises(WorkbenchError, match="Run it by itself"):
        run(LabelNoise(stream=Kafka(servers=servers, topic="a", predictions_topic="b")), Majority())
    with pytest.raises(ValueError, match="two purposes"):
        Kafka(topic="a", predictions_topic="a")
