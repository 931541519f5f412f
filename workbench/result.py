"""What a run has found."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from workbench.arrays import Floats
from workbench.events import Drift, Event
from workbench.experiment import Experiment
from workbench.learner import Model
from workbench.schema import Schema
from workbench.scoring.metrics import METRICS, Metric, find_metric
from workbench.scoring.scoreboard import Scores

if TYPE_CHECKING:
    import pandas as pd

RunState = Literal["running", "finished", "stopped", "failed"]


class Costs(NamedTuple):
    """Time and memory along the stream. Unlike scores, these differ from run to run."""

    instances: Floats
    seconds: Floats
    """Spent in the learner so far."""
    size: Floats
    """The model's bytes."""

    @staticmethod
    def none() -> Costs:
        return Costs(*np.zeros((3, 0)))


@dataclass(frozen=True, eq=False)
class LearnerResult:
    name: str
    title: str
    scores: Scores
    events: tuple[Event, ...]
    costs: Costs
    error: str | None = None
    model: Model | None = None
    """The trained model, once the run has ended."""

    @property
    def seconds(self) -> float:
        return float(self.costs.seconds[-1:].sum())

    @property
    def size(self) -> int:
        return int(self.costs.size[-1:].sum())

    @property
    def throughput(self) -> float:
        """Instances per second."""
        return float(self.costs.instances[-1]) / self.seconds if self.seconds else np.nan

    @property
    def alarms(self) -> list[int]:
        return [event.instance for event in self.events if event.kind == "drift"]

    def value(self, metric: Metric, overall: bool = True) -> float:
        """A metric at the newest row. A failed learner has none: it saw only part of the stream."""
        return np.nan if self.error else self.scores.value(metric, overall)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    experiment: Experiment
    schema: Schema
    state: RunState
    error: str | None
    """Why the run failed."""
    instances: int
    expected_instances: int | None
    scored: int
    """How many of the instances were predicted and had a label."""
    seconds: float
    drifts: tuple[Drift, ...] | None
    """The true drifts that the run reached, or None if they are not known."""
    learners: tuple[LearnerResult, ...]
    baseline: LearnerResult
    """Repeating the last released label, under the same evaluator."""
    status: dict[str, str | int] = field(default_factory=dict)
    """The stream's own figures, such as a live source's lag."""

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return METRICS[self.schema.task]

    def metric(self, name: str | None = None) -> Metric:
        return find_metric(self.schema, name)

    @property
    def true_drifts(self) -> list[int]:
        return [drift.at for drift in self.drifts or ()]

    @property
    def errors(self) -> dict[str, str]:
        """Why each failed learner failed."""
        return {learner.name: learner.error for learner in self.learners if learner.error}

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per learner, and a column per metric over the whole run."""
        from workbench.frames import summary_frame

        return summary_frame(self)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """learner, instance, and for each metric its windowed value and `overall_<metric>`."""
        from workbench.frames import curves_frame

        return curves_frame(self)

    @cached_property
    def events(self) -> pd.DataFrame:
        """learner, instance, kind, source and note."""
        from workbench.frames import events_frame

        return events_frame(self)

    def __repr__(self) -> str:
        headline = self.metric()
        scores = (f"{each.name} {headline.text(each.value(headline))}" for each in self.learners)
        return f"<Result of {self.instances:,} instances. {headline.title}: {', '.join(scores)}>"
