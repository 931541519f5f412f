import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Floats
from workbench.batch import LEARN, PREDICT, Rows
from workbench.compiled import lean_kernel
from workbench.kernels.by_reference import by_reference
from workbench.kernels.vector_memory import keep_loops_rolled
from workbench.learner import Model
from workbench.plugins.learners.trees.core.layout import Tree
from workbench.plugins.learners.trees.core.model import TreeModel
from workbench.plugins.learners.trees.core.pools import must_pause
from workbench.plugins.learners.trees.core.regression import (
    BANDS,
    Fits,
    fetch_fits,
    fits_for_all_nodes,
    forget_lines,
    forget_targets,
    learn_target,
    linear_estimate,
    new_fits,
    new_root,
    prediction,
)
from workbench.plugins.learners.trees.core.revising import watchers_of
from workbench.plugins.learners.trees.core.routing import Ways, room_for_ways, route_in_turn
from workbench.plugins.learners.trees.core.storage import count_bytes
from workbench.plugins.learners.trees.settings import LEAVES, GrowingLearner, NumberLeaves
from workbench.schema import Schema
from workbench.state import Expect


class HoeffdingTreeRegressor(GrowingLearner):
    """A Hoeffding tree for a numeric target, with a linear model in each leaf.

    After Ikonomovska, Gama and Džeroski, "Learning model trees from evolving data streams" (2011).
    """

    title = "Regression tree"
    tasks = ("regression",)

    leaves: NumberLeaves = "adaptive"
    """How a leaf predicts. An adaptive leaf uses whichever of the other two has lately erred less."""

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return RegressionModel(
            schema, seed, leaves=LEAVES[self.leaves], weight_per_row=1, **self.tree_settings()
        )


class RegressionModel(TreeModel):
    def __init__(self, schema: Schema, seed: int, **settings: float) -> None:
        super().__init__(schema, seed, regression=True, classes=BANDS, **settings)
        fits = new_fits(self.tree)
        self.tree.state["extra_node_bytes"] = sum(array.nbytes for array in fits)
        count_bytes(self.tree)
        self.fits = fits_for_all_nodes(fits, self.tree)

    def advance(self, rows: Rows, votes: Floats, start: int) -> int:
        return _advance(self.tree, self.fits, rows, votes, room_for_ways(), start)

    def make_room(self, label: int) -> None:
        super().make_room(label)
        self.fits = fits_for_all_nodes(self.fits, self.tree)

    def revise_columns(self, traits: Floats, spoilt: NDArray[np.uint32]) -> None:
        super().revise_columns(traits, spoilt)
        if len(spoilt):
            nodes, places = watchers_of(self.tree, spoilt)
            self.fits.lines[nodes, :, places] = 0.0
            forget_lines(self.fits, self.tree)

    def forget_targets(self, lowest: float, highest: float) -> None:
        forget_targets(self.fits, self.tree, lowest, highest)

    def check_state(self, expect: Expect) -> None:
        super().check_state(expect)
        expect.that(self.tree.state["classes"][0] == BANDS)
        expect.like(self.fits, fits_for_all_nodes(new_fits(self.tree), self.tree))

    def most_classes(self) -> int:
        return BANDS

    def node_summaries(self) -> tuple[Floats, Floats]:
        return self.fits.targets["weight"], self.fits.targets["mean"][:, None]


@lean_kernel
def _advance(tree: Tree, fits: Fits, rows: Rows, votes: Floats, ways: Ways, start: int) -> int:
    tree = by_reference(tree)
    keep_loops_rolled()
    x, state = rows.x, tree.state[0]
    state.root = state.root or new_root(tree, fits)
    for row in range(max(start, 0), len(x)):
        learns = rows.flags[row] & LEARN
        if must_pause(tree, learns, 0, 1):
            return row
        leaf = route_in_turn(tree, x, start, row, ways)
        fetch_fits(tree, fits, rows.y, start, row, ways)
        estimate = linear_estimate(tree, fits, leaf, x, row)
        if rows.flags[row] & PREDICT:
            votes[row, 0] = prediction(tree, fits, leaf, estimate)
        if learns:
            learn_target(tree, fits, leaf, estimate, x, row, rows.y[row], rows.weight[row])
    return len(x)
