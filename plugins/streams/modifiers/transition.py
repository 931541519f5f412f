"""The one meaning of a drift's position and width."""

from typing import Annotated

import numpy as np
from pydantic import Field

from workbench.arrays import Bools, Ints
from workbench.events import Drift
from workbench.plugin import MAX_INSTANCES

MAX_DRIFTS = 1000

Positions = Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_INSTANCES)], ...], Field(max_length=MAX_DRIFTS)]
Width = Annotated[int, Field(ge=0, le=MAX_INSTANCES)]


def span(drift: Drift) -> tuple[int, int]:
    """The first row that may follow the new concept, and the first from which all do."""
    start = drift.at - drift.width // 2
    return start, start + drift.width


def spanning(start: int, stop: int) -> Drift:
    return Drift(start + (stop - start) // 2, stop - start)


def has_changed(drift: Drift, positions: Ints, random: np.random.Generator) -> Bools:
    """Which rows follow the new concept. The chance rises in a straight line across the span.

    Only rows in the span use up a random number, so it does not matter how rows are grouped.
    """
    start, stop = span(drift)
    changed = positions >= stop
    mixed = np.flatnonzero((positions >= start) & ~changed)
    changed[mixed] = random.random(len(mixed)) * drift.width < positions[mixed] - start + 0.5
    return changed


def check_positions(at: tuple[int, ...], width: int) -> None:
    """Refuse drifts that are out of order, overlap or begin before the stream does."""
    for index, position in enumerate(at):
        if index and position <= at[index - 1]:
            raise ValueError(f'The positions in "at" must rise, but {position:,} follows {at[index - 1]:,}.')
        room = position - at[index - 1] if index else 2 * position + 1
        if width > room:
            clash = "overlap the one before" if index else "begin before the first row"
            raise ValueError(
                f"With a width of {width:,}, the drift at {position:,} would {clash}. "
                f"Move it, or use a width of at most {room:,}."
            )
