import numpy as np
import pandas as pd
import pytest

from workbench import WorkbenchError
from workbench.batch import Batch
from workbench.plugins.streams import Table
from workbench.tabular import source
from workbench.tabular.gathering import Gatherer

KINDS = ("f8", "f4", "f2", "i1", "i2", "i4", "i8", "u1", "u8", ">f8")


@pytest.mark.parametrize("width", [0, 1, 7, 8, 9, 17, 40])
@pytest.mark.parametrize(("start", "stop"), [(0, 0), (0, 1), (3, 12), (0, 700), (255, 9_999)])
def test_rows_equal_the_stacked_columns(width, start, stop):
    random = np.random.default_rng(width)
    columns, expected = [], np.zeros((700, width))
    for place in range(width):
        cells = random.integers(0, 100, 2100).astype(KINDS[place % len(KINDS)])
        cells = (cells[:700], cells[::3], cells[::-3])[place % 3]
        table = np.append(random.random(99), np.nan) if cells.dtype.kind == "i" and place % 4 else None
        columns.append((cells, None) if table is None else (cells - 1, table))
        expected[:, place] = cells if table is None else table[cells - 1]
    x, has_infinity = Gatherer(columns, 700).rows(start, stop)()
    assert np.array_equal(x, expected[start:stop], equal_nan=True) and not has_infinity


@pytest.mark.parametrize("rows", [8, 1024, 1029])
def test_plain_numbers_are_read_where_they_lie(rows):
    columns = np.random.default_rng(0).random((19, rows + 3))
    x, _ = Gatherer([(column, None) for column in columns], rows + 3).rows(3, 9_999)()
    assert np.array_equal(x, columns.T[3:])


def test_an_infinity_is_reported_only_with_its_own_rows():
    cells = np.ones(600)
    cells[300] = -np.inf
    gatherer = Gatherer([(np.ones(600), None)] * 9 + [(cells, None)], 600)
    spans = [(0, 300), (300, 301), (301, 600), (0, 600)]
    assert [gatherer.rows(*span)()[1] for span in spans] == [False, True, False, True]


def test_a_table_of_many_blocks_keeps_its_rows_and_names_a_bad_cell(monkeypatch):
    monkeypatch.setattr(source, "_BLOCK_CELLS", 1)
    numbers = np.random.default_rng(0).random((1000, 4))
    frame = pd.DataFrame(numbers, columns=list("abwy"), copy=False)
    with Table(frame=frame, weight="w").start() as opened:
        blocks = list(opened.batches())
    whole = Batch.join(blocks)
    assert len(blocks) > 2 and np.array_equal(np.column_stack([whole.x, whole.weight, whole.y]), numbers)
    frame.loc[900, "b"] = np.inf
    with pytest.raises(WorkbenchError, match='row 901, column "b": the number is infinite'):
        list(Table(frame=frame).start().batches())
