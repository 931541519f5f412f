from collections.abc import Iterator

import numpy as np
from pydantic import Field

from workbench.batch import Batch
from workbench.schema import Column, Schema
from workbench.stream import Source, Stream

THRESHOLDS = (8.0, 9.0, 7.0, 9.5)


class SEA(Stream):
    """Three features from 0 to 10; the class says whether the first two sum to more than a threshold."""

    group = "Generators"
    compiled = True

    function: int = Field(1, ge=1, le=4)
    """Chooses the threshold: 8, 9, 7 or 9.5."""

    noise: float = Field(0.1, ge=0, le=1)
    """The share of labels that are flipped."""

    def start(self, seed: int = 1) -> Source:
        features = tuple(Column(f"attrib{number}") for number in (1, 2, 3))
        schema = Schema(features, Column.nominal("class", "groupA", "groupB"))

        def blocks() -> Iterator[Batch]:
            random = np.random.default_rng(seed)
            while True:
                x = random.random((8192, 3)) * 10
                above = x[:, 0] + x[:, 1] > THRESHOLDS[self.function - 1]
                yield Batch.of(schema, x, above ^ (random.random(len(x)) < self.noise))

        return Source(schema, blocks(), endless=True, drifts=())
