"""The way of a row from a root to a leaf."""

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Floats
from workbench.compiled import lean_helper, lean_inline_helper
from workbench.kernels.vector_memory import fetch_row, keep_loops_rolled
from workbench.kernels.vectors import either
from workbench.plugins.learners.trees.core.layout import LEAF, Index, Tree
from workbench.plugins.learners.trees.core.pools import may_add_nodes, new_leaf
from workbench.plugins.learners.trees.core.tables import add_cell, find_cell

Ways = NDArray[np.uint32]
"""Room to route some rows ahead of their turn."""
_REACHED, _MOVING = range(2)
_ROWS_AHEAD = 128
_CACHED_BYTES = 400_000
_GAUSSIAN_LINES = 7
LATER, SOONER = 6, 3
"""So many rows ahead a leaf is prefetched, and then the records that it points to."""


@lean_inline_helper
def child_for(tree: Tree, index: int, x: Floats, row: int) -> int:
    """The child that takes a row; 0 at a leaf, or if the row's category has no branch yet."""
    node = tree.nodes[index]
    # A leaf has no children, so whichever is chosen is 0, and it needs no test of its own.
    value = x[row, np.uint32(max(node.feature, 0))] if x.shape[1] else np.nan
    if node.table and value == value:
        return tree.cells[find_cell(tree, node.table, int(value))].child
    side = either(value <= node.threshold, node.first_child, node.above)
    return either(value == value, side, node.heaviest)


@lean_inline_helper
def route(tree: Tree, index: int, x: Floats, row: int) -> tuple[int, int]:
    """The deepest node that a row reaches, and the number of steps to it."""
    depth = 0
    while True:
        child = child_for(tree, index, x, row)
        if not child:
            return index, depth
        index, depth = child, depth + 1


def room_for_ways() -> Ways:
    return np.zeros((2, _ROWS_AHEAD), np.uint32)


@lean_inline_helper
def route_in_turn(tree: Tree, x: Floats, start: int, row: int, ways: Ways) -> int:
    """`route` from the root, for each row from `start` on. In between, the tree may only grow.

    One row's steps must wait for each other, and in a large tree for memory. Many rows' steps need not.
    """
    turn = (row - start) & (_ROWS_AHEAD - 1)
    if not turn:
        _route_together(tree, x, row, min(_ROWS_AHEAD, len(x) - row), ways)
    if is_large(tree):
        _fetch_leaves(tree, leaf_ahead(ways, start, row, LATER), leaf_ahead(ways, start, row, SOONER))
    index = ways[_REACHED, turn]
    return index if tree.nodes[index].feature == LEAF else route(tree, index, x, row)[0]


@lean_inline_helper
def is_large(tree: Tree) -> bool:
    """Whether it has outgrown the processor's cache, so that its records are worth prefetching."""
    return tree.state[0].bytes > _CACHED_BYTES


@lean_inline_helper
def leaf_ahead(ways: Ways, start: int, row: int, ahead: int) -> int:
    """Where the row so far ahead will probably arrive."""
    return ways[_REACHED, min(((row - start) & (_ROWS_AHEAD - 1)) + ahead, _ROWS_AHEAD - 1)]


@lean_helper
def _route_together(tree: Tree, x: Floats, first: int, rows: int, ways: Ways) -> None:
    keep_loops_rolled()
    for turn in range(rows):
        ways[_REACHED, turn], ways[_MOVING, turn] = tree.state[0].root, turn
    rows_on, reached, moving = x[first:], ways[_REACHED], ways[_MOVING]
    while rows:
        still = np.uint32(0)
        for place in range(rows):
            own = moving[place]
            child = child_for(tree, reached[own], rows_on, own)
            reached[own], moving[still] = either(child != 0, child, reached[own]), own
            still = np.uint32(still + (child != 0))
        rows = int(still)


@lean_inline_helper
def _fetch_leaves(tree: Tree, later: int, sooner: int) -> None:
    """Ask for a leaf's rows of the tables, and for the Gaussians that an earlier one's rows point to."""
    fetch_row(tree.counts, later, 0)
    fetch_row(tree.records, later, 0)
    fetch_row(tree.numeric, later, 0)
    fetch_row(tree.nodes, later, 1)
    if not tree.state[0].regression:
        for label in range(tree.state[0].classes):
            for line in range(_GAUSSIAN_LINES):
                fetch_row(tree.gaussians, tree.records[sooner, label], line)


@lean_helper
def open_branch(tree: Tree, index: int, x: Floats, row: int) -> Index:
    """A new leaf for a category that a split has not met; 0 if memory is full."""
    if not may_add_nodes(tree, 1):
        return np.uint32(0)
    table, category = tree.nodes[index].table, int(x[row, tree.nodes[index].feature])
    cell = find_cell(tree, table, category) or add_cell(tree, table, category)
    leaf = new_leaf(tree, index)
    tree.cells[cell].child, tree.nodes[leaf].category = leaf, category
    return leaf
