"""Writing a study's tables, figures and report."""

from pathlib import Path

from workbench.errors import WorkbenchError
from workbench.figures.paper import FORMATS, save_figure
from workbench.study.figures import FIGURES
from workbench.study.markup import csv_text, latex_table, markdown_table, write_text
from workbench.study.report import report_html
from workbench.study.result import StudyResult
from workbench.study.tables import pair_sheet, score_sheet, summary_rows, write_cells

_MARKUPS = {".tex": latex_table, ".md": markdown_table}


def export(result: StudyResult, path: Path, metric: str | None = None) -> list[Path]:
    result.measure(metric)
    if path.suffix and not path.is_dir():
        write_text(path, _text(result, path, metric))
        return [path]
    path.mkdir(parents=True, exist_ok=True)
    write_cells(result, path)
    written = [path / "results.csv", path / "costs.csv"]
    for name in ("table.csv", "table.tex", "table.md", "report.html"):
        written += export(result, path / name, metric)
    for name, draw in FIGURES.items():
        figure = draw(result, metric)
        for file_format in FORMATS:
            written.append(path / f"{name}.{file_format}")
            save_figure(figure, written[-1])
    return written


def _text(result: StudyResult, path: Path, metric: str | None) -> str:
    suffix = path.suffix.lower()
    if suffix == ".csv":
        return csv_text(summary_rows(result, metric))
    if suffix == ".html":
        return report_html(result, metric)
    if suffix not in _MARKUPS:
        raise WorkbenchError(
            f"Cannot tell how to write {path}. End its name with .csv, .tex, .md or .html, or name a folder."
        )
    sheets, comparison = [score_sheet(result, metric)], result.compare(metric)
    if comparison.pairs:
        pairs = pair_sheet(comparison)
        sheets.append(
            pairs._replace(caption=f"{comparison.verdict()} {comparison.test_text()} {pairs.caption}")
        )
    return "\n".join(map(_MARKUPS[suffix], sheets))
