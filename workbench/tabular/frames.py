"""DataFrames as tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from workbench.batch import Batch, Sparse
from workbench.schema import Schema
from workbench.tabular.cells import Cells, Words, cells_of, cells_of_objects, label_of, strings
from workbench.tabular.encoder import Encoder
from workbench.tabular.limits import MAX_DENSE_COLUMNS
from workbench.tabular.raw import Chunk, Chunks, RawTable, distinct_names, row_places

_CHUNK_CELLS = 2**20
_CHUNK_ROWS = 65_536


def read_frame(frame: pd.DataFrame, name: str = "The table") -> RawTable:
    return RawTable(name, _chunks(frame, name), rows=len(frame), cheap=True)


def read_matrix(matrix: Any, names: Sequence[str], target: pd.Series, name: str) -> RawTable:
    """A SciPy sparse matrix of features. It stays sparse only if it is wide."""
    rows, wide = matrix.tocsr(), matrix.shape[1] > MAX_DENSE_COLUMNS
    rows.sort_indices()
    entries, labels = Sparse.of(rows.indptr, rows.indices, rows.data), _whole_column(target)

    def chunks() -> Chunks:
        step = _CHUNK_ROWS if wide else _CHUNK_CELLS // MAX_DENSE_COLUMNS
        for start in range(0, max(len(target), 1), step):
            stop = min(start + step, len(target))
            columns = {} if wide else dict(zip(names, rows[start:stop].toarray().T, strict=True))
            columns[str(target.name)] = labels[start:stop]
            sparse = entries._replace(starts=entries.starts[start : stop + 1]) if wide else None
            yield Chunk(columns, stop - start, row_places(name, start), sparse=sparse)

    return RawTable(name, chunks(), sparse_width=matrix.shape[1] * wide, rows=len(target))


def encode_frame(frame: pd.DataFrame, schema: Schema) -> Batch:
    """All of a frame's rows under `schema`, its columns found by name. The target may be absent."""
    chunks = list(_chunks(frame, "The table"))
    encoder = Encoder.matching(schema, chunks[:1])
    batch = Batch.join([encoder.encode(chunk) for chunk in chunks])
    position = np.arange(len(batch), dtype=np.int64)
    return batch.but(position=position, now=position)


def _chunks(frame: pd.DataFrame, name: str) -> Chunks:
    names = distinct_names(frame.columns.tolist())
    columns = [_whole_column(series) for _, series in frame.items()]
    step = min(max(_CHUNK_CELLS // max(len(names), 1), 2_048), _CHUNK_ROWS)
    for start in range(0, max(len(frame), 1), step):
        pieces = [column[start : start + step] for column in columns]
        cells = [
            cells_of(piece) if isinstance(piece, pa.Array | pa.ChunkedArray) else piece for piece in pieces
        ]
        yield Chunk(
            dict(zip(names, cells, strict=True)), min(step, len(frame) - start), row_places(name, start)
        )


def _whole_column(series: pd.Series) -> Cells | pa.Array | pa.ChunkedArray:
    """Cells, or text that is cheaper to make into cells a chunk at a time."""
    dtype: Any = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iufM":
        return series.to_numpy()
    if isinstance(dtype, pd.SparseDtype):
        return _whole_column(series.sparse.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return series.dt.to_timestamp().to_numpy()
    if isinstance(dtype, pd.CategoricalDtype):
        # Categories such as 1 and "1" are spelled alike, and become one.
        spelled = [str(label_of(value)) for value in dtype.categories.tolist()]
        labels = {label: code for code, label in enumerate(dict.fromkeys(spelled))}
        codes = series.array.codes
        if len(labels) < len(spelled):
            codes = np.array([*map(labels.get, spelled), -1])[codes]
        return Words(strings(labels), codes, "nominal")
    try:
        if not isinstance(dtype, pd.IntervalDtype):
            return pa.array(series)
    except (pa.ArrowException, OverflowError):
        pass
    return cells_of_objects(series.astype(object).where(series.notna(), None).tolist())
