"""The model behind every tree: it runs a kernel, and makes room whenever that stops for it."""

from abc import abstractmethod

import numpy as np

from workbench.arrays import Floats
from workbench.batch import Batch, Rows
from workbench.detector import DRIFT
from workbench.events import Event, EventKind
from workbench.learner import Model
from workbench.plugins.learners.bayes.likelihoods import scores_to_votes
from workbench.plugins.learners.trees.core.storage import hold_limit, new_tree, with_room
from workbench.plugins.learners.trees.core.viewing import class_shares, feature_merits, importance, tree_view
from workbench.schema import Schema
from workbench.views import ModelView


class TreeModel(Model):
    def __init__(self, schema: Schema, seed: int, **settings: float) -> None:
        super().__init__(schema)
        self.tree = new_tree(schema, seed, **settings)

    @abstractmethod
    def advance(self, rows: Rows, votes: Floats, start: int) -> int:
        """Go through the rows from `start`. Returns the first that is not done.

        A classifier writes the logarithms of its votes.
        """

    def process(self, batch: Batch, votes: Floats) -> None:
        rows, done, has_classes = batch.rows, 0, self.schema.task == "classification"
        if has_classes:
            votes.fill(-np.inf)
        while (done := self.advance(rows, votes, done)) < len(batch):
            if self.tree.state["bytes"][0] <= self.tree.state["memory_limit"][0]:
                self.make_room(int(batch.y[done]) if has_classes else 0)
            hold_limit(self.tree)
        hold_limit(self.tree)
        self.tree.scratch.fill(0.0)
        self.tree.found.fill(0)
        if has_classes:
            scores_to_votes(votes)

    def make_room(self, label: int) -> None:
        self.tree = with_room(self.tree, label)

    def size(self) -> int:
        """The bytes in use, without the spare room in the pools."""
        return int(self.tree.state["bytes"][0])

    def view(self, member: int = 0) -> ModelView:
        if not self.tree.state["root"][0]:
            return ModelView()
        drawn = tree_view(self.tree, self.schema, *self.node_summaries())
        return ModelView(tree=drawn, importance=self.importance())

    def importance(self) -> dict[str, float]:
        return importance(feature_merits(self.tree), self.schema)

    def node_summaries(self) -> tuple[Floats, Floats]:
        """Each node's weight and prediction."""
        return self.tree.nodes["weight"], class_shares(self.tree, self.schema.outputs)


class AdaptingModel(TreeModel):
    """A tree whose kernel writes a detector's signal for each row, and whose signals become events."""

    note = "A branch"
    """What its events are about."""

    def process(self, batch: Batch, votes: Floats) -> None:
        self.signals = np.zeros(len(batch), np.uint8)
        super().process(batch, votes)
        for row in np.flatnonzero(self.signals != 0).tolist():
            kind: EventKind = "member_drift" if self.signals[row] == DRIFT else "member_warning"
            self.events.append(Event(int(batch.now[row]) + 1, kind, note=self.note))
        del self.signals
