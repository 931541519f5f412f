"""The forecaster behind HoltWinters and Auto: at each review, many smoothers go through the past."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Floats
from workbench.batch import LEARN, Batch
from workbench.kernels.vectors import whole_vectors
from workbench.plugins.learners.forecasting.bank import HIGHEST, LOWEST, MEMORY, Bank, follow, new_bank, vote
from workbench.plugins.learners.forecasting.forecaster import Forecaster, Past, Steps
from workbench.plugins.learners.forecasting.seasons import season_shapes, slope_of, tamed
from workbench.plugins.learners.forecasting.smoothing import (
    ALPHA,
    BETA,
    CORRECTS,
    DAMPING,
    GAMMA,
    LEVEL,
    MULTIPLIES,
    PRICE,
    TABLE_ROWS,
    TOLERANCE,
    TREND,
)
from workbench.state import ANY, Expect

KEPT = 24
"""So many of the best go on after a review, beside a few plain ones in case the series changes its ways."""
_FEWEST_FOR_TREND = 4
_DRIFT_PRICE, _SHAPE_PRICE = 3.0, 1.5
"""Slope and seasons are fitted to the values on which they are judged, so each degree of freedom costs."""


class Trend(NamedTuple):
    rate: float
    damping: float
    drift: float
    """The share of the past's slope with which it starts."""


class Choices(NamedTuple):
    """Every combination of these is a smoother. Rates are as in Holt and Winters' own equations."""

    level_rates: tuple[float, ...] = (0.01, 0.05, 0.15, 0.3, 0.5, 0.75, 1.0)
    trends: tuple[Trend, ...] = (
        Trend(0.0, 1.0, 0.0),
        Trend(0.0, 1.0, 0.5),
        Trend(0.03, 1.0, 1.0),
        Trend(0.15, 0.95, 0.3),
    )
    season_rates: tuple[float, ...] = (0.05, 0.55)
    multiplies: tuple[bool, ...] = (False, True)
    tries_no_season: bool = True
    is_robust: bool = False
    """Whether smoothers discount outliers and correct for their last errors."""


class Smoothers(Forecaster):
    is_fitted = True

    def __init__(self, choices: Choices, horizon: int) -> None:
        self.choices, self.horizon = choices, horizon
        self.bank = _whole(new_bank(np.zeros((TABLE_ROWS, 1)), np.zeros((1, 1)), np.zeros((1, 1)), horizon))

    def check_state(self, expect: Expect) -> None:
        bank = self.bank
        _, count = expect.array(bank.smoothers, np.float64, TABLE_ROWS, ANY)
        expect.that(count == whole_vectors(count))
        expect.that(all(min(expect.array(each, np.float64, ANY, count)) for each in (bank.short, bank.long)))
        fresh = new_bank(bank.smoothers, bank.short, bank.long, self.horizon)
        expect.like(bank, fresh)
        expect.that(np.array_equal(bank.group_of, fresh.group_of))
        expect.within(bank.seen[0], 0, 2**53)

    def review(self, past: Past) -> None:
        bank, known = _started(self.choices, past, self.horizon), np.flatnonzero(~np.isnan(past.values))
        flags = np.full(len(known), LEARN, np.uint8)
        steps = Steps(past.first_slot + known, np.diff(known, prepend=-1), past.values[known], flags)
        follow(bank, steps, np.zeros((0, self.horizon)))
        smoothers = bank.smoothers[:, : np.count_nonzero(bank.smoothers[PRICE] < np.inf)]
        is_plain = (smoothers[BETA] == 0) & (smoothers[TREND] == 0)
        is_plain &= (smoothers[ALPHA] == 0.3) | (smoothers[ALPHA] == 1.0)
        # With the best side by side, most vectors have no weight and need not forecast.
        order = np.lexsort((bank.losses[0, : len(is_plain)], -bank.weights[:, : len(is_plain)].sum(axis=0)))
        self.bank = bank.only(np.append(order[:KEPT], order[KEPT:][is_plain[order[KEPT:]]]))
        vote(self.bank)

    def follow(self, steps: Steps, batch: Batch, paths: Floats) -> None:
        if paths.shape[1] != self.horizon:
            raise ValueError("The smoothers are for another horizon.")
        follow(self.bank, steps, paths)


def _started(choices: Choices, past: Past, horizon: int) -> Bank:
    """The smoothers before the first value of the past, with the seasons and slope of all of it."""
    values, seasons = tamed(past.values), past.seasons
    can_multiply = bool(np.nanmin(past.values) > 0)
    smoothers, drifts, forms = (each.copy() for each in _grid(choices, bool(seasons), can_multiply))
    lengths = (*seasons, 1, 1)[:2]
    tables, slopes = [np.zeros((3, length)) for length in lengths], np.full(3, slope_of(values))
    for form in np.unique(forms[forms > 0]):
        shapes, rest, freedom = season_shapes(np.log(values) if form == 2 else values, seasons)
        for table, shape in zip(tables, shapes, strict=False):
            table[form] = np.roll(np.expm1(shape) if form == 2 else shape, past.first_slot % len(shape))
        forgetting = 1.0 + smoothers[GAMMA] * len(values) / seasons[-1]
        smoothers[PRICE] += (
            (forms == form) * _SHAPE_PRICE * freedom * min(1.0, MEMORY / len(values)) / forgetting
        )
        slopes[form] = slope_of(np.exp(rest) if form == 2 else rest)
    smoothers[LEVEL] = values[0]
    smoothers[TREND] = drifts * slopes[forms] * (len(values) >= _FEWEST_FOR_TREND)
    bank = new_bank(smoothers, tables[0].T[:, forms], tables[1].T[:, forms], horizon)
    bank.seen[LOWEST], bank.seen[HIGHEST] = values.min(), values.max()
    return _whole(bank)


def _whole(bank: Bank) -> Bank:
    return bank.only(np.arange(len(bank.errors)))


@lru_cache(64)
def _grid(choices: Choices, has_season: bool, can_multiply: bool) -> tuple[NDArray[Any], ...]:
    """The smoothers, each one's drift, and the form of its seasons: 0 none, 1 added, 2 multiplied."""
    rows = list(product(choices.level_rates, choices.trends, _seasonings(choices, has_season, can_multiply)))
    alpha = np.array([rate for rate, _, _ in rows])
    trend_rate, damping, drift = np.array([trend for _, trend, _ in rows]).T
    form, season_rate = np.array([seasoning for _, _, seasoning in rows]).T
    smoothers = np.zeros((TABLE_ROWS, len(rows)))
    smoothers[ALPHA], smoothers[DAMPING], smoothers[MULTIPLIES] = alpha, damping, form == 2
    smoothers[BETA], smoothers[GAMMA] = alpha * trend_rate, (1 - alpha) * season_rate
    smoothers[PRICE] = _DRIFT_PRICE * drift
    if choices.is_robust:
        smoothers[CORRECTS], smoothers[TOLERANCE] = 1.0, np.where(alpha <= 0.5, 4.0, 0.0)
    return smoothers, drift, form.astype(np.int64)


def _seasonings(choices: Choices, has_season: bool, can_multiply: bool) -> Iterator[tuple[int, float]]:
    if choices.tries_no_season or not has_season:
        yield 0, 0.0
    if has_season:
        forms = sorted({2 if multiplies and can_multiply else 1 for multiplies in choices.multiplies})
        yield from product(forms, choices.season_rates)
