"""Blocks of repeated cells must read as they do when each cell is parsed."""

import random

import pytest

from tests.workbench.tabular.reading import table_of
from workbench import WorkbenchError
from workbench.tabular import arff, blocks, delimited, repeats

HEADER = "@relation r\n@attribute a {x,y,'two words','?',long_category_1,long_category_2}\n"
HEADER += "@attribute n numeric\n@attribute c {p,é}\n@data\n"
USUAL = (["x", "y", "?", "long_category_1", "long_category_2"], ["1", "-2.5", "1e3", "?"], ["p", "é"])
ODD_CELLS = [
    "",
    " ",
    " x",
    "'x'",
    '"y"',
    "'?'",
    "'two words'",
    '"a,b"',
    '"a""b"',
    '"',
    "x\r",
    "NA",
    "1.",
    "%",
    "{2}",
]
ODD_LINES = ["", ",,", "x,1", "x,1,p,", "x,1,p,q", "% x,1,p", "{0 y,1 2,2 p}", '"x\ny",1,p', "x,1,p,{2}"]


def outcome(stream):
    try:
        return table_of(stream)
    except WorkbenchError as error:
        return str(error)


@pytest.mark.parametrize(("name", "header"), [("data.csv", "a,n,c\n"), ("data.arff", HEADER)])
def test_the_same_rows_or_the_same_message(file, monkeypatch, name, header):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 64)
    draw, found = random.Random(1), []

    def watched(*arguments, find=repeats.find_repeats):
        found.append(find(*arguments))
        return found[-1]

    for module in (repeats, arff):
        monkeypatch.setattr(module, "find_repeats", watched)
    oddities = [(None, line) for line in ODD_LINES] + [
        (place, cell) for cell in ODD_CELLS for place in range(3)
    ]
    for place, oddity in oddities:
        rows = [[draw.choice(cells) for cells in USUAL] for _ in range(260)]
        rows[230][slice(None) if place is None else slice(place, place + 1)] = [oddity]
        ending = draw.choice(["\n", "\r\n", ",\n"])
        stream = file(header + "".join(",".join(row) + ending for row in rows), name)
        outcomes = []
        for least in (1, 10**9):
            for module in (arff, delimited):
                monkeypatch.setattr(module, "LEAST_REPEATING_BYTES", least)
            outcomes.append(outcome(stream))
        assert outcomes[0] == outcomes[1], (place, oddity, ending)
    assert sum(map(bool, found)) > 3 * len(oddities)


def test_cells_are_coded_by_column():
    first, second = repeats.find_repeats(b"a;b\r\nb;b\n123456789;\n123456780;b", b";", 2)
    assert (first.spellings, first.codes.tolist()) == (["a", "b", "123456789", "123456780"], [0, 1, 2, 3])
    assert (second.spellings, second.codes.tolist()) == (["b", ""], [0, 0, 1, 0])


@pytest.mark.parametrize(
    "data",
    [b"a\nb,c,d\n", b"a,\xff\n", b"".join(b"%d,x\n" % n for n in range(10_000))],
    ids=["ragged", "bytes", "many"],
)
def test_it_gives_up(data):
    assert repeats.find_repeats(data, b",", 2) is None
