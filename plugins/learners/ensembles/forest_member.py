"""A tree that is replaced when its errors rise, by one that it began to grow at an earlier warning."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Flags, Floats
from workbench.batch import LEARN, PREDICT, Batch, Rows
from workbench.compiled import lean_helper, lean_inline_helper, lean_kernel
from workbench.detector import DRIFT, STABLE, WARNING
from workbench.kernels.by_reference import by_reference
from workbench.kernels.vector_memory import keep_loops_rolled
from workbench.plugins.detectors.adaptive_window import add_error, check_windows, clear_window, new_windows
from workbench.plugins.learners.bayes.likelihoods import label_to_learn
from workbench.plugins.learners.trees.core.growth import attempt_split, learn_at_leaf
from workbench.plugins.learners.trees.core.layout import Tree
from workbench.plugins.learners.trees.core.model import AdaptingModel
from workbench.plugins.learners.trees.core.pools import free_subtrees, must_pause, new_leaf
from workbench.plugins.learners.trees.core.regression import (
    Fits,
    centroid_distance,
    fetch_fits,
    learn_target,
    linear_estimate,
    new_root,
    prediction,
)
from workbench.plugins.learners.trees.core.routing import Ways, room_for_ways, route, route_in_turn
from workbench.plugins.learners.trees.core.voting import chosen_class, examine, write_scores
from workbench.plugins.learners.trees.hoeffding_tree_regressor import RegressionModel
from workbench.randomness import uniform
from workbench.schema import Schema
from workbench.state import Expect

_RECORD = np.dtype(
    [
        ("warning_delta", "f8"),
        ("drift_delta", "f8"),
        ("restart_chance", "f8"),
        ("background", "u4"),  # The root of the background tree.
        ("seen", "f8"),
        ("recent_error", "f8"),
        ("mean_error", "f8"),  # For regression, the mean absolute error.
    ],
    align=True,
)
_WARNING_WINDOW, _DRIFT_WINDOW = range(2)
_RECENT_ROWS = 100.0
_LEAST_ERROR = 0.02
"""Added to a member's error rate, so that a lucky run cannot silence the others."""


class Alarms(NamedTuple):
    """ADWIN's confidences, and what follows from a drift."""

    warning_delta: float
    """0 for a member that grows no background tree."""
    drift_delta: float
    restart_chance: float = 1.0


class Watch(NamedTuple):
    record: NDArray[Any]
    windows: Floats


class Nearness(NamedTuple):
    """For a forest that asks how far each row lies from the centroid of its leaf."""

    inverse_units: Floats
    """By row and numeric feature, padded to whole vectors."""
    distances: Floats


class Member(AdaptingModel):
    """Its rows may weigh nothing and yet be flagged LEARN: they test it without teaching it."""

    screens_rows = False

    def __init__(self, schema: Schema, seed: int, alarms: Alarms, **settings: float) -> None:
        super().__init__(schema, seed, **settings)
        self.watch = Watch(np.zeros(1, _RECORD), new_windows(2))
        for name, value in {**alarms._asdict(), "recent_error": 0.5}.items():
            self.watch.record[name] = value

    def after_loading(self, version: int) -> None:
        super().after_loading(version)
        if version < 4:  # Two of its fields had other names.
            self.watch = self.watch._replace(record=self.watch.record.view(_RECORD))

    def check_state(self, expect: Expect) -> None:
        expect.array(self.watch.record, _RECORD, 1)
        check_windows(expect, self.watch.windows, 2)
        super().check_state(expect)

    def other_roots(self) -> list[int]:
        return [int(self.watch.record["background"][0])]


class ClassMember(Member):
    """Its votes for a row add up to its vote weight: one over the square of its recent error rate."""

    def process(self, batch: Batch, votes: Floats) -> None:
        self.vote_weights = np.zeros(len(batch))
        super().process(batch, votes)
        _scale_to(self.vote_weights, votes)
        del self.vote_weights

    def advance(self, rows: Rows, votes: Floats, start: int) -> int:
        return _classify(
            self.tree, self.watch, rows, votes, self.vote_weights, self.signals, room_for_ways(), start
        )


class RegressionMember(Member, RegressionModel):
    nearness = Nearness(np.zeros((0, 0)), np.zeros(0))
    """SOKNL sets this for one batch."""
    refits: Floats = np.zeros(0)
    """Boosting sets this for one batch, to hear what is predicted for each row just after learning it."""

    def forget_targets(self, lowest: float, highest: float) -> None:
        super().forget_targets(lowest, highest)
        self.watch.record["seen"] = self.watch.record["mean_error"] = 0.0
        self.watch.windows.fill(0.0)

    def advance(self, rows: Rows, votes: Floats, start: int) -> int:
        wanted = self.nearness, self.refits, self.signals
        return _regress(self.tree, self.fits, self.watch, rows, votes, *wanted, room_for_ways(), start)


@lean_kernel
def _scale_to(vote_weights: Floats, votes: Floats) -> None:
    keep_loops_rolled()
    for row in range(len(votes)):
        total = 1e-300
        for label in range(votes.shape[1]):
            total += votes[row, label]
        scale = vote_weights[row] / total
        for label in range(votes.shape[1]):
            votes[row, label] *= scale


