import bz2
import gzip
import json
import lzma
import threading
import zipfile
from datetime import UTC, datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import dump_svmlight_file

from tests.workbench.tabular.reading import refusal, sparse_rows, table_of, whole
from workbench.plugins.streams import File
from workbench.tabular.json_lines import _may_nest_deeply
from workbench.tabular.limits import MAX_NESTING

DAYS = [datetime(2024, 1, day) for day in (1, 2, 31)]
FRAME = pd.DataFrame({"day": DAYS, "a": [1.5, None, 3], "c": ["p", "q", None], "y": [1, 0, 1]})
TABLE = {
    "day": [day.replace(tzinfo=UTC).timestamp() for day in DAYS],
    "a": [1.5, None, 3],
    "c": ["p", "q", None],
    "y": ["1", "0", "1"],
}
WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "parquet": lambda path: FRAME.set_axis([7, 3, 5]).to_parquet(path),
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    "json": lambda path: FRAME.to_json(path, orient="records", indent=2, date_format="iso"),
    "xlsx": lambda path: FRAME.to_excel(path, index=False),
}
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
}


@pytest.mark.parametrize("format", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, file, format):
    WRITERS[format](path := tmp_path / f"data.{format}")
    assert table_of(File(path=path)) == TABLE
    assert table_of(file(path.read_bytes(), "unnamed")) == TABLE
    assert table_of(file(gzip.compress(path.read_bytes()), f"DATA.{format.upper()}.GZ")) == TABLE


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_are_read_and_damage_is_reported(file, suffix):
    packed = PACKERS[suffix](FRAME.to_csv(index=False).encode())
    assert table_of(file(packed, f"data.csv.{suffix}")) == TABLE
    assert "damaged, cut short" in refusal(file(packed[:-12], f"data.csv.{suffix}"))


def test_a_zip_of_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("inner/data.csv", FRAME.to_csv(index=False))
        archive.writestr("__MACOSX/._data.csv", "")
    assert table_of(File(path=tmp_path / "data.zip")) == TABLE


@pytest.mark.parametrize(
    "name", ["data.parquet", "data.xlsx", "data.jsonl", "data.svm", "data.xls", "data.zip"]
)
def test_a_file_that_is_not_what_its_name_says(file, name):
    assert refusal(file("a,b\n1,2\n", name)).startswith(name)


def test_a_missing_file_gets_a_suggestion(tmp_path, file):
    file("a,y\n1,2\n")
    assert 'Did you mean "data.csv"' in refusal(File(path=tmp_path / "date.csv"))


def test_json_keys_may_be_nested_absent_or_of_mixed_types(file, small_blocks):
    rows = [{"at": {"x": 1}, "y": "p"}, {"y": "q", "at": {"x": "2.5"}, "b": True}] * 30
    table = table_of(file("\n".join(map(json.dumps, rows)), "data.jsonl"))
    assert table == {"at.x": [1, 2.5] * 30, "b": [None, "True"] * 30, "y": ["p", "q"] * 30}
    assert whole(file("\n".join(map(json.dumps, rows)), "data.jsonl")).schema.target.name == "y"


def test_a_json_key_that_comes_late_is_not_lost_unsaid(file, small_blocks):
    text = '{"a": 1, "y": "p"}\n' * 200 + '{"a": 1, "late": 2, "y": "p"}\n'
    assert 'line 201, column "late"' in refusal(file(text, "data.jsonl"))
    assert len(whole(file(text, "data.jsonl", ignore=["late"]))) == 201


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1, "y": 1}\n\n{"a": 1,\n', "line 3: this is not JSON"),
        ('{"a": 1, "y": 1}\n7\n', "line 2: each line must be an object"),
        ('{"a": [1, 2], "y": 1}\n', '"a" holds lists'),
        ('{"a":' * 100_000, "nests too deeply"),
        ("".join(f'{{"k{n}": 1}}\n' for n in range(5000)), "share few of their keys"),
    ],
    ids=range(5),
)
def test_json_faults(file, text, cause):
    assert cause in refusal(file(text, "data.jsonl"))


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_as_scikit_learn_writes_it(tmp_path, zero_based):
    x = np.array([[0.5, 0, 2], [0, 0, 0], [0, -1.25, 0]])
    dump_svmlight_file(
        x, [1, -1, 1], str(tmp_path / "data"), zero_based=zero_based, comment="a", query_id=[1] * 3
    )
    batch = whole(File(path=tmp_path / "data"))
    assert (batch.x == x).all() and table_of(batch)["label"] == ["1", "-1", "1"]


