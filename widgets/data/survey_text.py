"""A stream's survey as the text of the data preview."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.errors import plural
from workbench.results.units import NOTHING
from workbench.widgets.common.table import Cell, Heading
from workbench.widgets.common.theme import theme
from workbench.widgets.common.wording import date_text, value_text

if TYPE_CHECKING:
    from workbench.tabular.survey import ColumnSurvey, Survey

TYPE_NAMES = {"numeric": "Number", "nominal": "Category", "text": "Text", "date": "Date"}
ROLE_NAMES = {
    "feature": "Feature",
    "target": "Target",
    "also": "Also a target",
    "time": "Time",
    "weight": "Weight",
    "ignore": "Ignored",
    "extra": "For transforms",
}
HEADINGS = (
    Heading("Column", is_text=True),
    Heading("Role", "A column of text or dates is used only if a transform makes features of it.", True),
    Heading("Type", is_text=True),
    *map(Heading, ("Missing", "Minimum", "Maximum", "Mean")),
    Heading("Variance", "Divided by n."),
    Heading("Median", "With ≈, an estimate."),
    Heading("Categories", is_text=True),
)
ROLE, TYPE = 1, 2
MOST_COLUMNS = 500


def summary_text(survey: Survey, under_way: bool, chosen_task: str | None) -> str:
    rows = plural(survey.rows, "row")
    features = sum(column.role == "feature" for column in survey.columns) + survey.sparse_columns
    parts = [f"{rows} so far" if under_way else rows if survey.complete else f"The first {rows}"]
    parts.append(plural(features, "feature"))
    if survey.target:
        role = f"{survey.task} of" if chosen_task in (None, survey.task) else "target"
        parts.append(f"{role} “{survey.target}”")
    if targets := survey.account.targets:
        parts.append(
            plural(len(targets), "label" if survey.task == "multi_label" else "target") + " to predict"
        )
    if survey.account.time:
        parts.append(f"clock “{survey.account.time}”")
    if classes := survey.classes:
        seen = sum(map(bool, classes.values()))
        parts.append(f"classes {_shares(classes, 4)}" if len(classes) < 5 else f"{seen:,} classes")
    return "  ·  ".join(parts)


def column_rows(survey: Survey, editable: bool, weight: str | None) -> list[list[Cell]]:
    rows = [_column_row(column, editable) for column in survey.columns[:MOST_COLUMNS]]
    rows += [
        _column_row(column, editable) for column in survey.columns[MOST_COLUMNS:] if column.role == "target"
    ]
    for name in survey.left_out[:MOST_COLUMNS]:
        role = _choice(ROLE_NAMES["weight" if name == weight else "ignore"], editable)
        rows.append([Cell(name, colour=theme().muted), role, *[Cell("")] * (len(HEADINGS) - 2)])
    return rows


def first_rows(survey: Survey) -> tuple[list[Heading], list[list[Cell]]]:
    columns = survey.columns[:60]
    headings = [Heading(column.name, is_text=column.type != "numeric") for column in columns]
    return headings, [[Cell(text[:300]) for text in row[: len(columns)]] for row in survey.first_rows]


def _column_row(column: ColumnSurvey, editable: bool) -> list[Cell]:
    def text(value: float | None) -> str:
        return "" if value is None else date_text(value)[:10] if column.type == "date" else value_text(value)

    figures = [
        f"{column.missing:,}" if column.missing else NOTHING,
        *map(text, (column.minimum, column.maximum, column.mean)),
        "" if column.type == "date" else text(column.variance),
        "≈ " * (column.median_is_exact is False) + text(column.median),
    ]
    categories = column.categories or {}
    count = f"{len(categories):,}: " * (len(categories) > 2)
    warned = theme().danger if column.notices else ""
    return [
        Cell(column.name, "\n".join(column.notices), colour=warned, bold=column.role == "target"),
        _choice(ROLE_NAMES[column.role], editable),
        _choice(TYPE_NAMES[column.type], editable),
        *map(Cell, figures),
        Cell(count + _shares(categories, 3), _shares(categories, 40)),
    ]


def _choice(text: str, editable: bool) -> Cell:
    return Cell(f"{text} ▾", "Click to change it.", colour=theme().link) if editable else Cell(text)


def _shares(counts: dict[str, int], most: int) -> str:
    total = sum(counts.values()) or 1
    commonest = sorted(counts.items(), key=lambda item: -item[1])[:most]
    shares = [f"{name[:40]} ({100 * count / total:.3g}%)" for name, count in commonest]
    return ", ".join(shares + ["…"] * (len(counts) > most))
