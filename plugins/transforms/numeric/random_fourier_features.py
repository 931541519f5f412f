import math

import numpy as np
from pydantic import Field

from workbench.arrays import Floats
from workbench.batch import Batch
from workbench.compiled import kernel
from workbench.learner import MAX_DENSE_WIDTH
from workbench.plugin import ColumnName
from workbench.plugins.transforms.scaling import Points
from workbench.randomness import derive_seed
from workbench.schema import Column, Schema
from workbench.transform import Features, Transform, Transformer, others, with_features


class RandomFourierFeatures(Transform):
    """Replaces numeric features by random waves, with which a linear learner can fit curves.

    Rahimi and Recht (2007). The dot product of two rows approximates exp(-gamma × squared distance).
    """

    title = "Random Fourier features"
    group = "Numbers"
    compiled = True

    components: int = Field(100, ge=1, le=MAX_DENSE_WIDTH)
    """How many features to make."""

    gamma: float | None = Field(None, gt=0, le=1e12)
    """Higher values fit finer detail. If empty, 1 divided by the number of inputs."""

    scale: bool = True
    """Standardise the inputs first. If not, they are taken as they are, and missing ones as 0."""

    columns: tuple[ColumnName, ...] = ()
    """The columns to replace. If empty, all numeric ones."""

    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        return Waves(self, schema, seed)


class Waves(Transformer):
    def __init__(self, recipe: RandomFourierFeatures, given: Schema, seed: int) -> None:
        super().__init__(given)
        self.places = recipe.choose_numbers(given, recipe.columns)
        self.kept = others(given, self.places)
        self.points = Points(given, self.places) if recipe.scale else None
        random = np.random.default_rng(derive_seed(seed, "waves"))
        spread = math.sqrt(2 * (recipe.gamma or 1 / len(self.places)))
        self.frequencies = random.normal(0, spread, (len(self.places), recipe.components))
        self.phases = random.uniform(0, 2 * math.pi, recipe.components)

    def describe(self, given: Schema) -> Schema:
        waves = (Column(f"wave {number + 1}") for number in range(len(self.phases)))
        return with_features(given, waves, self.kept)

    def transform(self, batch: Batch) -> Features:
        points = self.points.of(batch) if self.points else np.nan_to_num(batch.x.take(self.places, axis=1))
        waves = _waves(self.frequencies, self.phases, points)
        return np.hstack([batch.x.take(self.kept, axis=1), waves]) if len(self.kept) else waves, None


@kernel
def _waves(frequencies: Floats, phases: Floats, points: Floats) -> Floats:
    # A matrix product would round differently for different numbers of rows.
    waves, height = np.zeros((len(points), len(phases))), math.sqrt(2.0 / len(phases))
    for row in range(len(points)):
        for axis in range(len(frequencies)):
            coordinate = points[row, axis]
            for wave in range(len(phases)):
                waves[row, wave] += coordinate * frequencies[axis, wave]
        for wave in range(len(phases)):
            waves[row, wave] = height * math.cos(waves[row, wave] + phases[wave])
    return waves
