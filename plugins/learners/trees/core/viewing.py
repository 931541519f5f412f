"""Trees as the inspectors see them."""

import numpy as np

from workbench.arrays import Floats, Ints
from workbench.plugins.learners.trees.core.layout import NODES, Tree
from workbench.schema import Schema
from workbench.views import TreeView


def _nodes_from_root(tree: Tree) -> Ints:
    """Breadth first, with siblings in the order of their branches."""
    root = int(tree.state["root"][0])
    nodes = tree.nodes[: tree.pools["top"][NODES] + 1]
    first_child, sibling, category = (nodes[name].tolist() for name in ("first_child", "sibling", "category"))
    order = [root]
    for index in order:
        children, child = [], first_child[index]
        while child:
            children.append(child)
            child = sibling[child]
        order += sorted(children, key=category.__getitem__)
    return np.array(order)


def tree_view(tree: Tree, schema: Schema) -> TreeView:
    order = _nodes_from_root(tree)
    nodes = tree.nodes[order]
    place = np.full(len(tree.nodes), -1)
    place[order] = np.arange(len(order))
    parent = place[nodes["parent"]]
    parent[0] = -1
    features, thresholds = nodes["feature"].tolist(), nodes["threshold"].tolist()

    def branch(above: int, category: int) -> str:
        column = schema.features[features[above]]
        if column.type == "nominal":
            return f"= {column.categories[category]}"
        return f"{'>' if category else '≤'} {thresholds[above]:.6g}"

    counts = np.zeros((len(order), schema.outputs))
    classes = min(schema.outputs, tree.counts.shape[1])
    counts[:, :classes] = tree.counts[order, :classes]
    # A split node may have stopped counting, so it shows what its leaves hold now.
    counts[nodes["feature"] >= 0] = 0.0
    for child in range(len(order) - 1, 0, -1):
        counts[parent[child]] += counts[child]
    weight = counts.sum(axis=1)
    return TreeView(
        parent=parent,
        test=[schema.features[feature].name if feature >= 0 else "" for feature in features],
        branch=["", *map(branch, parent[1:].tolist(), nodes["category"][1:].tolist())],
        weight=weight,
        prediction=(counts + (weight == 0)[:, None]) / np.where(weight > 0, weight, schema.outputs)[:, None],
    )


def feature_merits(tree: Tree) -> Floats:
    """What each feature's splits gained, weighted by the rows behind them."""
    nodes = tree.nodes[_nodes_from_root(tree)]
    splits = nodes[nodes["feature"] >= 0]
    return np.bincount(splits["feature"], splits["merit"], len(tree.is_nominal)).astype(np.float64)


def importance(merits: Floats, schema: Schema) -> dict[str, float]:
    if not merits.any():
        return {}
    shares = (merits / merits.sum()).tolist()
    return {column.name: share for column, share in zip(schema.features, shares, strict=True)}