@lean_kernel
def _classify(
    tree: Tree,
    watch: Watch,
    rows: Rows,
    votes: Floats,
    vote_weights: Floats,
    signals: Flags,
    ways: Ways,
    start: int,
) -> int:
    tree = by_reference(tree)
    keep_loops_rolled()
    x, state, record = rows.x, tree.state[0], watch.record[0]
    state.root = state.root or new_leaf(tree, 0)
    routed_from = start
    for row in range(max(start, 0), len(x)):
        learns = rows.flags[row] & LEARN
        label, weight = label_to_learn(rows, row), rows.weight[row] if learns else 0.0
        if must_pause(tree, learns, label, 2):
            return row
        root, is_right = state.root, False
        while root:
            leaf = _leaf_for(tree, root, x, routed_from, row, ways)
            bayes_class = examine(tree, leaf, x, row)
            if root == state.root:
                is_right = chosen_class(tree, leaf, bayes_class) == label
                if rows.flags[row] & PREDICT:
                    write_scores(tree, leaf, bayes_class, votes, row)
                    vote_weights[row] = 1.0 / (record.recent_error + _LEAST_ERROR) ** 2
            if weight <= 0.0:
                break
            due = learn_at_leaf(tree, leaf, bayes_class, x, row, label, weight)
            if due:
                attempt_split(tree, due)
            root = record.background if root == state.root else 0
        if learns:
            signals[row] = _watch(tree, watch, 0.0 if is_right else 1.0)
            if signals[row] == WARNING:
                record.background = new_leaf(tree, 0)
            elif signals[row] == DRIFT:
                state.root = state.root or new_leaf(tree, 0)
                routed_from = row + 1
    return len(x)


@lean_kernel
def _regress(
    tree: Tree,
    fits: Fits,
    watch: Watch,
    rows: Rows,
    votes: Floats,
    nearness: Nearness,
    refits: Floats,
    signals: Flags,
    ways: Ways,
    start: int,
) -> int:
    tree = by_reference(tree)
    keep_loops_rolled()
    x, state, record = rows.x, tree.state[0], watch.record[0]
    state.root = state.root or new_root(tree, fits)
    routed_from = start
    for row in range(max(start, 0), len(x)):
        learns = rows.flags[row] & LEARN
        target, weight = rows.y[row], rows.weight[row] if learns else 0.0
        if must_pause(tree, learns, 0, 2):
            return row
        root, is_trained = state.root, fits.targets[state.root].weight > 0.0
        while root:
            leaf = _leaf_for(tree, root, x, routed_from, row, ways)
            estimate = linear_estimate(tree, fits, leaf, x, row)
            if root == state.root:
                fetch_fits(tree, fits, rows.y, routed_from, row, ways)
                votes[row, 0] = prediction(tree, fits, leaf, estimate)
                if len(nearness.distances):
                    nearness.distances[row] = centroid_distance(tree, fits, leaf, nearness.inverse_units, row)
            if weight <= 0.0:
                break
            learn_target(tree, fits, leaf, estimate, x, row, target, weight)
            if root == state.root and len(refits):
                refits[row] = _predict_from(tree, fits, leaf, x, row)
            root = record.background if root == state.root else 0
        if learns:
            signals[row] = _watch(tree, watch, _scaled_error(watch, abs(target - votes[row, 0])))
            if signals[row] == WARNING:
                record.background = new_root(tree, fits)
            elif signals[row] == DRIFT:
                state.root = state.root or new_root(tree, fits)
                routed_from = row + 1
        if not is_trained:
            votes[row, 0] = np.nan
    return len(x)


@lean_helper
def _predict_from(tree: Tree, fits: Fits, index: int, x: Floats, row: int) -> float:
    leaf, _ = route(tree, index, x, row)
    return prediction(tree, fits, leaf, linear_estimate(tree, fits, leaf, x, row))


@lean_inline_helper
def _leaf_for(tree: Tree, root: int, x: Floats, routed_from: int, row: int, ways: Ways) -> int:
    if root == tree.state[0].root:
        return route_in_turn(tree, x, routed_from, row, ways)
    return route(tree, root, x, row)[0]


@lean_inline_helper
def _scaled_error(watch: Watch, error: float) -> float:
    """From 0 to 1, as the detectors need, and a half for the present tree's mean error."""
    record = watch.record[0]
    record.mean_error += (error - record.mean_error) / (record.seen + 1.0)
    return error / (error + record.mean_error + 1e-300)


@lean_inline_helper
def _watch(tree: Tree, watch: Watch, error: float) -> int:
    """Note an error. The caller starts a background tree after a warning, and a root if there is none."""
    state, record, windows = tree.state[0], watch.record[0], watch.windows
    record.seen += 1.0
    record.recent_error += (error - record.recent_error) * (1.0 / min(record.seen + 1.0, _RECENT_ROWS))
    if (
        add_error(windows, _DRIFT_WINDOW, error, record.drift_delta)
        and uniform(tree.random) < record.restart_chance
    ):
        free_subtrees(tree, state.root)
        state.root, record.background = record.background, 0
        record.seen, record.recent_error = 0.0, 0.5
        clear_window(windows, _DRIFT_WINDOW)
        clear_window(windows, _WARNING_WINDOW)
        return DRIFT
    if record.warning_delta and add_error(windows, _WARNING_WINDOW, error, record.warning_delta):
        free_subtrees(tree, record.background)
        clear_window(windows, _WARNING_WINDOW)
        return WARNING
    return STABLE
