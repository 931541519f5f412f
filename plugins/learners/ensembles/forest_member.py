"""A tree that is replaced when its errors rise, by one that it began to grow at an earlier warning."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Flags, Floats
from workbench.batch import LEARN, PREDICT, Rows
from workbench.compiled import lean_inline_helper, lean_kernel
from workbench.detector import DRIFT, STABLE, WARNING
from workbench.plugins.detectors.adaptive_window import add_error, clear_window, new_windows
from workbench.plugins.learners.trees.core.growth import attempt_split, learn_at_leaf
from workbench.plugins.learners.trees.core.layout import Tree
from workbench.plugins.learners.trees.core.model import AdaptingModel
from workbench.plugins.learners.trees.core.pools import free_subtrees, has_room, is_over_limit, new_leaf
from workbench.plugins.learners.trees.core.regression import (
    Fits,
    learn_target,
    linear_estimate,
    new_root,
    prediction,
)
from workbench.plugins.learners.trees.core.routing import route
from workbench.plugins.learners.trees.core.voting import add_vote, chosen_class, examine
from workbench.plugins.learners.trees.hoeffding_tree_regressor import RegressionModel
from workbench.schema import Schema

_RECORD = np.dtype(
    [
        ("warning_delta", "f8"),  # 0 for a member that grows no replacement in advance.
        ("drift_delta", "f8"),
        ("understudy", "i8"),  # The root of the replacement.
        ("seen", "f8"),
        ("right", "f8"),
        ("usual_error", "f8"),
    ]
)
_WARNING_WINDOW, _DRIFT_WINDOW = range(2)


class Watch(NamedTuple):
    record: NDArray[Any]
    windows: Floats


class Member(AdaptingModel):
    """Its rows may weigh nothing and yet be flagged LEARN: they test it without teaching it."""

    def __init__(self, schema: Schema, seed: int, deltas: tuple[float, float], **settings: float) -> None:
        super().__init__(schema, seed, **settings)
        self.watch = Watch(np.array([(*deltas, 0, 0.0, 0.0, 0.0)], _RECORD), new_windows(2))

    def advance(self, rows: Rows, votes: Floats, start: int) -> int:
        return _classify(self.tree, self.watch, rows, votes, self.signals, start)


class RegressionMember(Member, RegressionModel):
    def advance(self, rows: Rows, votes: Floats, start: int) -> int:
        return _regress(self.tree, self.fits, self.watch, rows, votes, self.signals, start)


@lean_kernel
def _classify(tree: Tree, watch: Watch, rows: Rows, votes: Floats, signals: Flags, start: int) -> int:
    x, state, record = rows.x, tree.state[0], watch.record[0]
    if not state.root:
        state.root = new_leaf(tree, 0)
    for row in range(start, len(x)):
        learns = rows.flags[row] & LEARN
        label, weight = int(rows.y[row]) if learns else 0, rows.weight[row] if learns else 0.0
        if is_over_limit(tree) or (learns and not has_room(tree, label, 2)):
            return row
        root, is_right = state.root, False
        while root:
            leaf, _ = route(tree, root, x, row)
            bayes_class = examine(tree, leaf, x, row)
            if root == state.root:
                is_right = chosen_class(tree, leaf, bayes_class) == label
                if rows.flags[row] & PREDICT:
                    add_vote(tree, leaf, bayes_class, (record.right + 1.0) / (record.seen + 2.0), votes, row)
            if weight <= 0.0:
                break
            due = learn_at_leaf(tree, leaf, bayes_class, x, row, label, weight)
            if due:
                attempt_split(tree, due)
            root = record.understudy if root == state.root else 0
        if learns:
            signals[row] = _watch(tree, watch, 0.0 if is_right else 1.0)
            if signals[row] == WARNING:
                record.understudy = new_leaf(tree, 0)
            elif not state.root:
                state.root = new_leaf(tree, 0)
    return len(x)


@lean_kernel
def _regress(
    tree: Tree, fits: Fits, watch: Watch, rows: Rows, votes: Floats, signals: Flags, start: int
) -> int:
    x, state, record = rows.x, tree.state[0], watch.record[0]
    if not state.root:
        state.root = new_root(tree, fits)
    for row in range(start, len(x)):
        learns = rows.flags[row] & LEARN
        target, weight = rows.y[row], rows.weight[row] if learns else 0.0
        if is_over_limit(tree) or (learns and not has_room(tree, 0, 2)):
            return row
        root = state.root
        while root:
            leaf, _ = route(tree, root, x, row)
            estimate = linear_estimate(tree, fits, leaf, x, row)
            if root == state.root:
                votes[row, 0] = prediction(tree, fits, leaf, estimate)
            if weight <= 0.0:
                break
            learn_target(tree, fits, leaf, estimate, x, row, target, weight)
            root = record.understudy if root == state.root else 0
        if learns:
            signals[row] = _watch(tree, watch, _scaled_error(watch, abs(target - votes[row, 0])))
            if signals[row] == WARNING:
                record.understudy = new_root(tree, fits)
            elif not state.root:
                state.root = new_root(tree, fits)
    return len(x)


@lean_inline_helper
def _scaled_error(watch: Watch, error: float) -> float:
    """From 0 to 1, as the detectors need, and a half for the present tree's usual error."""
    record = watch.record[0]
    record.usual_error += (error - record.usual_error) / (record.seen + 1.0)
    return error / (error + record.usual_error + 1e-300)


@lean_inline_helper
def _watch(tree: Tree, watch: Watch, error: float) -> int:
    """Note an error. After a warning the caller plants an understudy; after a drift, a root if there is none."""
    state, record, windows = tree.state[0], watch.record[0], watch.windows
    record.seen += 1.0
    record.right += 1.0 - error
    if add_error(windows, _DRIFT_WINDOW, error, record.drift_delta):
        free_subtrees(tree, state.root)
        state.root, record.understudy = record.understudy, 0
        record.seen = record.right = 0.0
        clear_window(windows, _DRIFT_WINDOW)
        clear_window(windows, _WARNING_WINDOW)
        return DRIFT
    if record.warning_delta and add_error(windows, _WARNING_WINDOW, error, record.warning_delta):
        free_subtrees(tree, record.understudy)
        clear_window(windows, _WARNING_WINDOW)
        return WARNING
    return STABLE
