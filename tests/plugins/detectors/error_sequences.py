"""Made-up errors, and detectors run over them."""

import numpy as np

from tests.support import built_in
from workbench.detector import DRIFT


def error_detectors():
    """Every built-in detector that watches errors, with its defaults."""
    return [kind() for kind in built_in("detectors") if not kind.reads_features]


def mistakes(rates, rows_each, seed=1):
    """Independent errors of 0 or 1, at each rate in turn."""
    chances = np.repeat(rates, rows_each)
    return (np.random.default_rng(seed).random(len(chances)) < chances).astype(float)


def signals_of(detector, errors, stride=None):
    monitor, signals, done = detector.start(), np.full(len(errors), 9, np.uint8), 0
    while done < len(errors):
        part = slice(done, stride and done + stride)
        done += monitor.scan(errors[part], signals[part])
    return signals


def alarms_of(detector, errors):
    """The number of errors seen at each alarm."""
    return np.flatnonzero(signals_of(detector, errors) == DRIFT) + 1
