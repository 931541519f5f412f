"""Tables from category to cell, which hold only what was seen.

The first eight categories are one step from the head. The others form a digital search tree.
"""

import numpy as np

from workbench.compiled import lean_helper, lean_inline_helper
from workbench.plugins.learners.trees.core.layout import FAN_OUT, Index, Tree
from workbench.plugins.learners.trees.core.pools import new_cell

_DIGIT = FAN_OUT - 1
_DIGIT_BITS = _DIGIT.bit_length()


@lean_inline_helper
def find_cell(tree: Tree, head: int, category: int) -> Index:
    """A category's cell, or 0."""
    if np.uint32(category) < FAN_OUT:
        return tree.cells[head].links[np.uint32(category)]
    cell, digits = tree.cells[head].others, category
    while tree.cells[cell].category != category and cell:
        cell = tree.cells[cell].links[digits & _DIGIT]
        digits >>= _DIGIT_BITS
    return cell


@lean_helper
def add_cell(tree: Tree, head: int, category: int) -> Index:
    cells, added = tree.cells, new_cell(tree)
    if category < FAN_OUT:
        cells[head].links[category] = added
    elif not cells[head].others:
        cells[head].others = added
    else:
        holder, digits = cells[head].others, category
        while cells[holder].links[digits & _DIGIT]:
            holder = cells[holder].links[digits & _DIGIT]
            digits >>= _DIGIT_BITS
        cells[holder].links[digits & _DIGIT] = added
    cells[added].category, cells[added].next = category, cells[head].next
    cells[head].next = added
    cells[head].category += 1
    tree.state[0].widest = max(tree.state[0].widest, cells[head].category)
    return added
