from pydantic import Field

from workbench.batch import PREDICT, Batch
from workbench.evaluator import Evaluator, Plan, Schedule, without
from workbench.plugins.evaluators.label_clock import counted
from workbench.plugins.evaluators.label_queue import LabelQueue
from workbench.schema import Schema


class Chunks(Evaluator):
    """Tests on a whole chunk of rows, and then trains on it."""

    group = "Test in blocks"
    compiled = True

    size: int = Field(500, ge=1, le=10**9, title="Chunk size")
    """Rows in a chunk."""

    score_first: bool = False
    """Whether to score the first chunk too, on which nothing has yet been learned."""

    def start(self, schema: Schema, seed: int = 1) -> Schedule:
        return ChunkSchedule(schema, self.size, 0 if self.score_first else self.size)

    def label_lag(self) -> int:
        return self.size - 1


class ChunkSchedule(Schedule):
    holds_labels = True

    def __init__(self, schema: Schema, size: int, unscored: int) -> None:
        super().__init__(schema)
        self.chunk, self.unscored = size, unscored
        self.queue = LabelQueue()

    def plan(self, batch: Batch) -> list[Plan]:
        flags = without(batch.flags, PREDICT, batch.position < self.unscored)
        chunk_ends = (batch.position // self.chunk + 1.0) * self.chunk
        return [self.queue.plan(batch, flags, counted(batch, chunk_ends))]
