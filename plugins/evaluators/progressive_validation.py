from pydantic import Field

from workbench.arrays import Flags
from workbench.batch import PREDICT, Batch
from workbench.evaluator import Schedule, without
from workbench.plugin import MAX_INSTANCES
from workbench.plugins.evaluators.prequential import Prequential, PrequentialSchedule
from workbench.schema import Schema


class ProgressiveValidation(Prequential):
    """Only trains on the first rows, and then tests on each further row before training on it."""

    train: int = Field(500, ge=0, le=MAX_INSTANCES, title="Training rows")
    """The number of first rows that are learned but not scored."""

    def start(self, schema: Schema, seed: int = 1) -> Schedule:
        return ProgressiveSchedule(self, schema, seed)


class ProgressiveSchedule(PrequentialSchedule):
    def __init__(self, recipe: ProgressiveValidation, schema: Schema, seed: int) -> None:
        super().__init__(recipe, schema, seed)
        self.train = recipe.train

    def fold_flags(self, batch: Batch, flags: Flags) -> list[Flags]:
        return [without(flags, PREDICT, batch.position < self.train)]
