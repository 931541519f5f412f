"""The fields of ensembles whose members are copies of any learner."""

from abc import abstractmethod

from pydantic import Field

from workbench.learner import MAX_DENSE_WIDTH, Densified, Learner, Model, dense_schema
from workbench.plugins.learners.ensembles.ensemble import EnsembleLearner
from workbench.plugins.learners.trees.hoeffding_tree import HoeffdingTree
from workbench.schema import Schema


class EnsembleOfAny(EnsembleLearner):
    takes_sparse = True

    learner: Learner = Field(default_factory=HoeffdingTree)
    """What each member is."""

    def start(self, schema: Schema, seed: int = 1) -> Model:
        if 0 < schema.sparse_width <= MAX_DENSE_WIDTH and not self.learner.takes_sparse:
            return Densified(schema, self.start(dense_schema(schema), seed))  # Once, for all members.
        seeds = self.member_seeds(seed)
        return self.join(schema, [self.learner.build(schema, each) for each in seeds], seeds)

    @abstractmethod
    def join(self, schema: Schema, members: list[Model], seeds: list[int]) -> Model:
        """The ensemble of these members, which were started with these seeds."""

    def default_label(self, readable: bool) -> str:
        own = super().default_label(readable)
        return own if type(self.learner) is HoeffdingTree else f"{own} ({self.learner.label(readable)})"
