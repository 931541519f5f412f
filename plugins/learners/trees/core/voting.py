"""A node's prediction of the class: its majority, naive Bayes, or whichever has done better."""

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import lean_inline_helper
from workbench.plugins.learners.trees.core.lane_math import exp, log
from workbench.plugins.learners.trees.core.lanes import (
    LANES,
    Lanes,
    first_lane,
    lane_numbers,
    largest,
    load,
    smaller,
    spread,
    store,
    total,
    where,
)
from workbench.plugins.learners.trees.core.layout import (
    ADAPTIVE,
    LOG_PRECISION,
    MAJORITY,
    MEAN,
    PRECISION,
    SCORES,
    VALUES,
    Tree,
)
from workbench.plugins.learners.trees.core.statistics import read_numbers
from workbench.plugins.learners.trees.core.tables import find_cell

SMOOTHING = 0.1
"""Added to the count of each category that a node has seen. A whole row would drown a new class."""
_FARTHEST = 1500.0
"""Squared deviations count up to this, so a value that fits no class leaves the rest to decide."""
_FACTORS_PER_LOG = 12
"""So many counts can be multiplied without overflow."""


@lean_inline_helper
def examine(tree: Tree, index: int, x: Floats, row: int) -> int:
    """Read a row at a node and score the classes. Returns the class that naive Bayes would pick."""
    node, classes = tree.nodes[index], tree.state[0].classes
    read_numbers(tree, index, x, row)
    if not node.observed or tree.state[0].leaves == MAJORITY:
        return node.majority
    best, best_score = 0, -np.inf
    for first in range(0, classes, LANES):
        counts = load(tree.counts, (index, first))
        scores = _log_joint_of_categories(tree, index, x, row, first, counts)
        if node.numeric:
            for label in range(first, min(classes, first + LANES)):
                record = tree.records[index, label]
                density = _log_density(tree, record, node.numeric) if record else -np.inf
                scores += where(lane_numbers() == label - first, density, 0.0)
        scores = where(counts > 0.0, scores, -np.inf)
        store(tree.scratch, (SCORES, first), scores)
        score = largest(scores)
        if score > best_score:
            best, best_score = first + first_lane(scores == score), score
    return best


@lean_inline_helper
def _log_density(tree: Tree, record: int, features: int) -> float:
    gaussians, doubled = tree.gaussians, spread(0.0)
    for place in range(0, features, LANES):
        values = load(tree.scratch, (VALUES, place))
        deviation = values - load(gaussians, (record, MEAN, place))
        distance = smaller(deviation * deviation * load(gaussians, (record, PRECISION, place)), _FARTHEST)
        doubled += where(values == values, load(gaussians, (record, LOG_PRECISION, place)) - distance, 0.0)
    return 0.5 * total(doubled)


@lean_inline_helper
def _log_joint_of_categories(tree: Tree, index: int, x: Floats, row: int, first: int, prior: Lanes) -> Lanes:
    """The prior times each category's chance, for eight classes."""
    features = tree.nodes[index].nominal
    if not features:
        return log(prior)
    scores, chances = spread(0.0), prior
    for start in range(0, features, _FACTORS_PER_LOG):
        totals = spread(1.0)
        for place in range(start, min(features, start + _FACTORS_PER_LOG)):
            value, head = x[row, tree.nominal[index, place]], tree.tables[index, place]
            if head and not np.isnan(value):
                chances *= load(tree.cell_counts, (find_cell(tree, head, int(value)), first)) + SMOOTHING
                totals *= load(tree.cell_counts, (head, first)) + SMOOTHING * tree.cells[head].category
        scores += log(chances / totals)
        chances = spread(1.0)
    return scores


@lean_inline_helper
def _trusts_bayes(tree: Tree, index: int) -> bool:
    node, leaves = tree.nodes[index], tree.state[0].leaves
    return node.observed > 0.0 and leaves != MAJORITY and (leaves != ADAPTIVE or node.lead >= 0.0)


@lean_inline_helper
def chosen_class(tree: Tree, index: int, bayes_class: int) -> int:
    return bayes_class if _trusts_bayes(tree, index) else tree.nodes[index].majority


@lean_inline_helper
def add_vote(tree: Tree, index: int, bayes_class: int, say: float, votes: Floats, row: int) -> None:
    """Add the class probabilities of the node just examined, times `say`, to a row of votes."""
    classes, scratch = tree.state[0].classes, tree.scratch
    uses_bayes, best_score = _trusts_bayes(tree, index), scratch[SCORES, bayes_class]
    summed = spread(0.0)
    for first in range(0, classes, LANES):
        if uses_bayes:
            shares = exp(load(scratch, (SCORES, first)) - best_score)
        else:
            shares = load(tree.counts, (index, first))
        store(scratch, (SCORES, first), shares)
        summed += shares
    scale = say / max(total(summed), 1e-300)
    for label in range(classes):
        votes[row, label] += scale * scratch[SCORES, label]
