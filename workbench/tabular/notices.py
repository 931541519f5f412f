"""Columns that a person should look at before trusting a score."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter

import numpy as np

from workbench.arrays import Floats
from workbench.schema import Column
from workbench.tabular.raw import quoted

_ID_NAME = re.compile(r"(?i:(^|[^a-z])(id|uuid|index|key)$)|[a-z]I[dD]$")
_FEWEST_ROWS = 20
_SURE = 0.99


def is_identifier(column: Column, cells: np.ndarray) -> bool:
    """Whether the first rows each have a name or a number of their own."""
    if column.type == "text":
        texts = [cell for cell in cells if cell is not None]
        is_short = sum(text.count(" ") for text in texts) < 4 * len(texts)
        return len(texts) >= _FEWEST_ROWS and len(set(texts)) > 0.99 * len(texts) and is_short
    values = cells[~np.isnan(cells)]
    named = _ID_NAME.search(column.name) is not None
    if len(values) < (3 if named else _FEWEST_ROWS) or column.type == "date" or (values % 1).any():
        return False
    if len(np.unique(values)) < len(values):
        # Numbering that starts again for each person or part.
        return named and column.type == "numeric" and bool((np.diff(values) == 1).mean() > 0.9)
    return (
        column.type == "nominal"
        or named
        or bool((np.diff(values) > 0).all() or np.ptp(values) < 2 * len(values))
    )


def gives_target_away(column: Column, cells: Floats, target: Column, labels: Floats) -> bool:
    """Whether the column alone tells the target in nearly all of the first rows."""
    known = ~np.isnan(labels)
    if column.type == "nominal":
        cells, labels = np.nan_to_num(cells[known], nan=-1), labels[known]
    else:
        known &= ~np.isnan(cells)
        cells, labels = cells[known], labels[known]
    if len(labels) < _FEWEST_ROWS or np.ptp(labels) == 0 or np.ptp(cells) == 0:
        return False
    if target.type == "numeric" and column.type == "numeric":
        ranks = [np.unique(values, return_inverse=True)[1].astype(float) for values in (cells, labels)]
        return bool(max(abs(np.corrcoef(ranks)[0, 1]), abs(np.corrcoef(cells, labels)[0, 1])) > 0.999)
    # Each row is told by its neighbour in the column's order. The shuffle keeps runs in time from helping.
    shuffled = np.random.default_rng(0).permutation(len(cells))
    order = shuffled[np.argsort(cells[shuffled], kind="stable")]
    cells, labels = cells[order], labels[order]
    compared = cells[1:] == cells[:-1] if column.type == "nominal" else np.ones(len(cells) - 1, np.bool_)
    if 2 * compared.sum() < len(cells):
        return False
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    borders = len(shares) - 1 if column.type == "numeric" else 0
    if 4 * borders > len(labels):
        return False
    wrong = ((labels[1:] != labels[:-1]) & compared).sum() - borders
    # A rare class of a few rows has as many borders by chance.
    by_chance = (1 - np.square(shares).sum()) * compared.sum()
    return bool(wrong <= 2 * (1 - _SURE) * by_chance and by_chance >= 3 * borders + 4)


def near_duplicates(column: Column) -> str | None:
    """A notice if two categories differ only in case, spacing or a full stop."""
    keys = [
        " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
        for label in column.categories
    ]
    key, count = Counter(keys).most_common(1)[0] if keys else ("", 0)
    if count < 2:
        return None
    first, second, *_ = (label for label, other in zip(column.categories, keys, strict=True) if other == key)
    return (
        f"{quoted(column.name)} has both {quoted(first)} and {quoted(second)}, which count as two categories."
    )
