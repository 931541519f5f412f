from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import ClassVar

from workbench.batch import dense_schema
from workbench.errors import WorkbenchError
from workbench.learner import Densified, Learner, Model
from workbench.plugins.learners.auto.stack import CHANGES, FEATURES, LABEL, Seat, Stack
from workbench.plugins.learners.baselines.no_change import NoChange
from workbench.plugins.learners.bayes.naive_bayes import NaiveBayes
from workbench.plugins.learners.ensembles.adaptive_random_forest import AdaptiveRandomForest
from workbench.plugins.learners.ensembles.leveraging_bagging import LeveragingBagging
from workbench.plugins.learners.ensembles.streaming_gradient_boosting import StreamingGradientBoosting
from workbench.plugins.learners.ensembles.streaming_random_patches import StreamingRandomPatches
from workbench.plugins.learners.gradient.boosting.windowed_boosting import WindowedBoosting
from workbench.plugins.learners.gradient.linear_regression import LinearRegression
from workbench.plugins.learners.gradient.linear_svm import LinearSVM
from workbench.plugins.learners.gradient.logistic_regression import LogisticRegression
from workbench.plugins.learners.gradient.mlp import MLP
from workbench.plugins.learners.gradient.passive_aggressive import PassiveAggressive
from workbench.plugins.learners.multinomial_naive_bayes import MultinomialNaiveBayes
from workbench.plugins.learners.neighbours.knn import KNN
from workbench.plugins.learners.wrappers.on_drift import OnDrift
from workbench.running.precompile import Family, compile_on_all_cores
from workbench.schema import ONE_TARGET_TASK, Schema

MAX_DENSIFIED = 2_000
"""Sparse data with more columns than this is left to the linear members."""
WINDOW_CELLS = 2**22
_REGRESSION_TREE_MB = 8
"""A number has 32 trees that never stop splitting. Beyond this they cost time, and add next to nothing."""
OTHER_TASKS: dict[str, str] = {
    "anomaly_detection": "workbench.plugins.learners.anomalies.panel:start_panel",
    "clustering": "workbench.plugins.learners.clusters.mixture:start_mixture",
    "forecasting": "workbench.plugins.learners.forecasting.holt_winters:start_auto",
}
"""By task, the function that starts its model from the schema and the seed. It is imported when needed."""


class Auto(Learner):
    """Runs many kinds of learner at once, and trusts each as far as its recent record warrants.

    Its members are forests, boosted trees, neighbours, a neural network, linear models and naive
    Bayes. Each is judged by the prediction that it made when a row arrived. On a long stream, those
    that add nothing rest.
    """

    group = "Ensembles"
    tasks = ("classification", "regression", *ONE_TARGET_TASK, *OTHER_TASKS)
    compiled = takes_sparse = True
    compiles_on_all_cores: ClassVar[bool] = True
    weighs_members: ClassVar[bool] = True

    recent_labels: bool = True
    """Also learn from the labels released last, which helps wherever they come in runs or cycles."""

    def start(self, schema: Schema, seed: int = 1) -> Model:
        if schema.targets:
            from workbench.plugins.learners.auto.several_targets import start_several

            return start_several(self, schema, seed)
        if schema.task in OTHER_TASKS:
            return _start_other(schema, seed)
        return self.start_stack(schema, seed, WINDOW_CELLS)

    def start_stack(self, schema: Schema, seed: int, window_cells: int) -> Model:
        """For one target. No member remembers more than so many cells."""
        if 0 < schema.sparse_width <= MAX_DENSIFIED:
            return Densified(schema, self.start_stack(dense_schema(schema), seed, window_cells))
        if not schema.sparse_width:
            compile_on_all_cores(Auto, schema.task, _families(schema.task))
        seats = sparse_seats(schema) if schema.sparse_width else _dense_seats(schema, window_cells)
        seats = [seat for seat in seats if self.recent_labels or seat.sees == FEATURES]
        return Stack(schema, seats, self.recent_labels, seed)


def _start_other(schema: Schema, seed: int) -> Model:
    start: Callable[[Schema, int], Model] = resolve_name(OTHER_TASKS[schema.task])
    if schema.sparse_width > MAX_DENSIFIED:
        raise WorkbenchError(
            f"For this task Auto takes at most {MAX_DENSIFIED:,} sparse features, and there are "
            f"{schema.sparse_width:,}. Hash them into fewer."
        )
    return (
        Densified(schema, start(dense_schema(schema), seed)) if schema.sparse_width else start(schema, seed)
    )


def _dense_seats(schema: Schema, window_cells: int) -> list[Seat]:
    """The slowest come first, so that threads finish together."""
    rows = max(100, window_cells // max(1, len(schema.features)))
    boosted_rows = min(8192, rows)
    forest = AdaptiveRandomForest(members=8)
    if schema.task == "classification":
        by_task = [
            Seat("Bagged trees", LeveragingBagging(), cost=2),
            Seat("Forest with last label", StreamingRandomPatches(members=6), LABEL, cost=3),
            Seat("Naive Bayes", OnDrift(learner=NaiveBayes())),
        ]
    else:
        forest = forest.but(memory_mb=_REGRESSION_TREE_MB)
        boosting = StreamingGradientBoosting(bag_size=2, memory_mb=_REGRESSION_TREE_MB)
        by_task = [
            Seat("Boosted stream trees", boosting, cost=6),
            Seat("Forest with last label", forest.but(members=4), LABEL, cost=3),
            Seat("Linear, absolute error", LinearSVM(l2=0)),
        ]
    return [
        Seat("Boosted trees", WindowedBoosting(window=boosted_rows), cost=9),
        Seat(
            "Boosted trees with last row",
            WindowedBoosting(window=boosted_rows, trees=32, effort=32),
            CHANGES,
            cost=7,
        ),
        Seat("Forest", forest, cost=4),
        *by_task,
        Seat("Neighbours, long memory", KNN(window=min(4000, rows), neighbours=8), cost=3),
        Seat("Neighbours", KNN(window=min(800, rows), neighbours=6), cost=1),
        Seat("Neural network", MLP()),
        Seat("Neighbours, short memory", KNN(window=80, neighbours=4)),
        *linear_seats(schema),
    ]


def sparse_seats(schema: Schema) -> list[Seat]:
    seats = [*linear_seats(schema), Seat("Passive-aggressive", PassiveAggressive())]
    if schema.task == "classification":
        seats.append(Seat("Multinomial naive Bayes", MultinomialNaiveBayes(smoothing=0.1)))
    return seats


def linear_seats(schema: Schema) -> list[Seat]:
    linear = LogisticRegression() if schema.task == "classification" else LinearRegression()
    return [Seat("Linear", linear), Seat("Linear with last row", linear, CHANGES)]


def _families(task: str) -> list[Family]:
    """Between them, these have the kernels of all the dense seats and of the stacker."""
    stacker = partial(Stack, seats=[Seat("", NoChange())], recent_labels=True, seed=1)
    forests: Family = [AdaptiveRandomForest().build]
    if task == "regression":
        forests = [*forests, StreamingGradientBoosting(bag_size=2).build]
    families: list[Family] = [
        [MLP().build, LinearSVM().build],
        forests,
        [WindowedBoosting().build],
        [KNN().build],
        [stacker],
    ]
    if task == "classification":
        families += [[OnDrift(learner=NoChange()).build], [NaiveBayes().build]]
    return families
