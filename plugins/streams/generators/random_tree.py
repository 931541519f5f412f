from collections import deque
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from workbench.arrays import Floats, Ints
from workbench.compiled import kernel
from workbench.errors import WorkbenchError
from workbench.plugins.streams.generators.generator import (
    MAX_CONCEPT,
    Block,
    Generator,
    array_random,
    numbered,
)
from workbench.randomness import Random, below, new_random, uniform
from workbench.schema import MAX_CLASSES, Column, Schema

MAX_NODES = 500_000

Ranges = dict[int, tuple[float, float]]
"""For each feature tested on the way to a node, the values that can still reach it."""


class Tree(NamedTuple):
    """Nodes, level by level. A leaf is its own first child, and no value passes its threshold."""

    features: Ints
    thresholds: Floats
    """NaN where the feature is nominal, and there is a child for each category."""
    first_children: Ints
    labels: Floats


class RandomTree(Generator):
    """Uniform nominal and numeric features, labelled by a random decision tree.

    Domingos and Hulten (2000), Mining high-speed data streams.
    """

    concept: int = Field(1, ge=0, le=MAX_CONCEPT)
    """Chooses the tree. The same number gives the same tree under any seed."""

    depth: int = Field(5, ge=1, le=50)
    """The most tests on the way to a leaf."""

    classes: int = Field(2, ge=2, le=MAX_CLASSES)
    """The number of classes."""

    numeric_features: int = Field(5, ge=0, le=5000)
    """The number of features from 0 to 1."""

    nominal_features: int = Field(5, ge=0, le=5000)
    """The number of nominal features."""

    categories: int = Field(5, ge=2, le=1000)
    """The number of values of each nominal feature."""

    first_leaf_level: int = Field(3, ge=1, le=50)
    """The fewest tests on the way to a leaf."""

    leaf_share: float = Field(0.15, ge=0, le=1)
    """From that level on, the chance that a node is a leaf."""

    @model_validator(mode="after")
    def _check_features(self) -> Self:
        if not self.numeric_features + self.nominal_features:
            raise ValueError("A tree needs something to test. Give it a numeric or a nominal feature.")
        return self

    def columns(self) -> Schema:
        values = numbered("value", self.categories)
        nominal = (Column(name, "nominal", values) for name in numbered("nominal", self.nominal_features))
        features = (*nominal, *map(Column, numbered("numeric", self.numeric_features)))
        return Schema(features, Column.nominal("class", *numbered("class", self.classes)))

    def tree(self) -> Tree:
        draw, width = array_random(self.concept, "tree").random, self.nominal_features + self.numeric_features
        nodes: list[tuple[int, float, int, int]] = []
        waiting: deque[tuple[int, Ranges]] = deque([(0, {})])
        while waiting:
            level, ranges = waiting.popleft()
            exhausted = not self.numeric_features and level == self.nominal_features
            pruned = level >= self.first_leaf_level and draw() < self.leaf_share
            if level == self.depth or exhausted or pruned:
                nodes.append((0, np.inf, len(nodes), int(draw() * self.classes)))
                continue
            feature = int(draw() * width)
            while feature < self.nominal_features and feature in ranges:
                feature = int(draw() * width)
            first_child = len(nodes) + len(waiting) + 1
            if first_child > MAX_NODES:
                raise WorkbenchError(
                    f"The random tree would have over {MAX_NODES:,} nodes. "
                    "Lower its depth or categories, or raise its leaf share."
                )
            low, high = ranges.get(feature, (0.0, 1.0))
            if feature < self.nominal_features:
                threshold = np.nan
                waiting += [(level + 1, ranges | {feature: (low, high)})] * self.categories
            else:
                threshold = low + draw() * (high - low)
                parts = (low, threshold), (threshold, high)
                waiting += [(level + 1, ranges | {feature: part}) for part in parts]
            nodes.append((feature, threshold, first_child, 0))
        features, thresholds, first_children, labels = np.array(nodes).T.copy()
        return Tree(features.astype(np.int64), thresholds, first_children.astype(np.int64), labels)

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        tree, random = self.tree(), new_random(seed, "RandomTree")
        while True:
            x, nodes = (
                np.empty((rows, self.nominal_features + self.numeric_features)),
                np.zeros(rows, np.int64),
            )
            _draw(random, self.nominal_features, self.categories, x)
            for _ in range(self.depth):
                _descend(tree, x, nodes)
            yield Block(x, tree.labels[nodes])


@kernel
def _draw(random: Random, nominal_features: int, categories: int, x: Floats) -> None:
    for row in range(len(x)):
        for feature in range(x.shape[1]):
            x[row, feature] = below(random, categories) if feature < nominal_features else uniform(random)


@kernel
def _descend(tree: Tree, x: Floats, nodes: Ints) -> None:
    """Take every row one level down. Arithmetic picks the child, as a branch would be guessed wrongly."""
    features, thresholds, first_children, _ = tree
    for row in range(len(x)):
        node = np.uint64(nodes[row])
        value, threshold = x[row, np.uint64(features[node])], thresholds[node]
        nodes[row] = first_children[node] + (value > threshold) + int(value) * np.isnan(threshold)
