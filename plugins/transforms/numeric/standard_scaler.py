import numpy as np

from workbench.arrays import Flags, Floats, Ints
from workbench.batch import ARRIVES, Batch
from workbench.compiled import kernel
from workbench.plugin import ColumnName
from workbench.plugins.transforms.moments import Moments, new_moments
from workbench.plugins.transforms.scaling import SparseScale, centre, pick, standardise
from workbench.schema import Schema
from workbench.transform import Features, Transform, Transformer


class StandardScaler(Transform):
    """Gives each numeric feature a mean of 0 and a variance of 1, by the rows so far.

    Sparse features are only divided, by their root mean square, so that they stay sparse.
    """

    group = "Numbers"
    compiled = takes_sparse = True

    columns: tuple[ColumnName, ...] = ()
    """The columns to scale. If empty, all numeric ones."""

    def start(self, schema: Schema, seed: int = 1) -> Transformer:
        places = self.choose(schema, self.columns, "numeric")
        return Standardiser(schema, places, 0 if self.columns else schema.sparse_width)


class Standardiser(Transformer):
    def __init__(self, given: Schema, places: Ints, sparse_width: int) -> None:
        super().__init__(given)
        self.places = places
        self.moments = new_moments(len(places))
        self.sparse_scale = SparseScale(sparse_width, by_largest=False)

    def transform(self, batch: Batch) -> Features:
        x = batch.x.copy()
        _standardise(self.moments, self.places, batch.flags, x)
        return x, self.sparse_scale.apply(batch)


@kernel
def _standardise(moments: Moments, places: Ints, flags: Flags, x: Floats) -> None:
    values, variances = np.empty(len(places)), np.empty(len(places))
    for row in range(len(x)):
        pick(x, row, places, values)
        centre(moments, values, variances, flags[row] & ARRIVES != 0)
        standardise(values, variances)
        for column in range(len(places)):
            x[row, np.uint64(places[column])] = values[column]
