"""Dates as people write them. A time with no zone counts as UTC."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from workbench.arrays import Floats
from workbench.tabular.cells import Words, among, cells_of, matches, to_arrow
from workbench.tabular.numbers import NO_NUMBER
from workbench.tabular.raw import CellError, quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR_LAST = r"(\d\d?)[/.-](\d\d?)[/.-]\d{4}|(\d\d?)/(\d\d?)/\d\d"
_TIME = r"(?:(?:t|,? +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
DATE = (
    rf"(?i:(?:[a-z]{{3,9}},? )?(?:\d{{4}}[/.-]\d\d?[/.-]\d\d?|{_YEAR_LAST}"
    rf"|\d\d?[ -]{_MONTH}[ ,-]+(?:\d\d)?\d\d|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
    r"|(?:19|20)\d\d-(?:0[1-9]|1[0-2]))"
)
_DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?(\d\d?)[/.-](\d\d?)[/.-](\d+)"


def seconds_of(moments: NDArray[Any]) -> Floats:
    return np.asarray((moments - np.datetime64(0, "s")) / np.timedelta64(1, "s"), np.float64)


class DateCount(NamedTuple):
    """Dates as numbers."""

    per_second: float = 1.0
    at_1970: float = 0.0

    @staticmethod
    def of(typical: float) -> DateCount:
        """By size: a spreadsheet's days, or seconds or their thousandths and so on since 1970."""
        if 10_000 <= typical < 80_000:
            return DateCount(1 / 86_400, 25_569)
        return DateCount(1000.0 ** sum(typical >= size for size in (1e11, 1e14, 1e17)))


@dataclass(frozen=True)
class DateStyle:
    day_first: bool | None = None
    """None until a cell shows the order. Till then 01/02/2024 could be either, and is refused."""
    format: str | None = None
    """For strptime, where the source states one."""

    @staticmethod
    def of(texts: pa.Array) -> DateStyle:
        """The order of day and month that most of the texts allow."""
        day = r"(1[3-9]|[23]\d)"
        days_first = matches(texts, rf"([A-Za-z]+,? )?({day}[/-]\d\d?[/-]|\d\d?\.\d\d?\.).*").sum()
        days_second = matches(texts, rf"([A-Za-z]+,? )?\d\d?[/.-]{day}[/.-].*").sum()
        return DateStyle(bool(days_first >= days_second) if days_first or days_second else None)

    def read(self, words: Words, missing: Collection[str]) -> Floats:
        """Seconds since 1970 for each row. Anything else but a missing cell is an error."""
        texts = pc.utf8_trim_whitespace(words.labels)
        present = ~among(texts, (*NO_NUMBER, *missing))
        seconds = np.full(len(texts), np.nan)
        seconds[present] = self._parse(texts.filter(to_arrow(present)))
        if (row := words.first_row(np.isnan(seconds) & present)) is not None:
            raise CellError(self._complaint(words.at(row).strip()), row)
        return words.spread(seconds, np.nan)

    def _parse(self, texts: pa.Array) -> Floats:
        if self.format is None:
            for zone in (None, "UTC"):
                with suppress(pa.ArrowInvalid):
                    return seconds_of(np.asarray(cells_of(texts.cast(pa.timestamp("us", zone)))))
        import pandas as pd

        def parse(texts: pa.Array, format: str) -> Floats:
            moments = pd.to_datetime(texts.to_pylist(), format=format, errors="coerce", utc=True)
            return seconds_of(moments.tz_localize(None).to_numpy())

        if self.format:
            return parse(texts, self.format)
        dated = matches(texts, rf"{DATE}|\d{{8}}")
        texts = self._year_first(texts)
        seconds = np.where(dated, parse(texts, "ISO8601"), np.nan)
        # The lenient parser swaps a day and month that do not fit, so it gets none that could be.
        others = np.isnan(seconds) & dated & matches(texts, rf"(?i).*{_MONTH}.*|\d{{4}}\D(0?\d|1[0-2])\D.*")
        if others.any():
            # One format for all is a hundred times as fast, and a year of four digits makes it safe.
            likely = pd.tseries.api.guess_datetime_format(texts[int(np.argmax(others))].as_py()) or ""
            for format in (likely, "mixed") if "%Y" in likely and "%Y-%d" not in likely else ("mixed",):
                seconds[others] = parse(texts.filter(to_arrow(others)), format)
                others &= np.isnan(seconds)
        return seconds

    def _year_first(self, texts: pa.Array) -> pa.Array:
        if self.day_first is None:
            return texts
        order = r"\3-\2-\1" if self.day_first else r"\3-\1-\2"
        texts = pc.replace_substring_regex(texts, _DAY_AND_MONTH, order)
        # Two-digit years turn at 1969, as in POSIX.
        texts = pc.replace_substring_regex(texts, r"^((69|[7-9]\d)-\d\d?-)", r"19\1")
        return pc.replace_substring_regex(texts, r"^(\d\d-\d\d?-)", r"20\1")

    def _complaint(self, text: str) -> str:
        if self.format is None and re.match(_DAY_AND_MONTH, text):
            if self.day_first is None:
                return f"{quoted(text)} may have the day or the month first. Set day_first to true or false."
            order = "day" if self.day_first else "month"
            return f"{quoted(text)} is not a date with the {order} first. Fix the cell, or set day_first."
        return f"{quoted(text)} is not a date. Fix the cell, list it under missing, or ignore the column."
