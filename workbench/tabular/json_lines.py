"""JSON Lines: an object on each line. The keys of nested objects become names such as "outer.inner"."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from workbench.errors import WorkbenchError
from workbench.tabular.blocks import Block, TextInput
from workbench.tabular.cells import cells_of_objects, holds
from workbench.tabular.limits import MAX_COLUMNS, MAX_NESTING
from workbench.tabular.raw import Chunk, Chunks, RawTable, quoted, row_places

_MAX_LIST_BYTES = 256 * 2**20
_LIST_ROWS = 16_384
_JUDGED_BYTES = 2**15
_KEY = re.compile(rb'"[^"]*"\s*:')


def read_json_lines(text: TextInput) -> RawTable:
    """The table. Its columns are the keys of the first rows, and its default target the first row's last."""
    first = next((block for block in text.blocks() if block.data.strip()), None)
    if first is None:
        raise WorkbenchError(f"{text.name} is empty.")
    text.put_back(first)
    is_list = first.data.lstrip().startswith(b"[")
    chunks = _list_chunks(text) if is_list else _rows_not_columns(text)
    return RawTable(text.name, chunks, live=text.live, has_records=True)


def _rows_not_columns(text: TextInput) -> Chunks:
    """By default pandas writes a table as one object of columns, which would read as a single row."""
    rows = 0
    names: list[str] = []
    with closing(text.parsed(partial(_parse, text))) as chunks:
        for chunk in chunks:
            rows += chunk.rows
            names = list(chunk.columns) if chunk.rows else names
            yield chunk
    outer, inner = ({name.rpartition(".")[side] for name in names} for side in (0, 2))
    if rows == 1 and min(len(outer), len(inner)) > 1 and len(outer) * len(inner) == len(names):
        raise WorkbenchError(
            f"{text.name} holds a whole table in one object. Write an object for each row, "
            'in pandas with to_json(path, orient="records", lines=True).'
        )


def chunk_of_records(records: Sequence[Mapping[str, Any]], place: Callable[[int], str]) -> Chunk:
    """Objects whose values may be of any mix of types."""
    flat = [dict(_flattened(record, "", 0)) for record in records]
    names = dict.fromkeys(chain.from_iterable(flat))
    if len(names) > MAX_COLUMNS:
        raise WorkbenchError(f"{place(0)} and on: the rows have more keys than the limit of {MAX_COLUMNS:,}.")
    return Chunk(
        {name: cells_of_objects([row.get(name) for row in flat]) for name in names}, len(flat), place
    )


def _flattened(record: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth < MAX_NESTING:
            yield from _flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            yield f"{prefix}{key}".strip(), value


def _parse(text: TextInput, block: Block) -> Chunk:
    def place(row: int) -> str:
        return f"{text.name}, line {_filled_lines(block)[: row + 1][-1][0]}"

    check_keys(text.name, block)
    chunk = uniform_chunk(block, place) if block.data.strip() else None
    if chunk is None:
        # pyarrow refuses a key whose type varies, and does not say on which line it stopped.
        text.text(block)
        chunk = chunk_of_records([_record(text.name, *line) for line in _filled_lines(block)], place)
    chunk.share = block.share
    return chunk


def check_keys(name: str, block: Block) -> None:
    """Each key costs a cell in every row, so rows that share few would take memory by the square."""
    opening = block.data[:_JUDGED_BYTES]
    keys = _KEY.findall(opening)
    if len(set(keys)) > max(500, 20 * len(keys) // (opening.count(b"\n") + 1)):
        raise WorkbenchError(
            f"{name}, from line {block.line}: the rows share few of their keys. "
            "Write sparse data as LibSVM or as sparse ARFF."
        )


def uniform_chunk(block: Block, place: Callable[[int], str]) -> Chunk | None:
    """The block, if each key keeps to one type."""
    if _may_nest_deeply(block.data):
        return None
    options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(block.data), options)
        table.validate(full=True)
        chunk = Chunk.of(table, place)
        # Text that pyarrow took for dates is wanted as text, since other blocks may not all be dates.
        if dates := [name for name, cells in chunk.columns.items() if holds(cells, "M")]:
            as_text = pa.schema([(field.name, _undated(field.type)) for field in table.schema])
            parsing = pyarrow.json.ParseOptions(explicit_schema=as_text)
            texts = Chunk.of(pyarrow.json.read_json(pa.BufferReader(block.data), options, parsing))
            chunk.columns |= {name: texts.columns[name] for name in dates}
    except pa.ArrowException:
        return None
    return chunk


def _may_nest_deeply(data: bytes) -> bool:
    """pyarrow would overflow its stack."""
    codes = np.frombuffer(data, np.uint8) | 32  # Makes braces of brackets.
    opens, closes = (np.flatnonzero(codes == ord(brace)) for brace in "{}")
    deeper = opens[MAX_NESTING:]
    return len(deeper) > len(closes) or bool((deeper < closes[: len(deeper)]).any())


def _undated(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _undated(field.type)) for field in kind])
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _filled_lines(block: Block) -> list[tuple[int, bytes]]:
    return [(number, line) for number, line in enumerate(block.data.splitlines(), block.line) if line.strip()]


def _record(name: str, number: int, line: bytes) -> dict[str, Any]:
    record = _loaded(name, number, line)
    if not isinstance(record, dict):
        raise WorkbenchError(f'{name}, line {number}: each line must be an object, such as {{"price": 1.5}}.')
    return record


def _loaded(name: str, first_line: int, data: bytes) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        near = quoted(error.doc[max(error.pos - 20, 0) :].strip())
        cause = re.sub(r"( starting)? at$", "", error.msg[0].lower() + error.msg[1:])
        line = first_line + error.lineno - 1
        raise WorkbenchError(f"{name}, line {line}: this is not JSON ({cause}, near {near}).") from None
    except (RecursionError, ValueError):
        raise WorkbenchError(
            f"{name}, line {first_line}: the JSON nests too deeply or has too long a number."
        ) from None


def _list_chunks(text: TextInput) -> Chunks:
    """One JSON list of objects, which can only be read whole."""
    data = bytearray()
    for block in text.blocks():
        data += text.text(block).encode()
        if len(data) > _MAX_LIST_BYTES:
            raise WorkbenchError(
                f"{text.name} is one JSON list of more than {_MAX_LIST_BYTES >> 20} MB. "
                "Write an object on each line."
            )
    records = _loaded(text.name, 1, bytes(data))
    if not records or not all(isinstance(record, dict) for record in records):
        raise WorkbenchError(f'{text.name} must be a list of objects, such as [{{"price": 1.5}}].')
    for start in range(0, len(records), _LIST_ROWS):
        chunk = chunk_of_records(records[start : start + _LIST_ROWS], row_places(text.name, start, "record"))
        chunk.share = (start + chunk.rows) / len(records)
        yield chunk
