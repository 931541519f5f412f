from workbench.learner import Model
from workbench.plugins.learners.ensembles.forest import Delta, ForestLearner
from workbench.plugins.learners.ensembles.forest_member import Alarms
from workbench.schema import Schema

_RESTART_CHANCE = 1 / 3
"""Members see the same change at about the same time, and should not all forget at once."""


class LeveragingBagging(ForestLearner):
    """Hoeffding trees on heavily resampled rows, each started afresh when its errors rise.

    Bifet, Holmes and Pfahringer, "Leveraging bagging for evolving data streams" (2010). There an alarm
    restarts the worst member. Here one in three restarts the member that raised it, so that members
    stay independent and can run in parallel.
    """

    delta: Delta = 0.002
    """ADWIN's confidence. Larger values restart members sooner."""

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return self.forest(schema, seed, Alarms(0.0, self.delta, _RESTART_CHANCE))
