from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from workbench.arrays import Floats, Ints
from workbench.compiled import kernel
from workbench.plugins.streams.generators.generator import MAX_FEATURES, Block, Generator, numbered
from workbench.randomness import Random, below, new_random, uniform
from workbench.schema import Column, Schema

# Top, upper left, upper right, middle, lower left, lower right, bottom.
_DIGITS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"
LIT = np.array([[segment == "1" for segment in digit] for digit in _DIGITS.split()])
SEGMENTS = 7
_BITS_A_DRAW = 48


class LED(Generator):
    """The digit on a faulty seven-segment display, among irrelevant lights.

    Breiman, Friedman, Olshen and Stone (1984), Classification and regression trees. For drift, follow
    it with one that has some segments swapped.
    """

    swapped: int = Field(0, ge=0, le=SEGMENTS)
    """How many segments have changed places with irrelevant features. Each number is another concept."""

    noise: float = Field(0.1, ge=0, le=1)
    """The chance that a segment shows the opposite of what it should."""

    irrelevant_features: int = Field(17, ge=0, le=MAX_FEATURES)
    """The number of further lights, which are on or off at random."""

    @model_validator(mode="after")
    def _check_swaps(self) -> Self:
        if self.swapped > self.irrelevant_features:
            raise ValueError(f"To swap {self.swapped} segments, have at least as many irrelevant features.")
        return self

    def columns(self) -> Schema:
        names = numbered("att", SEGMENTS + self.irrelevant_features)
        features = tuple(Column.nominal(name, "0", "1") for name in names)
        return Schema(features, Column.nominal("class", *"0123456789"))

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        random = new_random(seed, "LED")
        places = np.arange(SEGMENTS, dtype=np.int64)
        places[: self.swapped] += SEGMENTS
        while True:
            x, y = np.empty((rows, SEGMENTS + self.irrelevant_features)), np.empty(rows)
            _toss_coins(random, x.reshape(-1))
            _show_digits(random, places, self.noise, x, y)
            yield Block(x, y)


@kernel
def _toss_coins(random: Random, cells: Floats) -> None:
    for start in range(0, len(cells), _BITS_A_DRAW):
        bits, part = below(random, 1 << _BITS_A_DRAW), cells[start : start + _BITS_A_DRAW]
        for bit in range(len(part)):
            part[bit] = 1.0 if (bits >> bit) & 1 else 0.0


@kernel
def _show_digits(random: Random, places: Ints, noise: float, x: Floats, y: Floats) -> None:
    for row in range(len(x)):
        y[row] = digit = below(random, 10)
        for segment in range(SEGMENTS):
            x[row, places[segment]] = LIT[digit, segment] != (uniform(random) < noise)
