"""Labels that are kept in a file of their own."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.tabular.parts import read_parts
from workbench.tabular.raw import Chunk, Chunks, RawTable, quoted, started
from workbench.tabular.stream import FileSettings


def with_labels(table: RawTable, path: Path, settings: FileSettings) -> RawTable:
    """The table, with its target from a second file."""
    # A table with a header often has labels without one, but seldom the other way round.
    header = False if settings.header is False else None
    own = FileSettings(encoding=settings.encoding, separator=settings.separator, header=header)
    try:
        labels = read_parts(path, own)
    except BaseException:
        table.chunks.close()
        raise
    paired = replace(table, declares_classes=labels.declares_classes)
    paired.chunks = started(
        _paired(paired, table.chunks, labels, settings.target), table.chunks, labels.chunks
    )
    return paired


def _paired(table: RawTable, chunks: Chunks, labels: RawTable, target: str | None) -> Chunks:
    pending, taken, rows = next(labels.chunks), 0, 0
    column = _label_column(labels.name, list(pending.columns), target)
    table.target = target = target or ("label" if column == "column1" else column)
    for chunk in chunks:
        if target in chunk.columns:
            raise WorkbenchError(
                f"{table.name} has a column {quoted(target)} too, which would give the labels away. "
                "Remove it, or leave out the labels file."
            )
        if not chunk.rows:
            yield _side_by_side(chunk, pending.slice(0, 0), column, target)
        used = 0
        while used < chunk.rows:
            while taken == pending.rows:
                if (more := next(labels.chunks, None)) is None:
                    unread = chunk.rows - used + sum(later.rows for later in chunks)
                    raise _mismatch(table, labels, rows + unread, rows)
                pending, taken = more, 0
            count = min(chunk.rows - used, pending.rows - taken)
            yield _side_by_side(
                chunk.slice(used, used + count), pending.slice(taken, taken + count), column, target
            )
            used, taken, rows = used + count, taken + count, rows + count
    if extra := pending.rows - taken + sum(chunk.rows for chunk in labels.chunks):
        raise _mismatch(table, labels, rows, rows + extra)


def _label_column(file: str, names: list[str], target: str | None) -> str:
    if target in names:
        return target
    if len(names) > 1:
        raise WorkbenchError(
            f"{file} has {len(names)} columns. Set target to one of: {', '.join(names[:20])}."
        )
    return names[0]


def _side_by_side(chunk: Chunk, labels: Chunk, column: str, target: str) -> Chunk:
    return replace(
        chunk,
        columns=chunk.columns | {target: labels.columns[column]},
        spelling=lambda name: labels.words(column) if name == target else chunk.words(name),
        other_places={target: labels.place},
    )


def _mismatch(table: RawTable, labels: RawTable, rows: int, count: int) -> WorkbenchError:
    return WorkbenchError(
        f"{table.name} has {rows:,} rows, but {labels.name} has {count:,} labels. "
        "Each row needs one; write ? for a label that is not known."
    )
