from collections.abc import Iterator

import numpy as np
from pydantic import Field

from workbench.batch import LEARN, PREDICT, Batch
from workbench.errors import WorkbenchError
from workbench.plugins.streams.passes.rearrangement import Rearranged, Rearrangement, shuffled
from workbench.stream import Source
from workbench.tabular.spool import Spool


class Replay(Rearrangement):
    """Several passes over a stream. Only rows that have not been learned yet are scored.

    So the scores are those of the first pass, or of a share that is held out until the last has ended.
    """

    effect = "several passes"

    passes: int = Field(3, ge=1, le=10_000)
    """How many times each row is learned."""

    holdout: float = Field(0.0, ge=0, le=0.99)
    """The share of rows that are never learned, and are the only ones scored, after the last pass."""

    reshuffle: bool = False
    """Whether each pass after the first has a random order of its own."""

    def wrap(self, source: Source, seed: int) -> Source:
        return _Replayed(source, self, self.random(seed))


class _Replayed(Rearranged):
    def __init__(self, inner: Source, recipe: Replay, random: np.random.Generator) -> None:
        self._recipe, self._random = recipe, random
        super().__init__(inner, recipe.limit(inner))
        self._estimate_length()

    def rearrange(self) -> Iterator[Batch]:
        recipe = self._recipe
        with Spool() as learned, Spool() as held_out:
            self.progress["Pass"] = f"1 of {recipe.passes}" + ", scored" * (not recipe.holdout)
            for batch in self.inner_batches():
                if recipe.holdout:
                    batch = self._hold_out(batch, held_out)
                else:
                    self.drifts = self.inner.drifts and tuple(
                        drift for drift in self.inner.drifts if drift.at < (self._limit or np.inf)
                    )
                if recipe.passes > 1:
                    learned.add(_without(PREDICT, batch))
                self._estimate_length()
                yield batch
            for number in range(2, recipe.passes + 1):
                self.progress["Pass"] = f"{number} of {recipe.passes}, learned again but not scored"
                batches = learned.batches(self.schema)
                yield from shuffled(batches, self._random) if recipe.reshuffle else batches
            scored = f"{held_out.rows:,} held-out rows" if recipe.holdout else "the first pass only"
            self.progress = {"Passes": recipe.passes, "Scored": scored}
            yield from held_out.batches(self.schema)

    def _hold_out(self, batch: Batch, held_out: Spool) -> Batch:
        if not (batch.flags & PREDICT).all():
            raise WorkbenchError("Rows that come again cannot be held out. Use one Replay, with more passes.")
        is_held = self._random.random(len(batch)) < self._recipe.holdout
        held_out.add(_without(LEARN, batch.take(np.flatnonzero(is_held))))
        return _without(PREDICT, batch.take(np.flatnonzero(~is_held)))

    def _estimate_length(self) -> None:
        rows, share = self.inner_length(), self._recipe.holdout
        self.length = rows and round(rows * (share + (1 - share) * self._recipe.passes))


def _without(flag: int, batch: Batch) -> Batch:
    return batch.but(flags=batch.flags & ~np.uint8(flag))
