"""What all generators share."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from workbench.batch import Batch
from workbench.events import Drift
from workbench.randomness import derive_seed
from workbench.schema import Column, Schema
from workbench.stream import Source, Stream

MAX_FEATURES = 10_000
MAX_CONCEPT = 10**9
_BLOCK_ROWS = 8192
_BLOCK_CELLS = 2**16


class Generator(Stream):
    """An endless stream. Its fields fix the concept, and the run's seed decides which rows are drawn."""

    group = "Generators"
    compiled = True

    @abstractmethod
    def columns(self) -> Schema:
        """The schema of every row."""

    @abstractmethod
    def blocks(self, schema: Schema, rows: int, seed: int) -> Iterator[Batch]:
        """Blocks of so many rows, without end."""

    def drifts(self) -> tuple[Drift, ...] | None:
        """The true drifts, or None if the concept moves all the time."""
        return ()

    def start(self, seed: int = 1) -> Source:
        schema = self.columns()
        rows = min(_BLOCK_ROWS, max(16, _BLOCK_CELLS // len(schema.features)))
        return Source(schema, self.blocks(schema, rows, seed), endless=True, drifts=self.drifts())


def array_random(seed: int, *purpose: str | int) -> np.random.Generator:
    """NumPy's fastest source of random arrays."""
    return np.random.Generator(np.random.SFC64(derive_seed(seed, *purpose)))


def numbered(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{number}" for number in range(1, count + 1))


def numbered_schema(features: int, classes: int) -> Schema:
    """Generators that use these names can follow one another in a drifting stream."""
    columns = tuple(map(Column, numbered("att", features)))
    return Schema(columns, Column.nominal("class", *numbered("class", classes)))
