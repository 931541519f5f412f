"""A study's tables as plain text in rows and columns, whichever format or widget shows them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from workbench.study.markup import csv_text, write_text
from workbench.study.measures import COSTS, Measure
from workbench.study.result import StudyResult
from workbench.study.statistics import ALPHA, Comparison, mean_and_spread, p_text


class Sheet(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    best: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each entry to stress."""
    text_columns: int = 1
    """How many columns hold names; the rest hold numbers."""
    footer_rows: int = 0


def score_sheet(result: StudyResult, metric: str | None = None, ranks: bool = True) -> Sheet:
    """A row for each stream and a column for each learner."""
    measure, grid = result.measure(metric), result.grid
    means, spreads, counts = mean_and_spread(result.values(metric))
    failures = np.array([bool(outcome and outcome.error) for outcome in result.outcomes]).reshape(grid.shape)
    rows, best = [], set()
    for at, row in enumerate(grid.rows):
        entries = zip(means[at], spreads[at], counts[at], failures[at].any(axis=1), strict=True)
        rows.append([row.title, *(_entry(measure, *entry, len(grid.seeds)) for entry in entries)])
        gains = means[at] if measure.higher_is_better else -means[at]
        if np.isfinite(gains).sum() > 1:
            leaders = np.isclose(gains, np.nanmax(gains), rtol=1e-12, atol=0)
            best |= {(at, 1 + int(column)) for column in np.flatnonzero(leaders)}
    ranked = ranks and len(grid.rows) > 1 and len(grid.learners) > 1
    if ranked:
        found = result.compare(metric).ranks
        rows.append(
            ["Mean rank", *(f"{found[e.title]:.2f}" if e.title in found else "–" for e in grid.learners)]
        )
    what = f"mean ± standard deviation over {len(grid.seeds)} seeds" if len(grid.seeds) > 1 else "one seed"
    caption = f"{measure.heading} over the whole run: {what}."
    header = ["Stream", *(learner.title for learner in grid.learners)]
    return Sheet(caption, header, rows, frozenset(best), footer_rows=int(ranked))


def pair_sheet(comparison: Comparison) -> Sheet:
    header = ["Learner", "Against", "Wins–ties–losses", "p", "Holm's p", "Differ"]
    unsure = "too few streams" if comparison.too_few_streams else "not shown"
    rows = [
        [
            pair.better,
            pair.worse,
            f"{pair.wins}–{pair.ties}–{pair.losses}",
            *(p_text(p).removeprefix("p ").removeprefix("= ") for p in (pair.p, pair.adjusted_p)),
            "yes" if comparison.differs(pair) else unsure,
        ]
        for pair in comparison.pairs
    ]
    best = frozenset((at, 5) for at, row in enumerate(rows) if row[5] == "yes")
    caption = f"Wilcoxon's signed-rank test of each pair, with Holm's correction, at the {ALPHA:.0%} level."
    return Sheet(caption, header, rows, best, text_columns=2)


def summary_rows(result: StudyResult, metric: str | None = None) -> list[list[Any]]:
    """The score table with its numbers apart and unrounded, under a header."""
    name, grid = result.measure(metric).name, result.grid
    pairs = [(row.name, learner.name) for row in grid.rows for learner in grid.learners]
    figures = zip(
        *(column.ravel().tolist() for column in mean_and_spread(result.values(metric))), strict=True
    )
    rows = [[*pair, *numbers] for pair, numbers in zip(pairs, figures, strict=True)]
    return [["stream", "learner", f"{name}_mean", f"{name}_spread", "seeds"], *rows]


def cell_rows(result: StudyResult, measures: tuple[Measure, ...]) -> list[list[Any]]:
    """A header, and a row for each finished cell."""
    names = [measure.name for measure in measures]
    rows = [
        [
            cell.row.name,
            cell.learner.name,
            cell.seed,
            *map(outcome.value, names),
            outcome.instances,
            outcome.error,
        ]
        for cell, outcome in result.finished()
    ]
    return [["stream", "learner", "seed", *names, "instances", "error"], *rows]


def cell_sheet(result: StudyResult, metric: str | None = None) -> Sheet:
    """A row for every cell, finished or not."""
    measures = list(dict.fromkeys([result.measure(metric), *COSTS]))
    rows = [
        [
            cell.row.title,
            cell.learner.title,
            str(cell.seed),
            "Not run" if outcome is None else outcome.error or "Done",
            *(measure.text(outcome.value(measure.name)) if outcome else "" for measure in measures),
        ]
        for cell, outcome in zip(result.grid.cells(), result.outcomes, strict=True)
    ]
    header = ["Stream", "Learner", "Seed", "State", *(measure.heading for measure in measures)]
    return Sheet("", header, rows, text_columns=4)


def write_cells(result: StudyResult, folder: Path) -> list[Path]:
    """Costs get a file of their own, so that results.csv is the same on every run."""
    scores = tuple(measure for measure in result.measures if measure not in COSTS)
    paths = [folder / "results.csv", folder / "costs.csv"]
    write_text(paths[0], csv_text(cell_rows(result, scores)))
    write_text(paths[1], csv_text(row[:-2] for row in cell_rows(result, COSTS)))
    return paths


def _entry(measure: Measure, mean: float, spread: float, count: int, failed: bool, seeds: int) -> str:
    if not count:
        return "failed" if failed else "–"
    text = measure.text(mean) + (f" ± {measure.text(spread, like=mean)}" if count > 1 else "")
    return text if count == seeds else f"{text} ({count} of {seeds})"
