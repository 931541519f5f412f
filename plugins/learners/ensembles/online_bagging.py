from workbench.learner import INNER_TASKS, Model
from workbench.plugins.learners.ensembles.any_learner import EnsembleOfAny
from workbench.plugins.learners.ensembles.ensemble import Bag
from workbench.plugins.learners.ensembles.resampling import Resampler
from workbench.schema import Schema


class OnlineBagging(EnsembleOfAny):
    """Copies of any learner that each take each row a random number of times, and then vote.

    Oza and Russell, "Online bagging and boosting" (2001).
    """

    tasks = INNER_TASKS

    def join(self, schema: Schema, members: list[Model], seeds: list[int]) -> Model:
        return Bag(schema, members, [Resampler(1.0, seed) for seed in seeds])
