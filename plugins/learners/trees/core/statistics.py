"""What a node keeps about its rows: class counts, a Gaussian per class and number, counts per category."""

import numpy as np

from workbench.arrays import Floats
from workbench.batch import LEARN, Rows
from workbench.compiled import lean_inline_helper
from workbench.lane_math import log
from workbench.lanes import (
    LANES,
    Lanes,
    lane_numbers,
    lanes_of,
    larger,
    load,
    smaller,
    store,
    where,
)
from workbench.plugins.learners.trees.core.layout import (
    HEAD,
    HIGHEST,
    LOG_PRECISION,
    LOWEST,
    MEAN,
    OWN,
    PRECISION,
    SQUARES,
    VALUES,
    WEIGHT,
    Index,
    Tree,
)
from workbench.plugins.learners.trees.core.pools import new_cell, new_gaussian
from workbench.plugins.learners.trees.core.tables import add_cell, find_cell

HUGE = 1e140
"""Numbers beyond this count as missing, because their squares could overflow."""
CONSTANT = 1e200
"""The precision of a feature that has not varied: any other value is as unlikely as can be."""
_LOG_TWO_PI = float(np.log(2.0 * np.pi))


@lean_inline_helper
def label_to_learn(rows: Rows, row: int) -> Index:
    """0 for a row that is not to be learned."""
    return np.uint16(rows.y[row] if rows.flags[row] & LEARN else 0)


@lean_inline_helper
def read_row(tree: Tree, index: int, x: Floats, row: int) -> None:
    """Votes and updates work on what this leaves in the tree's scratch arrays."""
    _read_numbers(tree, index, x, row)
    read_categories(tree, index, x, row)


@lean_inline_helper
def read_categories(tree: Tree, index: int, x: Floats, row: int) -> None:
    """Find each category's cell in a node's tables. A missing value has neither head nor cell."""
    for place in range(tree.nodes[index].nominal):
        value = x[row, tree.nominal[index, place]]
        head = tree.tables[index, place] * np.uint32(value == value)
        tree.found[HEAD, place] = head
        tree.found[OWN, place] = find_cell(tree, head, int(value if value > 0.0 else 0.0))


@lean_inline_helper
def _read_numbers(tree: Tree, index: int, x: Floats, row: int) -> None:
    """Copy the numbers that a node watches into the scratch array, with NaN in the spare lanes."""
    columns, count = tree.numeric, tree.nodes[index].numeric
    for block in range((count + LANES - 1) // LANES):
        place = block * LANES
        values = lanes_of(
            (
                x[row, columns[index, place]],
                x[row, columns[index, place + 1]],
                x[row, columns[index, place + 2]],
                x[row, columns[index, place + 3]],
                x[row, columns[index, place + 4]],
                x[row, columns[index, place + 5]],
                x[row, columns[index, place + 6]],
                x[row, columns[index, place + 7]],
            )
        )
        usable = (lane_numbers() < count - place) & (abs(values) < HUGE)
        store(tree.scratch, (VALUES, place), where(usable, values, np.nan))


@lean_inline_helper
def count_class(tree: Tree, index: int, label: int, weight: float) -> None:
    node, counts = tree.nodes[index], tree.counts
    node.weight += weight
    _add_to_class(counts, index, label, weight)
    if counts[index, label] > counts[index, node.majority]:
        node.majority = label
    if node.asleep and promise(tree, index) > tree.state[0].waking_promise:
        node.asleep, node.checked_at, node.lead = False, node.weight, 0.0


@lean_inline_helper
def promise(tree: Tree, index: int) -> float:
    """The weight that a node's majority gets wrong, which is the most that a split could put right."""
    return tree.nodes[index].weight - tree.counts[index, tree.nodes[index].majority]


@lean_inline_helper
def observe(tree: Tree, index: int, x: Floats, row: int, label: int, weight: float, will_vote: bool) -> None:
    """Add a row to a node's feature statistics. It must have been read there."""
    node = tree.nodes[index]
    node.observed += weight
    _observe_numbers(tree, index, label, weight, will_vote)
    for place in range(node.nominal):
        if not tree.found[OWN, place]:
            value = x[row, tree.nominal[index, place]]
            if np.isnan(value):
                continue
            if not tree.tables[index, place]:
                tree.tables[index, place] = new_cell(tree)
            tree.found[HEAD, place] = tree.tables[index, place]
            tree.found[OWN, place] = add_cell(tree, tree.tables[index, place], int(value))
        _add_to_class(tree.cell_counts, tree.found[HEAD, place], label, weight)
        _add_to_class(tree.cell_counts, tree.found[OWN, place], label, weight)


@lean_inline_helper
def _add_to_class(counts: Floats, index: int, label: int, weight: float) -> None:
    # Counts are read as lanes, and a processor stalls on reading more than it has just written.
    first = label & -LANES
    added = where(lane_numbers() == label - first, weight, 0.0)
    store(counts, (index, first), load(counts, (index, first)) + added)


@lean_inline_helper
def _observe_numbers(tree: Tree, index: int, label: int, weight: float, will_vote: bool) -> None:
    """Welford's update, with weights, and if asked the terms that a vote needs."""
    if not tree.records[index, label]:
        tree.records[index, label] = new_gaussian(tree)
    gaussians, record = tree.gaussians, tree.records[index, label]
    for place in range(0, tree.nodes[index].numeric, LANES):
        values = load(tree.scratch, (VALUES, place))
        present = values == values
        seen = load(gaussians, (record, WEIGHT, place)) + where(present, weight, 0.0)
        mean = load(gaussians, (record, MEAN, place))
        deviation = values - mean
        mean += where(present, deviation * (weight / seen), 0.0)
        squares = load(gaussians, (record, SQUARES, place))
        squares += where(present, weight * deviation * (values - mean), 0.0)
        store(gaussians, (record, WEIGHT, place), seen)
        store(gaussians, (record, MEAN, place), mean)
        store(gaussians, (record, SQUARES, place), squares)
        store(gaussians, (record, LOWEST, place), smaller(values, load(gaussians, (record, LOWEST, place))))
        store(gaussians, (record, HIGHEST, place), larger(values, load(gaussians, (record, HIGHEST, place))))
        if will_vote:
            precision = precision_of(seen, squares)
            log_precision = where(precision < CONSTANT, log(precision) - _LOG_TWO_PI, 0.0)
            store(gaussians, (record, PRECISION, place), precision)
            store(gaussians, (record, LOG_PRECISION, place), log_precision)


@lean_inline_helper
def precision_of(weight: Lanes, squares: Lanes) -> Lanes:
    """One over the sample variance, whose divisor stays positive even where rows weigh little."""
    return smaller(larger(weight - 1.0, 0.5 * weight) / squares, CONSTANT)
