"""Where a tree's nodes go and what they say, on screen and on paper. Nothing here recurses."""

import re

import numpy as np

from workbench.arrays import Bools
from workbench.inspection.colours import Colouring
from workbench.views import TreeView

_THRESHOLD = re.compile(r"([≤<>≥] )(-?\d[\d.]*(?:e[-+]\d+)?)")


class TreeShape:
    """Leaves lie side by side, one unit wide, and every node spans the leaves below it."""

    def __init__(self, tree: TreeView, classes: tuple[str, ...] = (), folded: Bools | None = None) -> None:
        """A `folded` node is laid out as a leaf, and those below it get no place in `levels`."""
        self.tree, self.classes = tree, classes
        parents, count = tree.parent.tolist(), len(tree.parent)
        is_folded = [False] * count if folded is None else folded.tolist()
        width, below = [0] * count, [0] * count
        for node in range(count - 1, -1, -1):
            if is_folded[node] or not width[node]:
                width[node] = 1
            if node:
                width[parents[node]] += width[node]
                below[parents[node]] += below[node] + 1
        depth, left, free = [0] * count, [0] * count, [0] * count
        for node in range(1, count):
            parent = parents[node]
            depth[node] = -1 if is_folded[parent] or depth[parent] < 0 else depth[parent] + 1
            left[node] = free[node] = free[parent]
            free[parent] += width[node]
        self.depth, self.left, self.width = np.array(depth), np.array(left), np.array(width)
        self.below = np.array(below)
        """How many nodes descend from each."""
        order = np.lexsort((self.left, self.depth))
        self.levels = np.split(order, np.searchsorted(self.depth[order], range(max(depth) + 1)))[1:]
        """The nodes at each depth, from left to right."""
        self.outcome = tree.prediction.argmax(axis=1) * 1.0 if classes else tree.prediction[:, 0]
        """Each node's likeliest class, or its number."""
        self.colouring = Colouring(classes, self.outcome)
        self.codes = self.colouring.codes(self.outcome)

    @property
    def leaves(self) -> int:
        return int(self.width[0])

    def title(self, node: int) -> str:
        """The feature that a node tests, or what a leaf predicts."""
        return self.tree.test[node] or self.prediction(node)

    def prediction(self, node: int) -> str:
        value = self.outcome[node]
        return self.classes[int(value)] if self.classes else _number(value)

    def branch(self, node: int, digits: int = 4) -> str:
        """With a threshold cut to so many digits."""
        found = _THRESHOLD.fullmatch(text := self.tree.branch[node])
        # Rounding 2019.5 would put the year 2020 on the wrong side.
        if not found or len(found[2]) <= digits + 2:
            return text
        return f"{found[1]}{_number(float(found[2]), digits)}"

    def support(self, node: int) -> str:
        """Such as "93% of 1,204"."""
        weight, share = self.tree.weight[node], self.tree.prediction[node].max()
        return f"{share:.0%} of {weight:,.0f}" if self.classes else f"{weight:,.0f} rows"

    def path(self, node: int) -> list[str]:
        """The tests that lead to a node, from the root."""
        tests = []
        while (parent := int(self.tree.parent[node])) >= 0:
            tests.append(f"{self.tree.test[parent]} {self.tree.branch[node]}")
            node = parent
        return tests[::-1]


def _number(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"
