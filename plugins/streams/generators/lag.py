from collections.abc import Iterator

import numpy as np
from pydantic import Field

from workbench.plugins.streams.generators.generator import Block, Generator, array_random, numbered
from workbench.schema import Column, Schema

_DEVIATION = 0.1


class Lag(Generator):
    """A number that depends on the present row and, less and less, on the rows before it.

    y = 2 x1 + 3 x2 + 5 x3 + Σ 5 decay^j x3[t − j] + noise, for j from 1 to `lags`. The features are
    normal with deviation 0.1.
    """

    title = "Lagged effects"

    lags: int = Field(10, ge=0, le=10_000)
    """How many earlier rows have an effect."""

    decay: float = Field(0.7, ge=0, le=1)
    """A row's effect is multiplied by this with each row that follows."""

    noise: float = Field(0.1, ge=0, le=1e6)
    """The standard deviation of the noise."""

    def columns(self) -> Schema:
        return Schema(tuple(map(Column, numbered("x", 3))), Column("y"))

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        random = array_random(seed, "Lag")
        effects = 5 * self.decay ** np.arange(self.lags + 1)
        earlier = random.normal(0, _DEVIATION, self.lags)
        while True:
            x = random.normal(0, _DEVIATION, (rows, 3))
            history = np.concatenate([earlier, x[:, 2]])
            earlier = history[rows:]
            y = 2 * x[:, 0] + 3 * x[:, 1] + np.convolve(history, effects, "valid")
            yield Block(x, y + random.normal(0, self.noise, rows))
