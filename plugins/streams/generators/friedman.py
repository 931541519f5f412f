from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from workbench.arrays import Floats
from workbench.plugin import MAX_INSTANCES
from workbench.plugins.streams.generators.generator import Block, Generator, array_random, numbered
from workbench.plugins.streams.modifiers.drifting import Drifting
from workbench.schema import Column, Schema
from workbench.stream import Source

# Which features stand in for x1 to x5, by function.
_ROLES = {2: [3, 4, 1, 0, 2], 3: [1, 4, 3, 2, 0]}
_LATER_FUNCTIONS = {"recurring": (2,), "gradual": (2, 3), "local": (4, 5, 6)}


class Friedman(Generator):
    """A number to predict from five of ten uniform features, with a choice of three kinds of drift.

    y = 10 sin(π x1 x2) + 20 (x3 − 0.5)² + 10 x4 + 5 x5 + noise. Friedman (1991), Multivariate adaptive
    regression splines; the drifts are from Ikonomovska, Gama and Džeroski (2011), Learning model trees
    from evolving data streams.
    """

    drift: Literal["none", "recurring", "gradual", "local"] = "none"
    """recurring: to function 2 and back. gradual: slowly to 2 and then 3. local: to 4, 5 and 6."""

    every: int = Field(25_000, ge=1, le=MAX_INSTANCES // 3)
    """The rows from one drift to the next. A gradual one takes two fifths of them."""

    noise: float = Field(1.0, ge=0, le=1e6)
    """The standard deviation of the noise."""

    function: int = Field(1, ge=1, le=6)
    """The first concept. In 2 and 3 the features change roles; in 4 to 6 two growing corners differ."""

    def columns(self) -> Schema:
        return Schema(tuple(map(Column, numbered("x", 10))), Column("y"))

    def start(self, seed: int = 1) -> Source:
        if self.drift == "none":
            return super().start(seed)
        back = [self.function] if self.drift == "recurring" else []
        functions = [self.function, *_LATER_FUNCTIONS[self.drift], *back]
        return Drifting(
            concepts=tuple(self.but(drift="none", function=function) for function in functions),
            at=tuple(self.every * number for number in range(1, len(functions))),
            width=self.every * 2 // 5 if self.drift == "gradual" else 0,
        ).start(seed)

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        random = array_random(seed, "Friedman")
        while True:
            x = random.random((rows, 10))
            x1, x2, x3, x4, x5 = x.T[_ROLES.get(self.function, slice(5))]
            y = 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5
            if self.function >= 4:
                _change_corners(x, y, conditions=8 - self.function)
            yield Block(x, y + self.noise * random.standard_normal(rows))


def _change_corners(x: Floats, y: Floats, conditions: int) -> None:
    """Two corners of the space get formulas of their own. They grow by losing their last condition."""
    low, high = x.T < 0.3, x.T > 0.7
    first = np.all([low[1], low[2], high[3], low[4]][:conditions], axis=0)
    x1, x2, x3, x4, x5 = x[first, :5].T
    y[first] = 10 * x1 * x2 + 20 * (x3 - 0.5) + 10 * x4 + 5 * x5
    second = np.all([high[1], high[2], low[3], high[4]][:conditions], axis=0)
    x1, x2, x3, x4, x5 = x[second, :5].T
    y[second] = 10 * np.cos(x1 * x2) + 20 * (x3 - 0.5) + np.exp(x4) + 5 * x5**2
