"""Trees of known shapes."""

import numpy as np

from workbench.views import TreeView


def tree_with(parents, feature="x"):
    parent = np.array(parents)
    is_split = np.isin(np.arange(len(parent)), parent)
    return TreeView(
        parent=parent,
        test=[feature if split else "" for split in is_split],
        branch=["", *(f"{'>≤'[node % 2]} {node}.123456" for node in range(1, len(parent)))],
        weight=np.ones(len(parent)),
        prediction=np.eye(2)[np.arange(len(parent)) % 2],
    )


def chain(levels):
    """Each split has a leaf and the next split below it."""
    return tree_with([-1, *(2 * (node // 2) for node in range(2 * levels))])


def bush(nodes):
    return tree_with([-1, *(node // 2 for node in range(nodes - 1))])
