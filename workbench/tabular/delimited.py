"""CSV and its relatives, from any stream of bytes.

A block with blank rows, stray separators or padding is first written out tidily.
"""

from __future__ import annotations

import codecs
import csv
import io
import re
from functools import cache, partial
from itertools import islice

import numpy as np
import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.tabular.blocks import Block, TextInput, count_lines
from workbench.tabular.cells import Cells, Words, among, labels_of, spans_of
from workbench.tabular.dialect import Dialect, Record, find_separator, records, sample_records
from workbench.tabular.grid import Grid, find_grid
from workbench.tabular.label_table import LabelTable, look_up, tabulate
from workbench.tabular.layout import TOTAL, Layout, find_layout, usual_width
from workbench.tabular.limits import MAX_COLUMNS, MAX_LINE_BYTES
from workbench.tabular.numbers import MISSING
from workbench.tabular.raw import Chunk, Chunks, RawTable, quoted
from workbench.tabular.stream import TextSettings

_KEPT_BYTES = 2**17
"""A column's labels are kept for the next block only up to this size."""
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*|\d*\.\d*)([eE][+-]?\d+)?")
_LINE = re.compile(rb"[^\r\n]*(\r\n?|\n|$)")
_SEPARATOR_LINE = re.compile(rb'"?sep=(.)"?[\r\n]+', re.IGNORECASE)


def read_delimited(text: TextInput, settings: TextSettings) -> RawTable:
    """The table. A live source is read until its first rows have come, to see how it is laid out."""
    block = _first_block(text, settings.skip_lines or 0)
    separator = settings.separator
    if stated := _SEPARATOR_LINE.match(block.data):
        separator, block = separator or stated[1].decode("latin-1"), block.after(stated.end())
    lines = text.text(block)
    if "\0" in lines[:4] or lines[:200].count("\0") > 20:
        raise WorkbenchError(f"{text.name} is not a table of text. If it is, set its encoding or format.")
    separator = separator or find_separator(lines, settings.quotes)
    if not separator.isascii() or separator in "\r\n" + '"' * settings.quotes:
        raise WorkbenchError(
            f"{text.name}: {quoted(separator)} cannot be the separator. "
            "Save the table with commas, tabs or another ASCII character between its cells."
        )
    sample = sample_records(lines, separator, settings.quotes)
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
        body = _skip_lines(block, sample[layout.first_row].line)
        # A header may have been put before a file that has a byte-order mark.
        text.put_back(body._replace(data=body.data.removeprefix(codecs.BOM_UTF8)))
    parser = _Parser(text, Dialect(separator, settings.quotes), layout, rows[layout.first_row :])
    text.end_of_records = parser.dialect.end_of_records
    text.fit_blocks(width)
    return RawTable(text.name, parser.chunks(), layout.notes, live=text.live)


def _first_block(text: TextInput, skip: int) -> Block:
    """Enough lines to judge, however long they are."""
    block = Block(b"", 1)
    wanted = skip + (2 if text.live else 10)
    while count_lines(block.data.strip()) + bool(block.data.strip()) < wanted and (more := text.next_block()):
        block = more._replace(data=block.data + more.data, line=1)
        if len(block.data) > 2 * MAX_LINE_BYTES:
            break
    return _skip_lines(block, skip)


def _skip_lines(block: Block, lines: int) -> Block:
    return block.after(max((line.end() for line in islice(_LINE.finditer(block.data), lines)), default=0))


def _has_blanks(cells: Cells) -> bool:
    return bool((among(cells.trimmed(), [""]) if isinstance(cells, Words) else np.isnan(cells)).any())


