from typing import Literal

from pydantic import Field

from workbench.batch import LEARN, PREDICT, Batch
from workbench.evaluator import Evaluator, Plan, Schedule, without
from workbench.plugin import MAX_INSTANCES
from workbench.schema import Schema


class Holdout(Evaluator):
    """Sets rows aside for testing and never trains on them: in turns, every nth, or all after the first."""

    group = "Test in blocks"
    compiled = True

    scheme: Literal["periodic", "every_nth", "after_first"] = "periodic"
    """Train and test in turns; test on every nth row; or train once, and test on all that follows."""

    train: int = Field(400, ge=1, le=MAX_INSTANCES, title="Training rows")
    """Rows learned before each test (periodic), or before the only one (after first)."""

    test: int = Field(100, ge=1, le=MAX_INSTANCES, title="Test rows")
    """Rows in each test (periodic)."""

    nth: int = Field(5, ge=2, le=MAX_INSTANCES)
    """One row in this many is tested (every nth)."""

    def start(self, schema: Schema, seed: int = 1) -> Schedule:
        if self.scheme == "every_nth":
            return HoldoutSchedule(schema, self.nth - 1, self.nth)
        return HoldoutSchedule(
            schema, self.train, self.train + self.test if self.scheme == "periodic" else 2**62
        )


class HoldoutSchedule(Schedule):
    def __init__(self, schema: Schema, train: int, period: int) -> None:
        super().__init__(schema)
        self.train, self.period = train, period

    def plan(self, batch: Batch) -> list[Plan]:
        trains = batch.position % self.period < self.train
        return [Plan.of(batch, without(without(batch.flags, PREDICT, trains), LEARN, ~trains))]
