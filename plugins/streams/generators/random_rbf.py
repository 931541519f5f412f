import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from workbench.arrays import Floats, Ints
from workbench.compiled import kernel
from workbench.events import Drift
from workbench.plugins.streams.generators.gaussian import normals
from workbench.plugins.streams.generators.generator import (
    MAX_CONCEPT,
    MAX_FEATURES,
    Block,
    Generator,
    array_random,
    numbered_schema,
)
from workbench.randomness import Random, new_random, uniform
from workbench.schema import MAX_CLASSES, Schema

MAX_CENTROIDS = 100_000
_MAX_COORDINATES = 10**7
_SHORTCUTS_EACH = 32


class Centroids(NamedTuple):
    centres: Floats
    velocities: Floats
    deviations: Floats
    labels: Floats
    limits: Floats
    """The running total of the centroids' shares of the rows."""
    shortcuts: Ints
    """For evenly spaced totals, the first centroid whose limit is higher. It saves a search."""


class RandomRBF(Generator):
    """Clouds of points around random centres, each of one class, which can move.

    Bifet, Holmes, Pfahringer, Kirkby and Gavaldà (2009), New ensemble methods for evolving data streams.
    """

    concept: int = Field(1, ge=0, le=MAX_CONCEPT)
    """Chooses the centroids. The same number gives the same ones under any seed."""

    speed: float = Field(0.0, ge=0, le=1)
    """How far a centre moves after each row. It bounces off the walls of the unit cube."""

    features: int = Field(10, ge=1, le=MAX_FEATURES)
    """The number of features."""

    classes: int = Field(2, ge=2, le=MAX_CLASSES)
    """The number of classes."""

    centroids: int = Field(50, ge=1, le=MAX_CENTROIDS)
    """The number of clouds."""

    drifting_centroids: int | None = Field(None, ge=0, le=MAX_CENTROIDS)
    """How many of them move. If empty, all."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.centroids * self.features > _MAX_COORDINATES:
            raise ValueError(f"Centroids times features may be at most {_MAX_COORDINATES:,}. Use fewer.")
        return self

    def columns(self) -> Schema:
        return numbered_schema(self.features, self.classes)

    def drifts(self) -> tuple[Drift, ...] | None:
        return None if self.speed and self.drifting_centroids != 0 else ()

    def clouds(self) -> Centroids:
        """The concept at the first row."""
        random, shape = array_random(self.concept, "centroids"), (self.centroids, self.features)
        centres, deviations = random.random(shape), random.random(self.centroids)
        labels = random.integers(self.classes, size=self.centroids).astype(float)
        limits = np.cumsum(random.random(self.centroids))
        limits /= limits[-1]
        shortcuts = np.linspace(0, 1, _SHORTCUTS_EACH * self.centroids, endpoint=False)
        velocities = random.standard_normal(shape)
        velocities *= self.speed / np.linalg.norm(velocities, axis=1, keepdims=True)
        if self.drifting_centroids is not None:
            velocities[self.drifting_centroids :] = 0
        return Centroids(centres, velocities, deviations, labels, limits, limits.searchsorted(shortcuts))

    def blocks(self, rows: int, seed: int) -> Iterator[Block]:
        clouds, random = self.clouds(), new_random(seed, "RandomRBF")
        for first in count(0, rows):
            x, y = normals(random, rows, self.features), normals(random, rows)
            _place(random, clouds, first, self.speed > 0, x, y)
            yield Block(x, y)


@kernel
def _place(random: Random, clouds: Centroids, first: int, moving: bool, x: Floats, y: Floats) -> None:
    """Turn normal numbers into rows: x gives each row's direction from its centre, and y its distance."""
    centres, velocities, deviations, labels, limits, shortcuts = clouds
    for row in range(len(x)):
        draw = uniform(random)
        cloud = shortcuts[int(draw * len(shortcuts))]
        while limits[cloud] <= draw:
            cloud += 1
        squared_length = 1e-300
        for feature in range(x.shape[1]):
            squared_length += x[row, feature] ** 2
        stretch = y[row] * deviations[cloud] / math.sqrt(squared_length)
        for feature in range(x.shape[1]):
            centre = centres[cloud, feature]
            if moving:
                travelled = centre + (first + row) * velocities[cloud, feature]
                centre = abs(travelled - 2 * np.rint(travelled / 2))
            x[row, feature] = centre + stretch * x[row, feature]
        y[row] = labels[cloud]
