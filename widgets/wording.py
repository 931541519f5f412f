"""Numbers as the window writes them."""

import math
from datetime import datetime, timedelta

NOTHING = "–"


def count_text(number: float) -> str:
    return f"{number:,.0f}" if math.isfinite(number) else NOTHING


def short_count(number: float) -> str:
    """Three significant digits, such as 25k or 1.23M."""
    return _scaled(number, ("", "k", "M", "G", "T"))


def size_text(size: float) -> str:
    return _scaled(size, (" B", " kB", " MB", " GB", " TB")) if size else NOTHING


def value_text(number: float) -> str:
    if not math.isfinite(number):
        return NOTHING
    return count_text(number) if 1000 <= abs(number) < 1e12 else f"{number:.4g}"


def date_text(seconds: float) -> str:
    """From seconds since 1970."""
    try:
        return (datetime(1970, 1, 1) + timedelta(seconds=round(seconds))).isoformat(" ")
    except (OverflowError, ValueError):
        return NOTHING


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _scaled(number: float, units: tuple[str, ...]) -> str:
    if not math.isfinite(number):
        return NOTHING
    power = sum(abs(number) >= 999.5 * 1000**step for step in range(len(units) - 1))
    return f"{number / 1000**power:.3g}{units[power]}"
