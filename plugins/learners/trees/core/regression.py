"""Leaves for a numeric target.

A leaf sorts its rows into a few bands by target. The bands stand in for classes, so the statistics
and the split search are those of the classifier, and a branch's mean follows from its bands' means.
Each leaf also fits a linear model by normalised least mean squares, and hands it to its children.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Floats, aligned_to_hold
from workbench.compiled import lean_helper, lean_inline_helper
from workbench.kernels.vector_memory import fetch_whole_row, load, store
from workbench.kernels.vectors import VECTOR_WIDTH, Vector, larger, smaller, spread, square_root, total, where
from workbench.plugins.learners.trees.core.growth import note_attempt, split
from workbench.plugins.learners.trees.core.layout import (
    ADAPTIVE,
    HEAD,
    LEAF,
    MAJORITY,
    OWN,
    SCORES,
    VALUES,
    Tree,
)
from workbench.plugins.learners.trees.core.pools import forget_statistics, may_add_nodes, new_leaf
from workbench.plugins.learners.trees.core.routing import (
    LATER,
    SOONER,
    Ways,
    is_large,
    leaf_ahead,
    open_branch,
)
from workbench.plugins.learners.trees.core.split_search import best_split
from workbench.plugins.learners.trees.core.statistics import count_class, observe, read_row

BANDS = 6
_BAND_WIDTH = 0.7
"""In standard deviations of the leaf's target."""
_OFFSET = VECTOR_WIDTH - 1
"""The spare column of a cell's counts, which holds the linear model's term for that category."""
_INHERITED_WEIGHT = 20.0
"""The most weight that a parent's figures carry in a child."""
_FARTHEST = 5.0
"""The linear model takes a number as at most so many deviations from its mean."""
_LEARNING_RATE = 0.1
_MEMORY = 0.99
"""How much of a leaf's record of errors is kept with each row."""

FIT = np.dtype(
    [
        ("weight", "f8"),
        ("rows", "f8"),
        ("mean", "f8"),
        ("variance", "f8"),
        ("lowest", "f8"),
        ("highest", "f8"),
        ("intercept", "f8"),
        ("band_sums", "f8", BANDS),
    ]
)
# The rows of a leaf's linear model, which works on numbers less their means.
_CENTRE, _VARIANCE, _SLOPE, _SEEN = range(4)


class Fits(NamedTuple):
    """By node. The unused node 0 is all zeros, and stands for the parent of a root."""

    targets: NDArray[Any]
    lines: Floats


def new_fits(tree: Tree) -> Fits:
    return Fits(np.zeros(1, FIT), np.zeros((1, _SEEN + 1, tree.numeric.shape[1])))


def fits_for_all_nodes(fits: Fits, tree: Tree) -> Fits:
    return Fits(*(aligned_to_hold(array, len(tree.nodes)) for array in fits))


def forget_targets(fits: Fits, tree: Tree, lowest: float, highest: float) -> None:
    """Start every node's figures afresh, as if from one row in the middle of this range."""
    targets, middle = fits.targets[1:], lowest / 2 + highest / 2
    with np.errstate(over="ignore"):
        targets["weight"], targets["variance"] = 1.0, np.square((highest - lowest) / 4)
        targets["band_sums"] = tree.counts[1 : len(targets) + 1, :BANDS] * middle
    targets["lowest"], targets["mean"], targets["highest"] = lowest, middle, highest
    forget_lines(fits, tree)


def forget_lines(fits: Fits, tree: Tree) -> None:
    """One wild value spoils every term of a line, through the errors that it causes."""
    fits.targets["intercept"] = fits.targets["mean"]
    fits.lines[:, _SLOPE] = tree.cell_counts[:, _OFFSET] = tree.nodes["lead"] = 0.0


@lean_helper
def new_root(tree: Tree, fits: Fits) -> int:
    root = new_leaf(tree, 0)
    inherit(tree, fits, root)
    fits.targets[root].lowest, fits.targets[root].highest = np.inf, -np.inf
    return root


@lean_helper
def inherit(tree: Tree, fits: Fits, index: int) -> None:
    parent, fit, lines = tree.nodes[index].parent, fits.targets[index], fits.lines
    fits.targets[index] = fits.targets[parent]
    fit.weight, fit.rows = min(fit.weight, _INHERITED_WEIGHT), 0.0
    tree.nodes[index].lead = tree.nodes[parent].lead
    for band in range(BANDS):
        fit.band_sums[band] = 0.0
    for place in range(0, lines.shape[2], VECTOR_WIDTH):
        for statistic in range(_SEEN):
            store(lines, (index, statistic, place), load(lines, (parent, statistic, place)))
        store(lines, (index, _SEEN, place), smaller(load(lines, (parent, _SEEN, place)), _INHERITED_WEIGHT))


