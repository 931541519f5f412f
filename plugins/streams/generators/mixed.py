from collections.abc import Iterator

from pydantic import Field

from workbench.plugins.streams.generators.generator import Block, Generator, array_random
from workbench.plugins.streams.generators.sine import SIGN, WAVE, below_curve
from workbench.schema import Column, Schema


class Mixed(Generator):
    """Two Boolean and two numeric features; positive when at least two of three conditions hold.

    The conditions are v, w and y < 0.5 + 0.3 sin(3πx). Gama, Medas, Castillo and Rodrigues (2004),
    Learning with drift detection.
    """

    function: int = Field(1, ge=1, le=2)
    """1 is the rule as stated, and 2 its reverse."""

    def columns(self) -> Schema:
        switches = (Column.nominal("v", "0", "1"), Column.nominal("w", "0", "1"))
        return Schema((*switches, Column("x"), Column("y")), SIGN)

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        random = array_random(seed, "Mixed")
        while True:
            x = random.random((rows, 4))
            x[:, 0] = v = x[:, 0] < 0.5
            x[:, 1] = w = x[:, 1] < 0.5
            holds = (v & w) | ((v | w) & below_curve(x, 2, WAVE))
            yield Block(x, ~holds if self.function == 1 else holds)
