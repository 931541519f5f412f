"""CSV and its relatives, from any stream of bytes.

pyarrow parses the blocks. One that it would refuse or misread, for its blank rows, stray
separators or padding, is first written out tidily.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from workbench.errors import WorkbenchError
from workbench.tabular.blocks import Block, TextInput, count_lines, end_of_lines
from workbench.tabular.cells import Words, as_words, cells_of
from workbench.tabular.layout import SAMPLE_ROWS, TOTAL, Layout, find_layout, usual_width
from workbench.tabular.limits import MAX_COLUMNS, MAX_LINE_BYTES
from workbench.tabular.numbers import MISSING
from workbench.tabular.raw import Chunk, Chunks, RawTable, quoted
from workbench.tabular.stream import TextSettings

_SEPARATORS = "\t;|,"
_SAMPLE_CELLS = 100_000
_NULLS = [gap + word for word in MISSING for gap in ("", " ")]
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*|\d*\.\d*)([eE][+-]?\d+)?")
_SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[\r\n]+', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))


class Record(NamedTuple):
    cells: list[str]
    line: int
    """The line on which it starts, from 0 in its block."""


def read_delimited(text: TextInput, settings: TextSettings) -> RawTable:
    """The table. A live source is read until its first rows have come, to see how it is laid out."""
    block = _first_block(text, settings.skip_lines or 0)
    separator = settings.separator
    if stated := _SEPARATOR_LINE.match(block.data):
        separator, block = separator or stated[1].decode(), block.after(stated.end())
    lines = text.text(block)
    if "\0" in lines[:200]:
        raise WorkbenchError(f"{text.name} is not a table of text. If it is, set its encoding or format.")
    separator = separator or _find_separator(lines)
    sample = _sample(lines, separator)
    if not sample:
        raise WorkbenchError(f"{text.name} is empty.")
    rows = [record.cells for record in sample]
    if (width := max(map(len, rows))) > MAX_COLUMNS:
        raise WorkbenchError(f"{text.name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    try:
        layout = find_layout(rows, settings.header, titled=settings.skip_lines is None)
    except WorkbenchError as error:
        raise WorkbenchError(f"{text.name}: {error}") from None
    if layout.first_row < len(sample):
        text.put_back(_skip_lines(block, sample[layout.first_row].line))
    parser = _Parser(text, separator, layout, rows[layout.first_row :])
    text.end_of_records = parser.end_of_records
    text.fit_blocks(width)
    return RawTable(text.name, parser.chunks(), layout.notes, live=text.live)


def _first_block(text: TextInput, skip: int) -> Block:
    """Enough lines to judge, however long they are."""
    block = Block(b"", 1)
    wanted = skip + (2 if text.live else 10)
    while len(block.data.strip().splitlines()) < wanted and (more := text.next_block()):
        block = more._replace(data=block.data + more.data, line=1)
    return _skip_lines(block, skip)


def _skip_lines(block: Block, lines: int) -> Block:
    return block.after(sum(map(len, block.data.splitlines(keepends=True)[:lines])))


def _records(lines: str, separator: str) -> Iterator[Record]:
    """The rows that are not blank, with their cells trimmed."""
    source: Iterator[str] = io.StringIO(lines, newline="")
    if separator == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in source)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    line = 0
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield Record(cells, line)
        line = reader.line_num


def _sample(lines: str, separator: str) -> list[Record]:
    sample, cells = [], 0
    for record in islice(_records(lines, separator), SAMPLE_ROWS):
        sample.append(record)
        cells += len(record.cells)
        if cells > _SAMPLE_CELLS and len(sample) >= 10:
            break
    return sample


def _find_separator(lines: str) -> str:
    """The one that splits the most rows alike. A comma loses a tie, since it may be a decimal mark."""

    def agreement(separator: str) -> float:
        rows = [record.cells for record in _sample(lines, separator)] if separator in lines else []
        split = [row for row in rows if len(row) > 1]
        return (usual_width(split)[1] + len(split)) / (2 * len(rows)) if split else 0

    shares = {separator: agreement(separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    if shares[best] == 1:
        return best
    gaps = agreement(" ")
    return (
        " "
        if gaps > 0.9 and gaps > shares[best] + 0.2 * (shares[best] > 0.5)
        else best
        if shares[best]
        else ","
    )


class _Parser:
    def __init__(self, text: TextInput, separator: str, layout: Layout, body: list[list[str]]) -> None:
        self.text, self.separator, self.names, self.notes = text, separator, layout.names, layout.notes
        self.used = self.names[layout.numbered :]
        self.spare = ["\0spare"] * bool(body and usual_width(body)[0] == len(self.names) + 1)
        """The column after a separator that ends each row."""
        self.as_text = {
            name
            for name, *cells in zip(
                self.names, *(row for row in body if len(row) >= len(self.names)), strict=False
            )
            if not all(cell in MISSING or _PLAIN_NUMBER.fullmatch(cell) for cell in cells)
        }
        """The columns not worth trying as numbers. It only saves time: either way the values are the same."""
        mark = re.escape(separator.encode())
        self.closed_quotes = re.compile(
            rb'(?:[^"]++|(?:(?<![^%b\r\n])|(?<=%b ))"(?:[^"]++|"")*+"|(?<=[^%b\r\n])(?<!%b )")*+'
            % ((mark,) * 4)
        )
        self.blank_row = re.compile(rb'[\r\n][ \t"%b]++(?![^\r\n])' % mark)

    def chunks(self) -> Chunks:
        empty = True
        for chunk in self.text.parsed(self.parse):
            empty = False
            yield chunk
        if empty:
            yield self.parse(Block(b"", 1))

    def end_of_records(self, data: bytes) -> int:
        end = end_of_lines(data)
        while end and (opening := self._open_quote(data, end)) is not None:
            end = end_of_lines(data, opening)
        return end

    def _open_quote(self, data: bytes, end: int) -> int | None:
        """Where a quoted cell starts that has not ended by `end`."""
        if b'"' not in data:
            return None
        closed = self.closed_quotes.match(data, 0, end)
        return closed.end() if closed and closed.end() < end else None

    def parse(self, block: Block) -> Chunk:
        if block.last:
            block = self._finished(block)
        data = block.data
        table = None if self._is_padded(data) else self._table(data, self.as_text)
        if table is None or self._has_strays(table, data):
            data = self._tidied(block)
            table = self._table(data, self.as_text)
        spelled = cache(partial(self._table, data, set(self.names)))
        if table is None:
            table = spelled()
        if table is None:
            raise WorkbenchError(
                f"{self.text.name}, from line {block.line}: the text cannot be read as a table."
            )

        def spelling(name: str) -> Words:
            self.as_text.add(name)
            return as_words(cells_of(spelled()[name]))

        columns = {name: cells_of(table[name]) for name in self.used}
        return Chunk(columns, table.num_rows, partial(self._place, block), spelling, share=block.share)

    def _table(self, data: bytes, as_text: set[str]) -> pa.Table | None:
        names = self.names + self.spare
        types = {name: pa.string() if name in as_text else pa.float64() for name in names}
        if not data or data.isspace():
            return pa.Table.from_batches([], pa.schema(types))
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=b'"' in data),
                pyarrow.csv.ConvertOptions(column_types=types, null_values=_NULLS),
            )
        except pa.ArrowInvalid as error:
            failed = re.match(r"In CSV column #(\d+).*conversion error to double", str(error))
            if failed and (name := names[int(failed[1])]) not in self.spare:
                self.as_text.add(name)
                return self._table(data, as_text | {name})
            return None

    def _is_padded(self, data: bytes) -> bool:
        if self.separator == " ":
            return data[:1] == b" " or any(gap in data for gap in (b"  ", b"\t", b"\n ", b" \n", b" \r"))
        return b'"' in data and (
            data[:1] == b" " or any(gap in data for gap in (b'  "', b'\n "', self.separator.encode() + b' "'))
        )

    def _has_strays(self, table: pa.Table, data: bytes) -> bool:
        """Whether a row is blank, or has a cell beyond the last column."""
        if self.spare and table[self.spare[0]].null_count < table.num_rows:
            return True
        if any(column.type == pa.float64() and not column.null_count for column in table.columns):
            return False
        return self.blank_row.search(b"\n" + data) is not None

    def _tidied(self, block: Block) -> bytes:
        tidy, width = io.StringIO(), len(self.names)
        writer = csv.writer(tidy, delimiter=self.separator)
        for cells, line in _records(self.text.text(block), self.separator):
            if len(cells) < width or any(cells[width:]):
                advice = (
                    "Put quotes round a cell that holds the separator"
                    if len(cells) > width
                    else "Complete it"
                )
                row = quoted(self.separator.join(cells))
                raise WorkbenchError(
                    f"{self.text.name}, line {block.line + line}: the row {row} "
                    f"has {len(cells)} cell{'s' * (len(cells) > 1)}, but the table has {width} columns. "
                    f"{advice}, or remove the row."
                )
            writer.writerow(cells[:width] + [""] * len(self.spare))
        return tidy.getvalue().encode()

    def _finished(self, block: Block) -> Block:
        """The last block, without a row of totals."""
        if (opening := self._open_quote(block.data, len(block.data))) is not None:
            line = block.line + count_lines(block.data[:opening])
            raise WorkbenchError(
                f"{self.text.name}, line {line}: a quote is never closed. Close or remove it."
            )
        data = block.data.rstrip()
        start = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        label = data[start:].split(self.separator.encode())[0].strip(b' "')
        if TOTAL.fullmatch(label.decode(errors="replace")) and start and data.count(label) == 1:
            self.notes.append(f"Left out: the row of totals on line {block.after(start).line}.")
            return block._replace(data=data[:start])
        return block

    def _place(self, block: Block, row: int) -> str:
        records = _records(block.data.decode(errors="replace"), self.separator)
        record = next(islice(records, row, None), Record([], 0))
        return f"{self.text.name}, line {block.line + record.line}"
