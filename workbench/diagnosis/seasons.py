"""Cycles in a signal, which are taken out before changes are looked for."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from workbench.arrays import Floats
from workbench.diagnosis.noise import rough_noise
from workbench.diagnosis.partition import PENALTY, best_step, partition

_FEWEST_CYCLES, _MANY_CYCLES = 1.7, 5.5
"""Between these, a cycle must explain the signal better than steps do. Above, a sharp peak is enough."""
_SHARPNESS = 30.0
"""How many times the power of the frequencies around it a peak must have."""
_STEP_PRICE, _WAVE_PRICE = 11.0, 15.0
"""In long-run variances. The first wave is free: to mimic steps takes overtones."""
_ABRUPT = 0.75
_MOST_WAVES, _TONES, _MOST_STEPS = 12, 4, 4
_PADDING, _SLOW_POINTS, _PHASES = 4, 256, 12


class Wave(NamedTuple):
    period: float
    """In rows of the sample."""
    amplitude: complex

    def at(self, places: Floats) -> Floats:
        turns = places * (1 / self.period) + np.angle(self.amplitude) / (2 * np.pi)
        turns -= np.rint(turns)
        return np.multiply(np.cos(_angles(turns)), abs(self.amplitude), dtype=np.float64)


def _angles(turns: Floats) -> NDArray[np.float32]:
    """In single precision, for which NumPy's sines are ten times as fast."""
    return np.multiply(turns, 2 * np.pi, dtype=np.float32)


def without_seasons(values: Floats, calendar: Sequence[float] = ()) -> tuple[Floats, list[Wave]]:
    """`calendar` has the rows in a day, a week and so on. A cycle of such a length is always a season."""
    places, steady = np.arange(len(values), dtype=np.float64), values
    waves: list[Wave] = []
    for find in (_sharp_waves, _slow_waves, _sharp_waves, _slow_waves):
        found = find(steady)
        steady, waves = steady - season_at(found, places), waves + found
        if find is _slow_waves and not waves:
            break
    if not waves or any(abs(wave.period / period - 1) < 0.05 for wave in waves for period in calendar):
        return steady, waves
    # Regimes that take turns at even intervals look like waves too, but steps fit them better.
    noise = rough_noise(steady)
    cuts = partition(values, rough_noise(values))[0]
    if not 1 < len(_stretches(values, cuts)) <= 2 * _MANY_CYCLES:
        return steady, waves
    others = _sharp_waves(values - _levels(values, cuts))
    stepped = values - season_at(others, places)
    if _are_abrupt(stepped, cuts) and _misfit(stepped, others, noise) < _misfit(steady, waves, noise):
        return stepped, others
    return steady, waves


