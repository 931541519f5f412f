"""Counts and sizes in few characters."""

import math


def count_text(count: float) -> str:
    """Three significant digits, as in 1.25M."""
    return _scaled(count, ("", "k", "M", "G")) if math.isfinite(count) else "–"


def size_text(size: float) -> str:
    return _scaled(size, (" B", " kB", " MB", " GB"))


def _scaled(value: float, units: tuple[str, ...]) -> str:
    for unit in units[:-1]:
        if abs(value) < 999.5:
            return f"{value:.3g}{unit}"
        value /= 1000
    return f"{value:.3g}{units[-1]}"
