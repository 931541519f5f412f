from collections.abc import Iterator

import numpy as np
from pydantic import Field

from workbench.arrays import Floats
from workbench.compiled import kernel
from workbench.plugins.streams.generators.gaussian import normals
from workbench.plugins.streams.generators.generator import MAX_FEATURES, Block, Generator, numbered_schema
from workbench.randomness import Random, below, new_random, uniform
from workbench.schema import Schema

POINTS = 21
_PEAKS = np.array([[7, 15], [7, 11], [11, 15]])
WAVES = np.maximum(6.0 - np.abs(np.arange(1, POINTS + 1) - _PEAKS[:, :, None]), 0)
"""For each class, the two triangular waves that it blends."""


class Waveform(Generator):
    """Noisy blends of two out of three triangular waves; the class says which two.

    Breiman, Friedman, Olshen and Stone (1984), Classification and regression trees.
    """

    irrelevant_features: int = Field(0, ge=0, le=MAX_FEATURES)
    """The number of features beyond the wave's 21, which are normal noise. The book's variant has 19."""

    def columns(self) -> Schema:
        return numbered_schema(POINTS + self.irrelevant_features, 3)

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        random = new_random(seed, "Waveform")
        while True:
            x, y = normals(random, rows, POINTS + self.irrelevant_features), np.empty(rows)
            _add_waves(random, x, y)
            yield Block(x, y)


@kernel
def _add_waves(random: Random, x: Floats, y: Floats) -> None:
    for row in range(len(x)):
        y[row] = label = below(random, 3)
        blend = uniform(random)
        for point in range(POINTS):
            x[row, point] += blend * WAVES[label, 0, point] + (1 - blend) * WAVES[label, 1, point]
