from workbench.batch import Batch
from workbench.evaluator import Evaluator, Plan, Schedule
from workbench.schema import Schema


class Prequential(Evaluator):
    """Tests on each row, and then trains on it."""

    compiled = True

    def start(self, schema: Schema, seed: int = 1) -> Schedule:
        return TestThenTrain(schema)


class TestThenTrain(Schedule):
    def plan(self, batch: Batch) -> list[Plan]:
        return [Plan.of(batch, batch.flags)]
