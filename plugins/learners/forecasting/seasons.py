"""Finding the seasons of a series, and their shapes.

The series is first whitened: its trend is taken out, and so is the share of each value that the one before
explains. A harmonic of a true season then stands out from noise that is about equally strong at all of them.
"""

from collections.abc import Sequence

import numpy as np

from workbench.arrays import Floats
from workbench.compiled import kernel, summing
from workbench.plugins.learners.coordinates import dot
from workbench.plugins.learners.forecasting.cadence import LONGEST_SEASON

_HARMONIC_PRICE = 2.0
"""The power that a harmonic must have to count, where that of noise is 1."""
_EVIDENCE_FOR_CALENDAR, _EVIDENCE_FOR_OTHERS, _EVIDENCE_FOR_SECOND = 2.0, 10.0, 8.0
_FEWEST_VALUES = 8


def find_seasons(values: Floats, likely: Sequence[int]) -> tuple[int, ...]:
    """Up to two lengths, the shorter first. Those that the calendar makes `likely` need less evidence."""
    if len(values) < _FEWEST_VALUES:
        return ()
    values = tamed(values)
    values = (values - values.mean()) / (np.ptp(values) or 1.0)
    likely = [length for length in likely if len(values) >= 1.5 * length + 2]
    noise = _clipped(_whitened(values)[0])
    first = next((each for each in likely if _evidence(noise, each) > _EVIDENCE_FOR_CALENDAR), None)
    if not (first := first or _best_season(noise, [], _EVIDENCE_FOR_OTHERS)):
        return ()
    noise = _clipped(_whitened(_without(values, season_shape(values, first, 0.0)[0]))[0])
    second = _best_season(noise, [length for length in likely if length != first], 2.5 * _EVIDENCE_FOR_OTHERS)
    return (first,) if not second or second == first else (min(first, second), max(first, second))


def season_shapes(values: Floats, seasons: Sequence[int]) -> tuple[list[Floats], Floats, float]:
    """Each season's shape from the first value on, the values without them, and their degrees of freedom."""
    shapes: list[Floats] = []
    freedom = 0.0
    for length in seasons:
        shape, own = season_shape(values, length)
        shapes, freedom, values = [*shapes, shape], freedom + own, _without(values, shape)
    return shapes, values, freedom


