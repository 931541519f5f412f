"""The best test at a node, by information gain, from the statistics that the node keeps."""

import math
from typing import NamedTuple

import numpy as np

from workbench.plugins.learners.trees.compiled import bare_helper, bare_inline
from workbench.plugins.learners.trees.core.lane_math import LN_2, log, normal_below
from workbench.plugins.learners.trees.core.lanes import (
    LANES,
    Lanes,
    in_lane,
    larger,
    load,
    smaller,
    spread,
    square_root,
    total,
    where,
)
from workbench.plugins.learners.trees.core.layout import HIGHEST, LOWEST, MEAN, PRECISION, WEIGHT, Tree

THRESHOLDS = 10
_LEAST_BRANCH = 0.01
"""A split needs two branches with more than this share of the weight."""


class Choice(NamedTuple):
    feature: int
    """-1 if no test divides the rows."""
    place: int
    """Among the node's numeric or nominal features."""
    threshold: float
    gain: float
    runner_up: float
    """The gain of the next best feature."""
    current: float
    """The gain of the feature that the node already tests."""


@bare_helper
def best_split(tree: Tree, index: int) -> Choice:
    node = tree.nodes[index]
    choice = Choice(-1, 0, 0.0, 0.0, 0.0, 0.0)
    for first in range(0, node.numeric, LANES):
        gains, thresholds = _numeric_gains(tree, index, first)
        for place in range(first, min(node.numeric, first + LANES)):
            gain, threshold = in_lane(gains, place - first), in_lane(thresholds, place - first)
            choice = _ranked(choice, node.feature, tree.numeric[index, place], place, threshold, gain)
    for place in range(node.nominal):
        gain = _nominal_gain(tree, index, tree.tables[index, place])
        choice = _ranked(choice, node.feature, tree.nominal[index, place], place, 0.0, gain)
    return choice


@bare_inline
def _ranked(choice: Choice, tested: int, feature: int, place: int, threshold: float, gain: float) -> Choice:
    current = gain if feature == tested else choice.current
    # The margin keeps rounding from passing for a gain, or from deciding between equal features.
    if gain > choice.gain + 1e-10:
        return Choice(np.int64(feature), place, threshold, gain, choice.gain, current)  # type: ignore[arg-type]
    runner_up = max(choice.runner_up, gain)
    return Choice(choice.feature, choice.place, choice.threshold, choice.gain, runner_up, current)


@bare_inline
def hoeffding_bound(tree: Tree, index: int) -> float:
    classes = 0
    for label in range(tree.state[0].classes):
        classes += tree.counts[index, label] > 0.0
    widest_gain = math.log(max(classes, 2)) / LN_2
    return widest_gain * math.sqrt(
        -math.log(tree.state[0].split_confidence) / (2.0 * tree.nodes[index].weight)
    )


@bare_inline
def weight_below(tree: Tree, record: int, first: int, thresholds: Lanes) -> Lanes:
    """How much of one class lies at or below each threshold, going by its Gaussian and its range."""
    gaussians = tree.gaussians
    scale = square_root(load(gaussians, (record, PRECISION, first)))
    share = normal_below((thresholds - load(gaussians, (record, MEAN, first))) * scale)
    share = where(thresholds >= load(gaussians, (record, HIGHEST, first)), 1.0, share)
    share = where(thresholds < load(gaussians, (record, LOWEST, first)), 0.0, share)
    return share * load(gaussians, (record, WEIGHT, first))


@bare_inline
def _times_log(weight: Lanes) -> Lanes:
    return weight * log(weight)


@bare_inline
def _numeric_gains(tree: Tree, index: int, first: int) -> tuple[Lanes, Lanes]:
    """The best gain and threshold of eight features. A gain counts only the rows that have the feature."""
    gaussians, classes = tree.gaussians, tree.state[0].classes
    lowest, highest, present, purity_before = spread(np.inf), spread(-np.inf), spread(0.0), spread(0.0)
    for label in range(classes):
        record = tree.records[index, label]
        if record:
            lowest = smaller(lowest, load(gaussians, (record, LOWEST, first)))
            highest = larger(highest, load(gaussians, (record, HIGHEST, first)))
            weight = load(gaussians, (record, WEIGHT, first))
            present += weight
            purity_before += _times_log(weight)
    purity_before -= _times_log(present)
    best_purity, best_thresholds = purity_before, lowest
    for step in range(1, THRESHOLDS + 1):
        thresholds = lowest + (highest - lowest) * (step / (THRESHOLDS + 1))
        left, purity = spread(0.0), spread(0.0)
        for label in range(classes):
            record = tree.records[index, label]
            if record:
                below = weight_below(tree, record, first, thresholds)
                left += below
                purity += _times_log(below) + _times_log(load(gaussians, (record, WEIGHT, first)) - below)
        right = larger(present - left, 0.0)
        purity -= _times_log(left) + _times_log(right)
        better = (purity > best_purity) & (smaller(left, right) > _LEAST_BRANCH * present)
        best_purity, best_thresholds = (
            where(better, purity, best_purity),
            where(better, thresholds, best_thresholds),
        )
    return (best_purity - purity_before) / (LN_2 * tree.nodes[index].observed), best_thresholds


@bare_inline
def _nominal_gain(tree: Tree, index: int, head: int) -> float:
    if tree.cells[head].category < 2:
        return 0.0
    present, purity_before = _weight_and_purity(tree, head)
    purity, large_branches, cell = 0.0, 0, tree.cells[head].next
    while cell:
        weight, branch_purity = _weight_and_purity(tree, cell)
        purity += branch_purity
        large_branches += weight > _LEAST_BRANCH * present
        cell = tree.cells[cell].next
    return (purity - purity_before) / (LN_2 * tree.nodes[index].observed) if large_branches > 1 else 0.0


@bare_inline
def _weight_and_purity(tree: Tree, cell: int) -> tuple[float, float]:
    """A cell's weight, and minus that times its entropy."""
    weights, purities = spread(0.0), spread(0.0)
    for first in range(0, tree.state[0].classes, LANES):
        counts = load(tree.cell_counts, (cell, first))
        weights += counts
        purities += _times_log(counts)
    weight = total(weights)
    return weight, total(purities) - in_lane(_times_log(spread(weight)), 0)
