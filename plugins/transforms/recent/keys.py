"""The values by which rows are sorted into buffers."""

import numpy as np

from workbench.arrays import Floats
from workbench.batch import Batch
from workbench.plugins.transforms.hashes import hash_whole


def keys_of(batch: Batch, name: str) -> Floats:
    """A number for each row, the same for equal values of a column."""
    if name not in batch.extras:
        return batch.x[:, batch.schema.feature_index(name)]
    values = batch.extras[name]
    if values.dtype != object:
        return values
    return (hash_whole(text or "" for text in values) >> 11).astype(np.float64)


def kept_name(name: str) -> str:
    """Where in `Batch.extras` a pipeline keeps a column's keys from steps that scale or drop it."""
    return f"\0key {name}"
