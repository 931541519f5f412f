from workbench.learner import Model
from workbench.plugins.learners.ensembles.forest import Delta, ForestLearner
from workbench.schema import Schema


class LeveragingBagging(ForestLearner):
    """Hoeffding trees on heavily resampled rows, each started afresh when its errors rise.

    Bifet, Holmes and Pfahringer, "Leveraging bagging for evolving data streams" (2010). An alarm
    restarts the member that raised it, rather than the worst one, so that members stay independent.
    """

    delta: Delta = 0.002
    """ADWIN's confidence. Larger values restart members sooner."""

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return self.forest(schema, seed, (0.0, self.delta))
