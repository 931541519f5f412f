from collections.abc import Iterator
from itertools import count

import numpy as np
from pydantic import Field

from workbench.arrays import Floats
from workbench.events import Drift
from workbench.plugins.streams.generators.generator import DAY, FIRST_MONDAY, Block, Generator, array_random
from workbench.schema import Column, Schema

_PROMISED_MINUTES = 30
_WEATHER_MINUTES = np.array([0, 4, 10])


class DeliveryDelays(Generator):
    """Whether a delivery is late, by a rule that follows the hour and weekday, so that accuracy oscillates.

    A delivery takes 0.6 minutes a kilometre, 2 a stop, 4 more in rain and 10 in snow, plus traffic and
    normal noise. It is late after 30 minutes.
    """

    time_dependent: bool = True
    """Whether traffic follows the hour and weekday. If not, it always takes 8 minutes."""

    time_features: bool = True
    """Whether the hour and weekday are features. The time column is there in any case."""

    rows_per_day: int = Field(4800, ge=1, le=10**8)
    """Deliveries in a day. Oscillation shows when this is well above the evaluator's window."""

    noise: float = Field(4.0, ge=0, le=1000)
    """The standard deviation of the noise, in minutes."""

    def columns(self) -> Schema:
        features = [Column("distance"), Column("stops"), Column.nominal("weather", "dry", "rain", "snow")]
        if self.time_features:
            features += [Column("hour"), Column("weekday")]
        target = Column.nominal("delivery", "on time", "late")
        return Schema(tuple(features), target, (Column("time", "date"),), time="time")

    def drifts(self) -> tuple[Drift, ...] | None:
        return None if self.time_dependent else ()

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        random, traffic = array_random(seed, "DeliveryDelays"), self._traffic()
        for first in count(0, rows):
            seconds = np.arange(first, first + rows) * DAY // self.rows_per_day
            hour, weekday = seconds // 3600 % 24, seconds // DAY % 7
            distance, stops = random.uniform(1, 30, rows), random.integers(6, size=rows)
            weather = random.choice(3, rows, p=[0.7, 0.25, 0.05])
            minutes = 0.6 * distance + 2 * stops + _WEATHER_MINUTES[weather] + traffic[weekday, hour]
            late = minutes + random.normal(0, self.noise, rows) > _PROMISED_MINUTES
            x = np.column_stack([distance, stops, weather, *([hour, weekday] if self.time_features else [])])
            yield Block(x, late, FIRST_MONDAY + seconds.astype(float))

    def _traffic(self) -> Floats:
        """Minutes lost, by weekday from Monday and by hour."""
        minutes = np.full((7, 24), 8.0)
        if self.time_dependent:
            minutes[:5, 7:10] = minutes[:5, 16:19] = 18
            minutes[5:] = 4
            minutes[:, :6] = minutes[:, 22:] = 0
        return minutes
