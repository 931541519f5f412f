"""The fields of ensembles whose members are copies of any learner."""

from pydantic import Field

from workbench.learner import Learner, Model
from workbench.plugins.learners.ensembles.ensemble import EnsembleLearner
from workbench.plugins.learners.trees.hoeffding_tree import HoeffdingTree
from workbench.schema import Schema


class EnsembleOfAny(EnsembleLearner):
    takes_sparse = True

    learner: Learner = Field(default_factory=HoeffdingTree)
    """What each member is."""

    def start_members(self, schema: Schema, seed: int) -> list[Model]:
        return [self.learner.build(schema, member_seed) for member_seed in self.member_seeds(seed)]

    def default_label(self, readable: bool) -> str:
        own = super().default_label(readable)
        return own if type(self.learner) is HoeffdingTree else f"{own} ({self.learner.label(readable)})"
