"""The limit on windows of rows."""

from workbench.errors import WorkbenchError

MAX_CELLS = 2**26


def check_window(rows: int, features: int) -> None:
    if rows * features > MAX_CELLS:
        raise WorkbenchError(
            f"A window of {rows:,} rows with {features:,} features is too large. "
            f"Lower it to {MAX_CELLS // features:,} or less."
        )