class _Parser:
    def __init__(self, text: TextInput, dialect: Dialect, layout: Layout, body: list[list[str]]) -> None:
        self.text, self.dialect, self.names, self.notes = text, dialect, layout.names, layout.notes
        self.separator, self.quote = dialect.separator.decode(), '"' if dialect.quotes else None
        self.places = {name: place for place, name in enumerate(self.names)}
        self.used = self.names[layout.numbered :]
        self.spare = bool(body and usual_width(body)[0] == len(self.names) + 1)
        """Whether a separator ends each row, and so makes one more column."""
        self.as_text = {
            name
            for name, *cells in zip(
                self.names, *(row for row in body if len(row) >= len(self.names)), strict=False
            )
            if not all(cell in MISSING or _PLAIN_NUMBER.fullmatch(cell) for cell in set(cells))
        }
        """The columns not worth trying as numbers. It only saves time: either way the values are the same."""
        self._known: dict[str, tuple[LabelTable, pa.Array] | None] = {}

    def chunks(self) -> Chunks:
        empty = True
        for chunk in self.text.parsed(self.parse):
            empty = False
            yield chunk
        if empty:
            yield self.parse(Block(b"", 1))

    def parse(self, block: Block) -> Chunk:
        if block.last:
            block = self._without_total(block)
        data = block.data
        grid = None if self.dialect.is_padded(data) else self._grid(data)
        if self.dialect.has_quotes(data) and (grid is None or block.last or grid.rows < count_lines(data)):
            self._check_quotes(block)
        columns = self._columns(grid) if grid else {}
        if grid is None or self._has_strays(grid, columns, data):
            if (grid := self._grid(data := self._tidied(block))) is None:
                raise WorkbenchError(
                    f"{self.text.name}, from line {block.line}: the text cannot be read as a table."
                )
            columns = self._columns(grid)

        # A grid takes several times the memory of its text, and is seldom wanted again.
        found_again = cache(partial(self._grid, data))

        def spelling(name: str) -> Words:
            self.as_text.add(name)
            again = found_again()
            assert again is not None
            return self._words(again, name)

        used = {name: columns[name] for name in self.used}
        return Chunk(used, grid.rows, partial(self._place, block), spelling, share=block.share)

    def _grid(self, data: bytes) -> Grid | None:
        dialect, width = self.dialect, len(self.names) + self.spare
        return find_grid(b"" if data.isspace() else data, dialect.separator, dialect.quotes, width)

    def _columns(self, grid: Grid) -> dict[str, Cells]:
        tried = [name for name in self.names if name not in self.as_text]
        found = zip(tried, grid.numbers([self.places[name] for name in tried]), strict=True)
        numbers = {name: cells for name, cells in found if cells is not None}
        self.as_text.update(name for name in tried if name not in numbers)
        return {name: numbers[name] if name in numbers else self._words(grid, name) for name in self.names}

    def _words(self, grid: Grid, name: str) -> Words:
        """Under an earlier block's labels if they suffice, which the encoder then need not look up again."""
        spans, known = grid.texts(self.places[name]), self._known.get(name)
        if known and (codes := look_up(known[0], spans)) is not None:
            return Words(known[1], codes)
        table, codes = tabulate(spans_of(known[1]), spans) if known else tabulate(spans)
        labels = labels_of(table)
        are_few = 2 * len(labels) < grid.rows and len(table.letters) < _KEPT_BYTES
        self._known[name] = (table, labels) if are_few else None
        return Words(labels, codes)

    def _has_strays(self, grid: Grid, columns: dict[str, Cells], data: bytes) -> bool:
        """Whether a row is blank, or has a cell beyond the last column."""
        if self.spare:
            (beyond,) = grid.numbers([len(self.names)])
            if beyond is None or not np.isnan(beyond).all():
                return True
        return all(map(_has_blanks, columns.values())) and bool(self.dialect.blank_row.search(b"\n" + data))

    def _check_quotes(self, block: Block) -> None:
        if (opening := self.dialect.open_quote(block.data, len(block.data))) is not None:
            line = block.after(opening).line
            raise WorkbenchError(
                f"{self.text.name}, line {line}: a quote is never closed. Close or remove it, "
                "or set quotes to false if no cell is in quotes."
            )

    def _tidied(self, block: Block) -> bytes:
        tidy, width = io.StringIO(), len(self.names)
        writer = csv.writer(tidy, delimiter=self.separator, quotechar=self.quote)
        for cells, line in records(self.text.text(block), self.separator, self.dialect.quotes):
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
            writer.writerow(cells[:width] + [""] * self.spare)
        return tidy.getvalue().encode()

    def _without_total(self, block: Block) -> Block:
        data = block.data.rstrip()
        start = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        label = data[start:].split(self.separator.encode())[0].strip(b' "')
        if TOTAL.fullmatch(label.decode(errors="replace")) and start and data.count(label) == 1:
            self.notes.append(f"Left out: the row of totals on line {block.after(start).line}.")
            return block._replace(data=data[:start])
        return block

    def _place(self, block: Block, row: int) -> str:
        found = records(block.data.decode(errors="replace"), self.separator, self.dialect.quotes)
        record = next(islice(found, row, None), Record([], 0))
        return f"{self.text.name}, line {block.line + record.line}"
