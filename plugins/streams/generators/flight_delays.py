import math
from collections.abc import Iterator
from itertools import count

import numpy as np
from pydantic import Field

from workbench.arrays import Bools, Floats, Ints
from workbench.compiled import kernel
from workbench.events import Drift
from workbench.plugins.streams.generators.generator import (
    DAY,
    FIRST_MONDAY,
    Block,
    Generator,
    array_random,
    numbered,
)
from workbench.randomness import Random, new_random, uniform
from workbench.schema import Column, Schema

_FLIGHTS_PER_DAY = 8640
_LATE_MINUTES = 15


class FlightDelays(Generator):
    """Whether a flight lands late, among airports that have hidden spells of congestion.

    A congested destination adds 8 minutes to the departure delay, which is a feature, and 25 in the air,
    which is not. One flight's departure delay is a weak sign of that. Those of the last few flights to the
    same airport are a strong one, and are known long before their labels.
    """

    airports: int = Field(10, ge=2, le=1000)
    """The number of airports."""

    spell: int = Field(1000, ge=1, le=10**9)
    """The mean length of a spell of congestion, in rows of the whole stream."""

    congestion: float = Field(0.35, ge=0, le=0.99)
    """The share of the time for which an airport is congested."""

    def columns(self) -> Schema:
        airports = numbered("airport", self.airports)
        route = (Column.nominal("Origin", *airports), Column.nominal("Dest", *airports))
        features = (*route, Column("Distance"), Column("DepDelay"), Column("TaxiOut"))
        target = Column.nominal("Arrival", "on time", "late")
        return Schema(features, target, (Column("time", "date"),), time="time")

    def drifts(self) -> tuple[Drift, ...] | None:
        return None if self.congestion else ()

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        random, weather = array_random(seed, "FlightDelays"), new_random(seed, "spells")
        places = array_random(0, "airports").random((self.airports, 2)) * (2500, 1200)
        congested, last_seen = random.random(self.airports) < self.congestion, np.zeros(self.airports)
        for first in count(0, rows):
            origin = random.integers(self.airports, size=rows)
            dest = (origin + random.integers(1, self.airports, size=rows)) % self.airports
            route, met = np.column_stack([origin, dest]), np.empty((rows, 2))
            _meet_spells(weather, self.spell, self.congestion, congested, last_seen, first, route, met)
            distance = np.rint(100 + np.hypot(*(places[origin] - places[dest]).T))
            departure = random.normal(0, 8, rows) + 8 * met[:, 1]
            taxi = 10 + random.exponential(4, rows) + 4 * met[:, 0]
            arrival = 0.5 * departure + (taxi - 15) + 25 * met[:, 1] + random.normal(0, 6, rows)
            time = FIRST_MONDAY + np.arange(first, first + rows) * (DAY / _FLIGHTS_PER_DAY)
            yield Block(np.column_stack([route, distance, departure, taxi]), arrival > _LATE_MINUTES, time)


@kernel
def _meet_spells(
    random: Random,
    spell: int,
    share: float,
    congested: Bools,
    last_seen: Floats,
    first: int,
    route: Ints,
    met: Floats,
) -> None:
    """Whether each end of each route is congested. An airport is a Markov chain, moved on only when met."""
    for row in range(len(route)):
        for end in range(2):
            airport = route[row, end]
            memory = math.exp((last_seen[airport] - first - row) / (spell * (1 - share)))
            if uniform(random) >= memory:
                congested[airport] = uniform(random) < share
            last_seen[airport] = first + row
            met[row, end] = congested[airport]
