"""Exponential smoothing with a damped trend and two seasons, in error-correction form (Hyndman et al., 2008).

A smoother may also forecast its own errors by an autoregression, as in Taylor (2003). Smoothers are the
columns of a table, and these functions work on the eight from the column `first` on.
"""

from typing import NamedTuple

from workbench.arrays import Floats
from workbench.compiled import lean_inline_helper
from workbench.kernels.vector_memory import load, store
from workbench.kernels.vectors import Vector, larger, smaller, where

# The rows of the table. A lone error counts for at most TOLERANCE mean errors, and PRICE lowers a
# smoother's vote for what it has fitted.
ALPHA, BETA, GAMMA, DAMPING, MULTIPLIES, CORRECTS, TOLERANCE, PRICE = range(8)
LEVEL, TREND, _ERROR, _EARLIER_ERROR, _OUTLIER_SIDE = range(8, 13)
_VARIANCE, _COVARIANCE_1, _COVARIANCE_2, _COEFFICIENT_1, _COEFFICIENT_2, TABLE_ROWS = range(13, 19)

_SMALLEST_FACTOR, _LARGEST_FACTOR = 0.02, 50.0
_CORRELATION_MEMORY = 500.0
_STRONGEST_CORRELATION = 0.98


class Rates(NamedTuple):
    alpha: Vector
    beta: Vector
    gamma: Vector
    damping: Vector
    multiplies: Vector
    coefficient_1: Vector
    coefficient_2: Vector


class State(NamedTuple):
    level: Vector
    trend: Vector
    error: Vector
    earlier_error: Vector


class Seen(NamedTuple):
    """What is known as a value comes."""

    values: float
    """How many there have been."""
    span: float
    """Their range."""
    usual: Vector
    """Each smoother's mean error."""


@lean_inline_helper
def rates_of(smoothers: Floats, first: int) -> Rates:
    return Rates(
        load(smoothers, (ALPHA, first)),
        load(smoothers, (BETA, first)),
        load(smoothers, (GAMMA, first)),
        load(smoothers, (DAMPING, first)),
        load(smoothers, (MULTIPLIES, first)),
        load(smoothers, (_COEFFICIENT_1, first)),
        load(smoothers, (_COEFFICIENT_2, first)),
    )


@lean_inline_helper
def seasoned(rates: Rates, level: Vector, short: Vector, long: Vector) -> Vector:
    """A level with the two seasons' effects."""
    return where(rates.multiplies > 0.0, level * (1.0 + short) * (1.0 + long), level + short + long)


@lean_inline_helper
def stepped(rates: Rates, state: State) -> State:
    """A step later, if the error is as forecast."""
    error = rates.coefficient_1 * state.error + rates.coefficient_2 * state.earlier_error
    trend = rates.damping * state.trend
    return State(state.level + trend + rates.alpha * error, trend + rates.beta * error, error, state.error)


@lean_inline_helper
def state_after(smoothers: Floats, first: int, rates: Rates, steps: int) -> State:
    level, trend = load(smoothers, (LEVEL, first)), load(smoothers, (TREND, first))
    state = State(level, trend, load(smoothers, (_ERROR, first)), load(smoothers, (_EARLIER_ERROR, first)))
    for _ in range(steps):
        state = stepped(rates, state)
    return state


@lean_inline_helper
def project(
    smoothers: Floats, first: int, seasons: tuple[Floats, Floats], slot: int, lead: int, paths: Floats
) -> None:
    """Their forecasts for a slot that is `lead` steps ahead, and for the slots after it, a row each."""
    rates, (short, long) = rates_of(smoothers, first), seasons
    state = state_after(smoothers, first, rates, lead - 1)
    short_phase, long_phase = slot % len(short), slot % len(long)
    for step in range(len(paths)):
        state = stepped(rates, state)
        level = state.level + (1.0 - rates.alpha) * state.error
        effects = load(short, (short_phase, first)), load(long, (long_phase, first))
        store(paths, (step, first), seasoned(rates, level, effects[0], effects[1]))
        short_phase = short_phase + 1 if short_phase + 1 < len(short) else 0
        long_phase = long_phase + 1 if long_phase + 1 < len(long) else 0


