"""A table that is spread over several files, which are read in order."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.plugin import suggestion
from workbench.schema import Schema
from workbench.tabular.files import COMPRESSIONS, FORMATS, libsvm_indices, read_file
from workbench.tabular.raw import Chunks, RawTable, quoted, started
from workbench.tabular.stream import FileSettings

_NOT_DATA = re.compile(r"(?i)[._]|~\$|(readme|licen[cs]e)(\.|$)|.*\.(md|crc|toml|wbr)$")


def find_parts(path: Path) -> list[Path]:
    """The files that a path stands for. Numbers in their names sort by value: part2 before part10."""
    if str(path) == "-":
        raise WorkbenchError("File does not read standard input. Use StandardInput().")
    if path.is_dir():
        files = [file for file in path.iterdir() if not _NOT_DATA.match(file.name)]
        if folder := next((file for file in files if file.is_dir()), None):
            kind = next((file.suffix for file in folder.rglob("*") if file.suffix in FORMATS), ".csv")
            raise WorkbenchError(
                f"{path} holds the folder {folder.name}. "
                f"Name the parts by a pattern, such as {path}/**/*{kind}."
            )
        if len(kinds := {_kind(file) for file in files}) > 1:
            raise WorkbenchError(
                f"{path} holds several kinds of file ({', '.join(sorted(kinds)[:5])}). "
                f"Name the parts by a pattern, such as {path}/*{max(kinds & FORMATS.keys(), default='.csv')}."
            )
    elif path.exists():
        return [path]
    elif re.search(r"[*?[]", str(path)):
        # Folders that exist are taken as they are spelled, brackets and all.
        base = next(folder for folder in path.parents if folder.is_dir())
        pattern = Path(glob.escape(str(base))) / path.relative_to(base)
        files = [Path(name) for name in glob.glob(str(pattern), recursive=True) if Path(name).is_file()]  # noqa: PTH207
    else:
        beside = [file.name for file in path.parent.iterdir()][:1000] if path.parent.is_dir() else []
        advice = suggestion(path.name, beside)
        raise WorkbenchError(f"There is no file {path}." + f" {advice}" * advice.startswith("Did"))
    if not (files := [file for file in files if file.stat().st_size]):
        raise WorkbenchError(f"There are no data files in {path}.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(30), file.as_posix()))


def _kind(path: Path) -> str:
    suffix = (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()
    return "no extension" if not suffix or suffix[1:].isdecimal() else suffix


def read_parts(path: Path, settings: FileSettings, like: Schema | None = None) -> RawTable:
    parts = find_parts(path)
    indices = libsvm_indices(parts, settings, like)
    first = read_file(parts[0], settings, like, indices)
    if len(parts) == 1:
        return first
    sizes = [part.stat().st_size for part in parts]

    def open_part(number: int) -> RawTable:
        return read_file(parts[number], settings, like, indices) if number else first

    first.notes.append(f"{len(parts)} parts are read, from {parts[0].name} to {parts[-1].name}.")
    if keys := _partition_keys(parts):
        first.notes.append(f"Not read from the names of the folders: {', '.join(map(quoted, keys))}.")
    chunks = started(_chained(first, open_part, sizes), first.chunks)
    return replace(first, name=path.name or str(path), chunks=chunks, rows=None)


def _partition_keys(parts: list[Path]) -> list[str]:
    """Spark and pandas move a column that they partition by into folder names, such as city=Paris."""
    folders = [set(part.parent.parts) for part in parts]
    varying = set.union(*folders) - set.intersection(*folders)
    return sorted({name.partition("=")[0] for name in varying if "=" in name})


def _chained(first: RawTable, open_part: Callable[[int], RawTable], sizes: list[int]) -> Chunks:
    names: list[str] = []
    done, total = 0, sum(sizes)
    for number, size in enumerate(sizes):
        with open_part(number) as table:
            for chunk in table.chunks:
                names = names or list(chunk.columns)
                if not first.has_records:
                    _check_alike(first, table, names, list(chunk.columns))
                chunk.share = (done + size * (chunk.share or 1)) / total
                yield chunk
            first.notes.extend(f"{table.name}: {note}" for note in table.notes if note not in first.notes)
        done += size


def _check_alike(first: RawTable, table: RawTable, names: list[str], found: list[str]) -> None:
    if table.sparse_width != first.sparse_width:
        raise WorkbenchError(f"{table.name} has other sparse columns than {first.name}.")
    if odd := set(names) ^ set(found):
        name = next(name for name in (*names, *found) if name in odd)
        has, lacks = (first, table) if name in names else (table, first)
        raise WorkbenchError(
            f"{has.name} has a column {quoted(name)}, but {lacks.name} has not. "
            "All parts need the same columns, and each its header if any has one."
        )