def _are_abrupt(values: Floats, cuts: list[int]) -> bool:
    """Whether most of each step is taken close to its cut, as it is not where steps follow a wave."""
    near = whole = 0.0
    for before, after in pairwise(_stretches(values, cuts)):
        rise, reach = after.mean() - before.mean(), max(min(len(before), len(after)) // 8, 1)
        near += reach * rise * (after[:reach].mean() - before[-reach:].mean())
        whole += reach * rise**2
    return near > _ABRUPT * whole


def _stretches(values: Floats, cuts: list[int]) -> list[Floats]:
    """Without slivers, since a step inside a block shows as two cuts."""
    return [part for part in np.split(values, cuts) if len(part) > len(values) / 200]


def _misfit(values: Floats, waves: list[Wave], noise: float) -> float:
    """The squared error of the best steps, with a price for each step and each wave."""
    cuts, cost = partition(values, noise)
    return cost + noise * ((_STEP_PRICE - PENALTY) * len(cuts) + _WAVE_PRICE * len(waves[1:]))


def _levels(values: Floats, cuts: list[int]) -> Floats:
    return np.concatenate([np.full(len(part), part.mean()) for part in np.split(values, sorted(cuts))])


def _sharp_waves(values: Floats) -> list[Wave]:
    """Peaks of the periodogram that tower over the frequencies on both sides, unlike those of dependence."""
    length = fft.next_fast_len(_PADDING * len(values), real=True)
    power = np.abs(fft.rfft((values - values.mean()).astype(np.float32), length)).astype(np.float64) ** 2
    is_peak = (power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:])
    peaks = 1 + np.flatnonzero(is_peak & (power[1:-1] > _SHARPNESS * np.median(power[::_PADDING])))
    peaks = peaks[peaks >= _MANY_CYCLES * _PADDING]
    waves: list[Wave] = []
    for peak in peaks[np.argsort(-power[peaks])][: 5 * _MOST_WAVES]:
        reach = min(peak * 2 // 3, 40 * _PADDING)
        below, above = power[peak - reach : peak], power[peak + 1 : peak + 1 + 2 * reach]
        background = np.sqrt(np.median(below) * np.median(above))
        is_highest = power[peak] >= power[peak - 3 * _PADDING : peak + 3 * _PADDING].max()
        if is_highest and power[peak] > _SHARPNESS * background and len(waves) < _MOST_WAVES:
            left, top, right = np.log(power[peak - 1 : peak + 2] + 1e-30)
            period = length / (peak + (left - right) / (2 * (left - 2 * top + right)))
            turns = np.exp(-2j * np.pi / period * np.arange(len(values)))
            waves.append(Wave(float(period), complex(2 * np.mean((values - values.mean()) * turns))))
    return waves


def _slow_waves(values: Floats) -> list[Wave]:
    """A season of few cycles, if it and any steps fit better than steps alone."""
    noise, places = rough_noise(values), np.arange(len(values), dtype=np.float64)
    cuts, cost = partition(values, noise)
    if not cuts:
        return []
    alone = waves = _fit_slow_waves(values, [], noise)
    other_cuts = partition(values - season_at(waves, places), noise)[0]
    for _ in range(3):
        # Beside all the steps of a staircase, the waves would have nothing left to explain.
        waves = _fit_slow_waves(values, _largest(other_cuts, values - season_at(waves, places)), noise)
        other_cuts, other_cost = partition(values - season_at(waves, places), noise)
    # A staircase fitted to a slope leaves teeth, which are no season.
    season = season_at(waves, places)
    is_same = np.std(season - season_at(alone, places)) < 0.8 * season.std()
    is_simpler = len(other_cuts) < len(cuts) and other_cost + PENALTY * noise * len(waves) / 2 < cost
    if not (is_same and is_simpler):
        return []
    return waves if _repeats(values, season, _largest(other_cuts, values - season), waves[0].period) else []


def _repeats(values: Floats, season: Floats, cuts: list[int], period: float) -> bool:
    """Whether each cycle is like the next. Waves alone can mimic any shape that is seen less than twice."""
    if len(values) > 3 * period:
        return True
    levels = _levels(values - season, cuts)
    size = max(round(period / _PHASES), 1)
    means = (values - levels)[: len(values) // size * size].reshape(-1, size).mean(axis=1)
    lag = round(period / size)
    return bool(np.mean((means[lag:] - means[:-lag]) ** 2) < 0.5 * means.var())


def _largest(cuts: list[int], values: Floats) -> list[int]:
    gains = [
        best_step(values, low, high).gain
        for low, high in zip([0, *cuts], [*cuts[1:], len(values)], strict=False)
    ]
    return [cuts[place] for place in np.argsort(gains[: len(cuts)])[-_MOST_STEPS:]]


def _fit_slow_waves(values: Floats, cuts: list[int], noise: float) -> list[Wave]:
    """Least squares for each period and its overtones, beside a level for each stretch, or else a slope."""
    size = max(len(values) // _SLOW_POINTS, 1)
    means = values[: len(values) // size * size].reshape(-1, size).mean(axis=1)
    places = np.arange(len(means)) * size + (size - 1) / 2
    others = [1.0 * (places >= cut) for cut in cuts] or [places]
    basis = np.linalg.qr(np.column_stack([np.ones(len(means)), *others]))[0]

    def best_of(cycles: Floats, tones: int) -> tuple[float, Floats]:
        angles = _angles(np.outer(cycles / len(values), np.arange(1, tones + 1))[..., None] * places)
        waves = np.concatenate([np.cos(angles), -np.sin(angles)], axis=1, dtype=np.float64)
        waves -= waves @ basis @ basis.T
        products, grams = waves @ means, waves @ waves.transpose(0, 2, 1) + 1e-6 * np.eye(2 * tones)
        weights = np.linalg.solve(grams, products[..., None])[..., 0]
        best = int(np.argmax((weights * products).sum(axis=1)))
        return float(cycles[best]), weights[best]

    cycles = best_of(np.arange(_FEWEST_CYCLES, 2 * _MANY_CYCLES, 0.1), 1)[0]
    cycles, weights = best_of(np.maximum(cycles + np.linspace(-0.3, 0.3, 41), _FEWEST_CYCLES), _TONES)
    waves = [
        Wave(len(values) / cycles / (tone + 1), complex(*weights[tone::_TONES])) for tone in range(_TONES)
    ]
    return [waves[0], *(wave for wave in waves[1:] if abs(wave.amplitude) ** 2 / 2 * len(values) > 6 * noise)]


def season_at(waves: list[Wave], places: Floats) -> Floats:
    return sum((wave.at(places) for wave in waves), np.zeros(len(places)))