@lean_inline_helper
def update(
    smoothers: Floats, first: int, short: Vector, long: Vector, lead: int, value: float, seen: Seen
) -> tuple[Vector, Vector, Vector]:
    """Learn a value. Returns what was forecast for it, and the seasons' new effects at its phases."""
    rates = rates_of(smoothers, first)
    level, trend, last, earlier = state_after(smoothers, first, rates, lead - 1)
    trend *= rates.damping
    level += trend
    expected = rates.coefficient_1 * last + rates.coefficient_2 * earlier
    forecast, multiplies = seasoned(rates, level + expected, short, long), rates.multiplies > 0.0
    factor = where(multiplies, (1.0 + short) * (1.0 + long), 1.0)
    error = expected + _believed(smoothers, first, value - forecast, seen.usual) / factor

    # The level starts as a plain mean, and after a gap it is less sure.
    alpha = larger(rates.alpha, 1.0 / (seen.values + 1.0))
    alpha = alpha if lead == 1 else lead * alpha / (1.0 + (lead - 1) * alpha)
    store(smoothers, (LEVEL, first), level + alpha * error)
    store(smoothers, (TREND, first), within(trend + rates.beta * error * (1.0 / lead), -seen.span, seen.span))
    store(smoothers, (_ERROR, first), error)
    store(smoothers, (_EARLIER_ERROR, first), last)
    if smoothers[CORRECTS, first]:
        scale = factor / seen.usual
        _note_error(smoothers, first, error * scale, last * scale, earlier * scale)

    change = rates.gamma * error
    growth = where(level > 0.0, 1.0 + change / level, 1.0)
    return (
        forecast,
        where(multiplies, _grown(short, growth), within(short + change, -seen.span, seen.span)),
        where(multiplies, _grown(long, growth), within(long + change, -seen.span, seen.span)),
    )


@lean_inline_helper
def refit_correction(smoothers: Floats, first: int, count: float) -> None:
    """Solve the Yule-Walker equations, with each partial correlation shrunk as far as it could be chance."""
    variance = larger(load(smoothers, (_VARIANCE, first)), 1e-300)
    lag_1 = within(load(smoothers, (_COVARIANCE_1, first)) / variance, -0.99, 0.99)
    lag_2 = (load(smoothers, (_COVARIANCE_2, first)) / variance - lag_1 * lag_1) / (1.0 - lag_1 * lag_1)
    coefficient_2 = _shrunk(lag_2, count / 2.0)
    store(smoothers, (_COEFFICIENT_1, first), _shrunk(lag_1, count) * (1.0 - coefficient_2))
    store(smoothers, (_COEFFICIENT_2, first), coefficient_2)


@lean_inline_helper
def within(values: Vector, lowest: float, highest: float) -> Vector:
    """NaN becomes the lowest."""
    return smaller(larger(values, lowest), highest)


@lean_inline_helper
def _believed(smoothers: Floats, first: int, error: Vector, usual: Vector) -> Vector:
    """An outlier is cut down to size, unless the value before was one on the same side."""
    limit = load(smoothers, (TOLERANCE, first)) * usual
    side = where((limit > 0.0) & (abs(error) > limit), where(error > 0.0, 1.0, -1.0), 0.0)
    is_lone = (abs(side) > 0.0) & (side * load(smoothers, (_OUTLIER_SIDE, first)) <= 0.0)
    store(smoothers, (_OUTLIER_SIDE, first), side)
    return where(is_lone, side * limit, error)


@lean_inline_helper
def _note_error(smoothers: Floats, first: int, error: Vector, last: Vector, earlier: Vector) -> None:
    """All three are in mean errors. Large ones count less, rather than being cut, to keep their ratios."""
    weight = 50.0 / (50.0 + error * error + last * last + earlier * earlier)
    fading, terms = (
        1.0 - 1.0 / _CORRELATION_MEMORY,
        ((error * error + last * last) * 0.5, error * last, error * earlier),
    )
    for lag, term in enumerate(terms):
        moment = load(smoothers, (_VARIANCE + lag, first))
        store(
            smoothers,
            (_VARIANCE + lag, first),
            where(weight > 1e-12, fading * moment + weight * term, moment),
        )


@lean_inline_helper
def _shrunk(correlation: Vector, count: float) -> Vector:
    strength = min(count, _CORRELATION_MEMORY) * correlation * correlation * 0.5
    shrunk = where(strength > 1.0, correlation * (1.0 - 1.0 / strength), 0.0)
    return within(shrunk, -_STRONGEST_CORRELATION, _STRONGEST_CORRELATION)


@lean_inline_helper
def _grown(effect: Vector, growth: Vector) -> Vector:
    return within((1.0 + effect) * growth, _SMALLEST_FACTOR, _LARGEST_FACTOR) - 1.0