@lean_inline_helper
def _band_of(fits: Fits, index: int, target: float) -> int:
    fit = fits.targets[index]
    from_middle = (target - fit.mean) / (_BAND_WIDTH * math.sqrt(fit.variance) + 1e-300)
    return int(min(BANDS / 2 + from_middle, BANDS - 1.0)) if from_middle > -BANDS / 2 else 0


@lean_inline_helper
def fetch_fits(tree: Tree, fits: Fits, targets: Floats, start: int, row: int, ways: Ways) -> None:
    """After `route_in_turn`, prefetch the coming leaves' lines, and the one band that each will learn."""
    if is_large(tree):
        later, sooner = leaf_ahead(ways, start, row, LATER), leaf_ahead(ways, start, row, SOONER)
        fetch_whole_row(fits.targets, later)
        fetch_whole_row(fits.lines, later)
        band = _band_of(fits, sooner, targets[min(row + SOONER, len(targets) - 1)])
        fetch_whole_row(tree.gaussians, tree.records[sooner, band])


@lean_inline_helper
def _deviations(tree: Tree, fits: Fits, index: int, place: int) -> Vector:
    """Eight numbers less their means, held within bounds; 0 for a missing one."""
    values = load(tree.scratch, (VALUES, place))
    reach = _FARTHEST * square_root(load(fits.lines, (index, _VARIANCE, place)))
    deviations = smaller(larger(values - load(fits.lines, (index, _CENTRE, place)), 0.0 - reach), reach)
    return where(values == values, deviations, 0.0)


@lean_inline_helper
def linear_estimate(tree: Tree, fits: Fits, index: int, x: Floats, row: int) -> float:
    """Read a row at a node, and apply the node's linear model."""
    read_row(tree, index, x, row)
    node, terms = tree.nodes[index], spread(0.0)
    for place in range(0, node.numeric, VECTOR_WIDTH):
        terms += load(fits.lines, (index, _SLOPE, place)) * _deviations(tree, fits, index, place)
    estimate = fits.targets[index].intercept + total(terms)
    for place in range(node.nominal):
        estimate += tree.cell_counts[tree.found[OWN, place], _OFFSET]
    return estimate


@lean_helper
def centroid_distance(tree: Tree, fits: Fits, index: int, inverse_units: Floats, row: int) -> float:
    """The squared distance from the row just read to the mean of the node's rows. Gaps add nothing.

    The inverse units are by row and place. A category is as far as 1 less its share of those rows.
    """
    node, squares = tree.nodes[index], spread(0.0)
    for place in range(0, node.numeric, VECTOR_WIDTH):
        gaps = load(tree.scratch, (VALUES, place)) - load(fits.lines, (index, _CENTRE, place))
        gaps *= load(inverse_units, (row, place))
        squares += where(gaps == gaps, gaps * gaps, 0.0)
    distance = total(squares)
    for place in range(node.nominal):
        own = present = 0.0
        for band in range(BANDS):
            own += tree.cell_counts[tree.found[OWN, place], band]
            present += tree.cell_counts[tree.found[HEAD, place], band]
        distance += (1.0 - own / present) ** 2 if present else 0.0
    return distance


@lean_inline_helper
def _bounded(fits: Fits, index: int, estimate: float) -> float:
    """A line is not followed beyond the targets that the leaf and its ancestors have seen."""
    fit = fits.targets[index]
    return min(max(estimate, fit.lowest), fit.highest) if fit.weight else 0.0


@lean_inline_helper
def prediction(tree: Tree, fits: Fits, index: int, estimate: float) -> float:
    leaves = tree.state[0].leaves
    if leaves == MAJORITY or (leaves == ADAPTIVE and tree.nodes[index].lead <= 0.0):
        return fits.targets[index].mean
    return _bounded(fits, index, estimate)


