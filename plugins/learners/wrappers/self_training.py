import numpy as np
from pydantic import Field

from workbench.arrays import Floats
from workbench.batch import ARRIVES, LEARN, PREDICT, Batch
from workbench.learner import Learner, Model, Wrapper
from workbench.plugin import MAX_INSTANCES
from workbench.plugins.learners.gradient.logistic_regression import LogisticRegression
from workbench.plugins.learners.wrappers.pipeline import Pipeline
from workbench.schema import Schema


class SelfTraining(Learner):
    """Lets unlabelled rows teach a learner, with its own confident predictions as their labels.

    Scudder (1965); Yarowsky (1995). A row whose label is late is learned again when that comes.
    """

    title = "Self-training"
    group = "Wrappers"
    compiled = takes_sparse = True

    learner: Learner = LogisticRegression()
    """The learner to teach."""

    confidence: float = Field(0.9, gt=0.5, le=1)
    """The probability that a prediction must reach to be taken as a label."""

    weight: float = Field(1.0, gt=0, le=1)
    """How much such a row counts, next to one with a real label."""

    warm_up: int = Field(50, ge=1, le=MAX_INSTANCES, title="Warm-up")
    """Real labels, of at least two classes, to learn before any prediction is trusted."""

    every: int = Field(100, ge=1, le=100_000)
    """The chosen rows are learned together, each time that this many rows have arrived."""

    def default_label(self, readable: bool) -> str:
        return f"{self.learner.label(readable)} + {super().default_label(readable)}"

    def start(self, schema: Schema, seed: int = 1) -> Model:
        if isinstance(self.learner, Pipeline):
            # The steps must see each row once, and only real labels.
            return self.learner.but(learner=self.but(learner=self.learner.learner)).build(schema, seed)
        return SelfTrainer(self, schema, self.learner.build(schema, seed))


class SelfTrainer(Wrapper):
    def __init__(self, recipe: SelfTraining, schema: Schema, inner: Model) -> None:
        super().__init__(schema, inner)
        self.recipe = recipe
        self.arrived = self.labelled = 0
        self.classes_seen: list[float] = []
        self.trusted = False
        self.chosen: list[Batch] = []

    def process(self, batch: Batch, votes: Floats) -> None:
        every, arrivals = self.recipe.every, batch.flagged(ARRIVES)
        start = 0
        for stop in arrivals[every - 1 - self.arrived % every :: every] + 1:
            votes[start:stop] = self._step(batch.slice(start, stop))
            self._learn_chosen(batch.now[stop - 1])
            start = stop
        if start < len(batch):
            votes[start:] = self._step(batch.slice(start, len(batch)))
        self.arrived += len(arrivals)
        self.events += self.inner.take_events()

    def _step(self, batch: Batch) -> Floats:
        if not self.trusted:
            labels = batch.y[batch.flagged(LEARN)]
            self.labelled += len(labels)
            self.classes_seen = sorted({*self.classes_seen, *labels.tolist()})
            return self.inner.step(batch)
        unlabelled = batch.flags & (ARRIVES | LEARN) == ARRIVES
        votes = self.inner.step(batch.but(flags=batch.flags | unlabelled * np.uint8(PREDICT)))
        sure = np.flatnonzero(unlabelled & (votes.max(axis=1) >= self.recipe.confidence) & (batch.weight > 0))
        if len(sure):
            self.chosen.append(batch.take(sure).but(y=votes[sure].argmax(axis=1).astype(np.float64)))
        return votes

    def _learn_chosen(self, now: int) -> None:
        self.trusted = self.labelled >= self.recipe.warm_up and len(self.classes_seen) > 1
        if self.chosen:
            rows, self.chosen = Batch.join(self.chosen), []
            flags, nows = np.full(len(rows), LEARN, np.uint8), np.full(len(rows), now)
            weight = rows.weight * self.recipe.weight
            self.inner.step(rows.but(schema=self.schema, flags=flags, now=nows, weight=weight))
