"""A result as pandas tables."""

import pandas as pd

from workbench.events import Event
from workbench.result import LearnerResult, Result


def summary_frame(result: Result) -> pd.DataFrame:
    return pd.DataFrame(
        [[learner.value(metric) for metric in result.metrics] for learner in result.learners],
        index=pd.Index([learner.name for learner in result.learners], name="learner"),
        columns=[metric.name for metric in result.metrics],
    )


def curves_frame(result: Result) -> pd.DataFrame:
    return pd.concat([_curve(result, learner) for learner in result.learners], ignore_index=True)


def events_frame(result: Result) -> pd.DataFrame:
    rows = [(learner.name, *event) for learner in result.learners for event in learner.events]
    return pd.DataFrame(rows, columns=["learner", *Event._fields]).astype({"instance": "int64"})


def _curve(result: Result, learner: LearnerResult) -> pd.DataFrame:
    columns = {"learner": learner.name, "instance": learner.scores.points.instances}
    for prefix, overall in (("", False), ("overall_", True)):
        for metric in result.metrics:
            columns[prefix + metric.name] = learner.scores.curve(metric, overall)
    return pd.DataFrame(columns)