@lean_inline_helper
def learn_target(
    tree: Tree, fits: Fits, index: int, estimate: float, x: Floats, row: int, target: float, weight: float
) -> None:
    """Learn a row at the node where its estimate was just made, and split that if the time has come."""
    if tree.nodes[index].feature != LEAF:
        index = open_branch(tree, index, x, row)
        if not index:
            return
        inherit(tree, fits, index)
        read_row(tree, index, x, row)
    leaf, fit = tree.nodes[index], fits.targets[index]
    deviation = target - fit.mean
    leaf.lead = _MEMORY * leaf.lead + weight * (
        abs(deviation) - abs(target - _bounded(fits, index, estimate))
    )
    band = _band_of(fits, index, target)
    fit.band_sums[band] += weight * target
    fit.weight += weight
    share = weight / fit.weight
    fit.mean += share * deviation
    fit.variance = (1.0 - share) * (fit.variance + share * deviation * deviation)
    fit.lowest, fit.highest = min(fit.lowest, target), max(fit.highest, target)
    count_class(tree, index, band, weight)
    if not leaf.is_inactive:
        observe(tree, index, x, row, band, weight, False)
    _fit_line(tree, fits, index, target - estimate, weight)
    is_due = not leaf.is_inactive and leaf.weight - leaf.checked_at >= tree.state[0].grace_period
    if is_due and split_if_sure(tree, fits, index):
        _start_children(tree, fits, index)


@lean_inline_helper
def _fit_line(tree: Tree, fits: Fits, index: int, error: float, weight: float) -> None:
    node, fit, lines = tree.nodes[index], fits.targets[index], fits.lines
    energy = spread(0.0)
    for place in range(0, node.numeric, VECTOR_WIDTH):
        deviations = _deviations(tree, fits, index, place)
        energy += deviations * deviations / (load(lines, (index, _VARIANCE, place)) + 1e-300)
    # Steps are relative to the leaf's mean weight of a row, so that the weights' unit does not matter.
    fit.rows += 1.0
    rate = min(1.0, max(_LEARNING_RATE * weight * fit.rows / node.weight, weight / fit.weight))
    step = rate * error / (1.0 + total(energy) + node.nominal)
    shift = spread(0.0)
    for place in range(0, node.numeric, VECTOR_WIDTH):
        values, centre = load(tree.scratch, (VALUES, place)), load(lines, (index, _CENTRE, place))
        variance, deviations = load(lines, (index, _VARIANCE, place)), _deviations(tree, fits, index, place)
        slope = load(lines, (index, _SLOPE, place)) + step * deviations / (variance + 1e-300)
        present = values == values
        seen = load(lines, (index, _SEEN, place)) + where(present, weight, 0.0)
        share, away = where(present, weight / seen, 0.0), where(present, values - centre, 0.0)
        shift += slope * share * deviations
        store(lines, (index, _CENTRE, place), centre + share * away)
        store(lines, (index, _VARIANCE, place), (1.0 - share) * (variance + share * away * away))
        store(lines, (index, _SLOPE, place), slope)
        store(lines, (index, _SEEN, place), seen)
    # The intercept is the estimate at the centre, so it moves with the centre.
    fit.intercept += (step if fit.weight > weight else error) + total(shift)
    for place in range(node.nominal):
        cell = tree.found[OWN, place]
        if cell:
            tree.cell_counts[cell, _OFFSET] += step


@lean_helper
def split_if_sure(tree: Tree, fits: Fits, index: int) -> bool:
    """Split if the best feature's gain is surely above the next (Ikonomovska, Gama and Džeroski, 2011).

    The children then hold their counts by band, and SCORES the bands' standardised means.
    """
    leaf, fit, state = tree.nodes[index], fits.targets[index], tree.state[0]
    note_attempt(tree, index)
    deviation = math.sqrt(fit.variance)
    if deviation <= 1e-13 * abs(fit.mean) or not may_add_nodes(tree, 2):
        return False
    for band in range(BANDS):
        weight = tree.counts[index, band]
        tree.scratch[SCORES, band] = (fit.band_sums[band] / weight - fit.mean) / deviation if weight else 0.0
    choice = best_split(tree, index)
    bound = math.sqrt(-math.log(state.split_confidence) / (2.0 * leaf.weight))
    is_sure = choice.runner_up < (1.0 - bound) * choice.gain or bound < state.tie_threshold
    if choice.feature < 0 or not is_sure or not split(tree, index, choice):
        return False
    leaf.merit *= fit.variance
    return True


@lean_helper
def _start_children(tree: Tree, fits: Fits, index: int) -> None:
    fit, child = fits.targets[index], tree.nodes[index].first_child
    deviation = math.sqrt(fit.variance)
    forget_statistics(tree, index)
    while child:
        inherit(tree, fits, child)
        node, successor, shift = tree.nodes[child], fits.targets[child], 0.0
        for band in range(BANDS):
            shift += tree.counts[child, band] * tree.scratch[SCORES, band] * deviation / node.weight
            tree.counts[child, band] = 0.0
        successor.mean, successor.weight = fit.mean + shift, min(node.weight, successor.weight)
        node.weight = node.checked_at = 0.0
        child = node.sibling
