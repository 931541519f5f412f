"""Finding the rows that a classifier gets wrong both before and just after it has learned them."""

import numpy as np

from workbench.arrays import Bools, Floats
from workbench.batch import LEARN, PREDICT, Batch, Rows
from workbench.compiled import lean_kernel
from workbench.learner import Model
from workbench.plugins.learners.trees.core.growth import attempt_split, learn_at_leaf
from workbench.plugins.learners.trees.core.lanes import keep_loops_rolled
from workbench.plugins.learners.trees.core.layout import Tree
from workbench.plugins.learners.trees.core.model import TreeModel
from workbench.plugins.learners.trees.core.pools import must_pause, new_leaf
from workbench.plugins.learners.trees.core.reference import by_reference
from workbench.plugins.learners.trees.core.routing import route
from workbench.plugins.learners.trees.core.statistics import label_to_learn
from workbench.plugins.learners.trees.core.voting import chosen_class, examine, write_scores


def step_and_recheck(model: Model, batch: Batch) -> tuple[Floats, Bools]:
    """The votes for each row, and whether it stays wrong. That means nothing for a row not learned."""
    if isinstance(model, RecheckingTree):
        model.stays_wrong = np.zeros(len(batch), np.bool_)
        return model.step(batch), vars(model).pop("stays_wrong")
    doubled = batch.take(np.repeat(np.arange(len(batch)), 2))
    labels, flags = doubled.y.copy(), doubled.flags | np.uint8(PREDICT)
    labels[1::2], flags[1::2] = np.nan, PREDICT
    votes = model.step(doubled.but(y=labels, flags=flags))
    is_wrong = votes.argmax(axis=1) != doubled.y
    return votes[::2].copy(), is_wrong[::2] & is_wrong[1::2]


class RecheckingTree(TreeModel):
    """A Hoeffding tree that looks again only at its mistakes, which no batch of probes can ask for."""

    stays_wrong: Bools

    def advance(self, rows: Rows, votes: Floats, start: int) -> int:
        return _advance(self.tree, rows, votes, self.stays_wrong, start)


@lean_kernel
def _advance(tree: Tree, rows: Rows, votes: Floats, stays_wrong: Bools, start: int) -> int:
    tree = by_reference(tree)
    keep_loops_rolled()
    x, state = rows.x, tree.state[0]
    if not state.root:
        state.root = new_leaf(tree, 0)
    for row in range(max(start, 0), len(x)):
        learns = rows.flags[row] & LEARN
        label = label_to_learn(rows, row)
        if must_pause(tree, learns, label, 1):
            return row
        leaf, _ = route(tree, state.root, x, row)
        bayes_class = examine(tree, leaf, x, row)
        is_wrong = chosen_class(tree, leaf, bayes_class) != label
        write_scores(tree, leaf, bayes_class, votes, row)
        if not learns:
            continue
        due = learn_at_leaf(tree, leaf, bayes_class, x, row, label, rows.weight[row])
        if due:
            attempt_split(tree, due)
        if is_wrong:
            leaf, _ = route(tree, leaf, x, row)
            stays_wrong[row] = chosen_class(tree, leaf, examine(tree, leaf, x, row)) != label
    return len(x)
