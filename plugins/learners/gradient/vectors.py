"""Products of a table's row with a vector."""

from workbench.arrays import Floats
from workbench.compiled import lean_inline_helper, summing


@summing
def dot(table: Floats, row: int, vector: Floats, count: int) -> float:
    total = 0.0
    for column in range(count):
        total += table[row, column] * vector[column]
    return total


@lean_inline_helper
def add_row(table: Floats, row: int, factor: float, vector: Floats, count: int) -> None:
    """Add a multiple of the row to the vector."""
    for column in range(count):
        vector[column] += factor * table[row, column]


@lean_inline_helper
def add_to_row(table: Floats, row: int, factor: float, vector: Floats, count: int) -> None:
    for column in range(count):
        table[row, column] += factor * vector[column]
