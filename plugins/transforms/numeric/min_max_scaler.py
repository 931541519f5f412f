import numpy as np

from workbench.arrays import Flags, Floats, Ints
from workbench.batch import ARRIVES, Batch
from workbench.compiled import kernel
from workbench.plugin import ColumnName
from workbench.plugins.transforms.moments import is_usable
from workbench.plugins.transforms.scaling import SparseScale
from workbench.schema import Schema
from workbench.transform import Features, Transform, Transformer


class MinMaxScaler(Transform):
    """Maps each numeric feature to the range 0 to 1, by its lowest and highest value so far.

    Sparse features are only divided, by their largest magnitude, so that they stay sparse.
    """

    title = "Min-max scaler"
    group = "Numbers"
    compiled = takes_sparse = True

    columns: tuple[ColumnName, ...] = ()
    """The columns to scale. If empty, all numeric ones."""

    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        places = self.choose(schema, self.columns, "numeric")
        return Ranges(schema, places, 0 if self.columns else schema.sparse_width)


class Ranges(Transformer):
    def __init__(self, given: Schema, places: Ints, sparse_width: int) -> None:
        super().__init__(given)
        self.places = places
        self.lowest, self.highest = np.full(len(places), np.inf), np.full(len(places), -np.inf)
        self.sparse_scale = SparseScale(sparse_width, by_largest=True)

    def transform(self, batch: Batch) -> Features:
        x = batch.x.copy()
        _rescale(self.lowest, self.highest, self.places, batch.flags, x)
        return x, self.sparse_scale.apply(batch)


@kernel
def _rescale(lowest: Floats, highest: Floats, places: Ints, flags: Flags, x: Floats) -> None:
    for row in range(len(x)):
        for column in range(len(places)):
            value = x[row, places[column]]
            if not is_usable(value):
                continue
            low, high = min(lowest[column], value), max(highest[column], value)
            x[row, places[column]] = (value - low) / (high - low) if high > low else 0.0
            if flags[row] & ARRIVES:
                lowest[column], highest[column] = low, high