def season_shape(values: Floats, length: int, shrinkage: float = 1.0) -> tuple[Floats, float]:
    """What a season adds at each phase, and its degrees of freedom.

    Harmonics are shrunk as far as they could be noise (a Wiener filter).
    """
    shape, unit = np.zeros(length), float(np.ptp(values))
    if len(values) < length + 3 or not unit:
        return shape, 0.0
    values, turns = values / unit, np.exp(-2j * np.pi / length * np.arange(length // 2 + 1))
    for _ in range(2):  # The second round's trend and whitening are not misled by the season itself.
        noise, memory = _whitened(_without(values, shape))
        harmonics, power = _harmonics(_with_season(noise, shape, memory), length)
        gains = 1.0 - shrinkage / np.maximum(power, shrinkage + 1e-9)
        harmonics[1:] *= gains / (1.0 - memory * turns[1:])
        harmonics[0] = 0.0
        shape = np.fft.irfft(harmonics, length)
    return shape * unit, 2.0 * float(gains.sum())


def tamed(values: Floats) -> Floats:
    """With gaps bridged by straight lines, and wild values moved in."""
    known = np.flatnonzero(values == values)
    if len(known) >= _FEWEST_VALUES:
        ordered, tail = np.sort(values[known]), 1 + len(known) // 100
        low, high = ordered[tail], ordered[-1 - tail]
        values = np.clip(values, 2 * low - high, 2 * high - low)
    return values if len(known) == len(values) else np.interp(np.arange(len(values)), known, values[known])


@kernel
def slope_of(values: Floats) -> float:
    count, covariance = len(values), 0.0
    for step in range(count):
        covariance += (step - (count - 1) / 2) * values[step]
    return covariance / (count * (count**2 - 1.0) / 12) if count > 1 else 0.0


@kernel
def _without(values: Floats, shape: Floats) -> Floats:
    rest = np.empty(len(values))
    for step in range(len(values)):
        rest[step] = values[step] - shape[step % len(shape)]
    return rest


@kernel
def _whitened(values: Floats) -> tuple[Floats, float]:
    """One for each value but the first, and the share of the value before that was taken off."""
    flat, noise, slope = np.empty(len(values)), np.empty(len(values) - 1), slope_of(values)
    for step in range(len(flat)):
        flat[step] = values[step] - slope * step
    _centre(flat)
    memory = min(max(dot(flat[1:], flat[:-1]) / (dot(flat, flat) + 1e-24), 0.0), 1.0)
    for step in range(len(noise)):
        noise[step] = flat[step + 1] - memory * flat[step]
    _centre(noise)
    return noise, memory


@kernel
def _clipped(noise: Floats) -> Floats:
    clipped, fence = np.empty(len(noise)), 0.0
    for value in noise:
        fence += 4.0 * abs(value) / len(noise)
    for step in range(len(noise)):
        clipped[step] = min(max(noise[step], -fence), fence)
    _centre(clipped)
    return clipped


@kernel
def _with_season(noise: Floats, shape: Floats, memory: float) -> Floats:
    """The season put back, whitened as the noise was. Where it was out, what is left can be clipped."""
    whole = _clipped(noise) if dot(shape, shape) else noise.copy()
    for step in range(len(whole)):
        whole[step] += shape[(step + 1) % len(shape)] - memory * shape[step % len(shape)]
    return whole


@kernel
def _phase_means(noise: Floats, length: int) -> tuple[Floats, float]:
    """And the variance of the noise around them."""
    means, squares = np.zeros(length), 0.0
    for first in range(min(length, len(noise))):
        at_phase, mean = noise[first::length], 0.0
        for value in at_phase:
            mean += value / len(at_phase)
        for value in at_phase:
            squares += (value - mean) ** 2
        means[(first + 1) % length] = mean
    # With few cycles, what is left says little of the noise, so it leans towards the whole variance.
    return means, (squares + 2.0 * dot(noise, noise) / len(noise)) / (len(noise) - length + 2.0) + 1e-20


@summing
def _centre(values: Floats) -> None:
    mean = 0.0
    for step in range(len(values)):
        mean += values[step]
    mean /= len(values)
    for step in range(len(values)):
        values[step] -= mean


def _harmonics(noise: Floats, length: int) -> tuple[np.ndarray, Floats]:
    """Those of the mean at each phase, and the power of each but the constant over that of the noise."""
    means, variance = _phase_means(noise, length)
    harmonics = np.fft.rfft(means)
    return harmonics, np.abs(harmonics[1:]) ** 2 * (len(noise) / length**2 / variance)


def _evidence(noise: Floats, length: int) -> float:
    return float((_harmonics(noise, length)[1] - _HARMONIC_PRICE).cumsum().max())


def _best_season(noise: Floats, likely: Sequence[int], needed: float) -> int | None:
    """Among the likely lengths, the peaks of the autocorrelation, and that of the spectrum."""
    size = 1 << (3 * len(noise)).bit_length()
    spectrum = np.abs(np.fft.rfft(noise, size)) ** 2
    longest = min(int(len(noise) / 2.5), LONGEST_SEASON)
    echoes = np.fft.irfft(spectrum)[: longest + 2]
    peaks = 2 + np.flatnonzero((echoes[2:-1] > echoes[1:-2]) & (echoes[2:-1] >= echoes[3:]))
    period = size / (1 + int(spectrum[1:].argmax()))
    found = {*peaks[np.argsort(-echoes[peaks])[:3]].tolist(), int(period), int(period) + 1}
    margins = {each: _evidence(noise, each) - needed for each in found if 2 <= each <= longest}
    margins |= {each: 1.2 * _evidence(noise, each) - _EVIDENCE_FOR_SECOND for each in likely}
    best = max(sorted(margins), key=margins.__getitem__, default=None)
    return best if best and margins[best] > 0 else None
