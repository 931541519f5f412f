"""The way of a row from a root to a leaf."""

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import lean_helper, lean_inline_helper
from workbench.plugins.learners.trees.core.layout import LEAF, Index, Tree
from workbench.plugins.learners.trees.core.pools import may_add_nodes, new_leaf
from workbench.plugins.learners.trees.core.tables import add_cell, find_cell


@lean_inline_helper
def child_for(tree: Tree, index: int, x: Floats, row: int) -> int:
    """The child that takes a row; 0 at a leaf, or if the row's category has no branch yet."""
    node = tree.nodes[index]
    if node.feature == LEAF:
        return 0
    value = x[row, np.uint32(node.feature)]
    if np.isnan(value):
        return node.heaviest
    if node.table:
        return tree.cells[find_cell(tree, node.table, int(value))].child
    return node.first_child if value <= node.threshold else node.above


@lean_inline_helper
def route(tree: Tree, index: int, x: Floats, row: int) -> tuple[int, int]:
    """The deepest node that a row reaches, and the number of steps to it."""
    depth = 0
    while True:
        child = child_for(tree, index, x, row)
        if not child:
            return index, depth
        index, depth = child, depth + 1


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
