"""Tables from category to cell. The first eight categories are one step from the head."""

from workbench.compiled import lean_helper, lean_inline_helper
from workbench.plugins.learners.trees.core.layout import FAN_OUT, Tree
from workbench.plugins.learners.trees.core.pools import new_cell

_DIGIT = FAN_OUT - 1
_DIGIT_BITS = _DIGIT.bit_length()


@lean_inline_helper
def find_cell(tree: Tree, head: int, category: int) -> int:
    """A category's cell, or 0."""
    cell, digits = tree.cells[head].links[category & _DIGIT], category
    while tree.cells[cell].category != category and cell:
        digits >>= _DIGIT_BITS
        cell = tree.cells[cell].links[digits & _DIGIT]
    return cell


@lean_helper
def add_cell(tree: Tree, head: int, category: int) -> int:
    cells, added = tree.cells, new_cell(tree)
    holder, digits = head, category
    while cells[holder].links[digits & _DIGIT]:
        holder = cells[holder].links[digits & _DIGIT]
        digits >>= _DIGIT_BITS
    cells[holder].links[digits & _DIGIT] = added
    cells[added].category, cells[added].next = category, cells[head].next
    cells[head].next = added
    cells[head].category += 1
    tree.state[0].widest = max(tree.state[0].widest, cells[head].category)
    return added
