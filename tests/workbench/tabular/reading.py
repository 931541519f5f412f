"""A stream's rows in plain Python terms, for comparing with what a test wrote."""

import math

import pytest

from workbench.batch import Batch
from workbench.errors import WorkbenchError
from workbench.plugins.streams import File


def whole(stream, seed=1):
    """All of a stream, or of an open one, as one batch."""
    with stream.start(seed) if hasattr(stream, "start") else stream as source:
        return Batch.join(list(source.batches()))


def table_of(stream):
    """Each column by name: numbers, labels, texts or seconds, with None for a missing cell."""
    batch = stream if isinstance(stream, Batch) else whole(stream)
    schema = batch.schema
    columns = [*zip(schema.features, batch.x.T, strict=True), (schema.target, batch.y)]
    columns += [(column, batch.extras[column.name]) for column in schema.extras]
    return {column.name: [_plain(column, cell) for cell in cells.tolist()] for column, cells in columns}


def _plain(column, cell):
    if column.type == "text":
        return cell
    return None if math.isnan(cell) else column.categories[int(cell)] if column.type == "nominal" else cell


def sparse_rows(batch):
    starts, columns, values = (array.tolist() for array in batch.sparse)
    spans = map(slice, starts[:-1], starts[1:])
    return [dict(zip(columns[span], values[span], strict=True)) for span in spans]


def saved(folder, content, name="data.csv", **settings):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return File(path=folder / name, **settings)


def refusal(stream):
    with pytest.raises(WorkbenchError) as caught:
        whole(stream)
    return str(caught.value)
