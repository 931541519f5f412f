"""Each transform that River also has, against River's, on rows in memory and with no learner."""

import math
from functools import partial

from river import compose, feature_extraction, feature_selection, preprocessing, stats

from tests.benchmarks.registry_cases import shaped
from workbench.errors import WorkbenchError
from workbench.plugins import learners, transforms

_CELLS = 500_000
_RIVER_ROWS = 500


def _pairs(schema):
    """Our recipe, a function that makes River's, and the type of the columns that River's is given."""
    columns = schema.features
    half = [column.name for column in columns[::2]]

    def imputer():
        return preprocessing.StatImputer(
            *((each.name, stats.Mode() if each.type == "nominal" else stats.Mean()) for each in columns)
        )

    yield transforms.StandardScaler(), preprocessing.StandardScaler, "numeric"
    yield transforms.MinMaxScaler(), preprocessing.MinMaxScaler, "numeric"
    yield transforms.VarianceThreshold(), feature_selection.VarianceThreshold, "numeric"
    products = partial(feature_extraction.PolynomialExtender, interaction_only=True)
    yield transforms.Interactions(), products, "numeric"
    # River makes so many features for each input, and we so many in all.
    numbers = max(1, int((~schema.is_nominal).sum()) + schema.sparse_width)
    waves = partial(feature_extraction.RBFSampler, n_components=max(1, 100 // numbers), seed=1)
    yield transforms.RandomFourierFeatures(), waves, "numeric"
    yield transforms.OneHotEncoder(), partial(preprocessing.OneHotEncoder, drop_zeros=True), "nominal"
    yield transforms.FeatureHasher(), partial(preprocessing.FeatureHasher, seed=1), "nominal"
    if columns:
        yield transforms.Imputer(), imputer, "any"
        yield transforms.SelectColumns(columns=half), partial(compose.Select, *half), "any"
        yield transforms.DropColumns(columns=half), partial(compose.Discard, *half), "any"


def _dicts(batch, type):
    """River's scalers take a missing value as an absent key, and its imputer as None."""
    rows = []
    for row, cells in enumerate(batch.x[:_RIVER_ROWS].tolist()):
        pairs = [
            (c, cell) for c, cell in zip(batch.schema.features, cells, strict=True) if type in (c.type, "any")
        ]
        rows.append(
            {
                column.name: None
                if math.isnan(cell)
                else column.categories[int(cell)]
                if column.categories
                else cell
                for column, cell in pairs
                if type == "any" or not math.isnan(cell)
            }
        )
        if batch.sparse and type == "numeric":
            entries = slice(*batch.sparse.starts[row : row + 2])
            names = (f"x{index}" for index in batch.sparse.columns[entries])
            rows[-1].update(zip(names, batch.sparse.values[entries].tolist(), strict=True))
    return rows


def races(shape, wanted, best_seconds):
    """The name of each wanted transform that suits the shape, and our and River's seconds a row."""
    with shaped(shape).start() as source:
        schema = source.schema
        batches = list(source.batches(_CELLS // (len(schema.features) or 100)))
    dicts = {type: _dicts(batches[0], type) for type in ("numeric", "nominal", "any")}

    def ours(step):
        model = learners.Pipeline(steps=[step], learner=learners.NoChange()).build(schema)
        for batch in batches:
            for start in range(0, len(batch), model.stride):
                model.transform(batch.slice(start, start + model.stride))

    def theirs(make, rows):
        step = make()
        learns = hasattr(step, "learn_one")
        for row in rows:
            if learns:
                step.learn_one(row)
            step.transform_one(row)

    for step, make, type in _pairs(schema):
        if wanted(step.label()) and any(rows := dicts[type]):
            try:
                ours(step)  # It may have to be compiled.
                own = best_seconds(partial(ours, step)) / sum(map(len, batches))
            except WorkbenchError:
                continue  # It would make too many features.
            yield step.label(), own, best_seconds(partial(theirs, make, rows)) / len(rows)
