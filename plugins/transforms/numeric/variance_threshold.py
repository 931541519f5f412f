import numpy as np
from pydantic import Field

from workbench.arrays import Flags, Floats, Ints
from workbench.batch import ARRIVES, Batch
from workbench.compiled import kernel
from workbench.plugin import ColumnName
from workbench.plugins.transforms.moments import Moments, new_moments, variance
from workbench.plugins.transforms.scaling import count_on_trial, new_trial
from workbench.schema import Schema
from workbench.transform import Features, Transform, Transformer


class VarianceThreshold(Transform):
    """Hides the numeric features that have hardly varied so far.

    A stream's columns never change, so a hidden feature is missing, until its variance has risen.
    """

    group = "Columns"
    compiled = True

    threshold: float = Field(0.0, ge=0)
    """A feature is hidden while its variance is no more than this."""

    columns: tuple[ColumnName, ...] = ()
    """The columns that may be hidden. If empty, all numeric ones."""

    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        return VarianceFilter(schema, self.choose(schema, self.columns, "numeric"), self.threshold)


class VarianceFilter(Transformer):
    def __init__(self, given: Schema, places: Ints, threshold: float) -> None:
        super().__init__(given)
        self.places, self.threshold = places, threshold
        self.moments = new_moments(len(places))

    def transform(self, batch: Batch) -> Features:
        x = batch.x.copy()
        _hide_steady(self.moments, self.places, self.threshold, batch.flags, x)
        return x, None


@kernel
def _hide_steady(moments: Moments, places: Ints, threshold: float, flags: Flags, x: Floats) -> None:
    trial = new_trial(len(places))
    for row in range(len(x)):
        for column in range(len(places)):
            count_on_trial(moments, trial, column, x[row, places[column]], flags[row] & ARRIVES != 0)
            if variance(trial, column) <= threshold:
                x[row, places[column]] = np.nan