def test_wide_libsvm_stays_sparse_and_its_width_is_that_of_the_whole_file(file, small_blocks):
    batch = whole(file("0.5 1:1\n" * 100 + "1.5 70000:3 2:4\n", "data.svm"))
    assert (batch.schema.task, batch.schema.sparse_width) == ("regression", 70_001)
    assert sparse_rows(batch)[-2:] == [{1: 1}, {2: 4, 70_000: 3}]
    assert sparse_rows(whole(file("0 2:1 90000:1\n", "new.svm").start_as(batch.schema))) == [{2: 1}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 2", '"2" is not index:value'),
        ("1 2:x", "not a number"),
        ("1 2:1 2:1", "twice"),
        ("1:1", "one label"),
    ],
)
def test_libsvm_faults(file, row, cause):
    message = refusal(file(f"1 1:1\n{row}\n", "data.svm"))
    assert "line 2" in message and cause in message


def test_a_workbook_as_people_lay_it_out(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Sales")
    for row in (["Sales in 2024"], [], ["a", "y"], [1.5, "p"], [], ["2.5", "q"], [3, "p"], ["Total", None]):
        sheet.append([None, *row])
    book.create_sheet("Other").append(["b", "y"])
    book["Other"].append([7, "r"])
    book.save(path := tmp_path / "data.xlsx")
    assert table_of(File(path=path)) == {"a": [1.5, 2.5, 3], "y": ["p", "q", "p"]}
    assert table_of(File(path=path, sheet="Other")) == {"b": [7], "y": ["r"]}
    assert 'Did you mean "Sales"' in refusal(File(path=path, sheet="sale"))


def test_parts_are_read_in_natural_order_and_matched_by_name(tmp_path, file):
    (folder := tmp_path / "parts [new]").mkdir()
    parts = {"part10.csv": "y,a\nr,3\n", "part2.csv": "a;y\n2;q\n", "part1.csv": "a,y\n1,p\n", "_SUCCESS": ""}
    for name, text in (parts | {"README.md": "Parts", "part0.csv": ""}).items():
        (folder / name).write_text(text)
    for path in (folder, folder / "part*.csv"):
        assert table_of(File(path=path)) == {"a": [1, 2, 3], "y": ["p", "q", "r"]}
    (folder / "part11.csv").write_text("b,y\n4,p\n")
    assert 'part1.csv has a column "a", but part11.csv has not' in refusal(File(path=folder))


def test_labels_from_a_second_file(tmp_path, file, small_blocks):
    features = "".join(f"{n}.5,{n % 7}\n" for n in range(300))
    labels = file("".join(f"{n % 3}\n" for n in range(300)), "labels.csv").path
    table = table_of(file(features, labels=labels))
    assert list(table) == ["column1", "column2", "label"]
    assert table["label"] == [str(n % 3) for n in range(300)] and table["column1"][-1] == 299.5
    assert "301 rows, but labels.csv has 300 labels" in refusal(file(features + "1,1\n", labels=labels))
    assert "2 rows, but labels.csv has 300 labels" in refusal(file("1.5,1\n0.5,1\n", labels=labels))
    labels.write_text("kind\n" + "0.5\n" * 299 + "x\n")
    assert 'labels.csv, line 301, column "kind"' in refusal(file(features, labels=labels))


def test_the_length_is_estimated_and_closing_leaves_no_thread(file):
    with file("a,y\n" + "0.123456789,p\n" * 600_000).start() as source:
        assert source.length == pytest.approx(600_000, rel=0.02)
        source.read(1)
    assert not [thread for thread in threading.enumerate() if "reader" in thread.name]


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_a_table_in_one_json_object_is_not_read_as_one_row(file, orient):
    assert 'orient="records"' in refusal(file(FRAME[["a", "y"]].to_json(orient=orient), "data.json"))


def test_a_column_that_only_folder_names_hold_is_not_dropped_unsaid(tmp_path):
    FRAME.to_parquet(tmp_path / "parts", partition_cols=["y"])
    assert "**/*.parquet" in refusal(File(path=tmp_path / "parts"))
    with File(path=tmp_path / "parts/**/*.parquet").start() as source:
        assert 'Not read from the names of the folders: "y".' in source.notes


@pytest.mark.parametrize(("depth", "is_deep"), [(MAX_NESTING, False), (MAX_NESTING + 1, True)])
def test_only_json_that_nests_deeply_is_kept_from_arrow(depth, is_deep):
    data = b'{"a": 1}\n' * 99 + b'{"a":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}\n{}\n"
    assert _may_nest_deeply(data) == is_deep


def test_a_result_is_not_taken_for_a_workbook(file):
    assert "is a result, not a table" in refusal(file(b"PK\x03\x04", "run.wbr"))
