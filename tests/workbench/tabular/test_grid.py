"""The cells that we find must be those that Arrow's own CSV reader finds."""

import random

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

from workbench.tabular.grid import find_grid

CELLS = ["", "a", "é", " a ", 'a"b', '""', '"a,b"', '"a""b"', '""""', '"a\r\nb"', '"a"b"c', "a long label 1"]


def texts_of(grid, column):
    letters, starts, stops, step = grid.texts(column)
    places = zip(starts[::step], stops[::step], strict=True)
    return [letters[start:stop].tobytes().decode() for start, stop in places]


def arrow_columns(data, quotes, width):
    names = list("abc"[:width])
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names),
            pyarrow.csv.ParseOptions(quote_char=quotes and '"', newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.to_pydict().values())


@pytest.mark.parametrize("quotes", [True, False])
@pytest.mark.parametrize("width", [1, 3])
def test_cells_are_those_of_arrow(quotes, width):
    draw = random.Random(1)
    for _ in range(500):
        rows = [draw.choices(CELLS, k=draw.choice([width] * 8 + [0, 2])) for _ in range(3)]
        lines = [",".join(row) + draw.choice(["\n", "\r\n", "\r"]) for row in rows]
        data = ("".join(lines) + ",".join("z" * width)).encode()
        grid = find_grid(data, b",", quotes, width)
        found = grid and [texts_of(grid, column) for column in range(width)]
        assert found == arrow_columns(data, quotes, width), data


@pytest.mark.parametrize("data", [b'a,"b\n', b'a,"b""', b"a,\xff\n", b"a\nb,c,d\n"])
def test_an_open_quote_bad_bytes_or_ragged_rows_give_no_grid(data):
    assert find_grid(data, b",", True, 2) is None


def test_a_column_gives_numbers_only_if_each_cell_is_one_or_missing():
    grid = find_grid(b'1.5,1,NA\n" -2e3\t",x, \n0.12345678901234567890,3,7.', b",", True, 3)
    first, second, third = grid.numbers([0, 1, 2])
    assert first.tolist() == [1.5, -2000, 0.12345678901234567890]
    assert second is None
    np.testing.assert_array_equal(third, [np.nan, np.nan, 7])
