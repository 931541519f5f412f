"""Detectors: speed and alarms beside MOA and River, delay against false alarms, and late labels' cost.

Give any of speed, quality and late as arguments to run only those parts.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from tests.benchmarks.peers import best_seconds, print_table, run_java
from tests.plugins.detectors.error_sequences import alarms_of, error_detectors, mistakes, signals_of
from workbench import run
from workbench.detector import DRIFT, WARNING
from workbench.plugins.evaluators import Chunks, Prequential
from workbench.plugins.learners import HoeffdingTree
from workbench.plugins.streams import SEA, Agrawal

MOA_NAMES = {
    "ADWIN": "ADWINChangeDetector",
    "CUSUM": "CusumDM",
    "DDM": "DDM",
    "EDDM": "EDDM",
    "HDDMA": "HDDM_A_Test",
    "HDDMW": "HDDM_W_Test",
    "PageHinkley": "PageHinkleyDM",
    "RDDM": "RDDM",
    "SEED": "SEEDChangeDetector",
    "STEPD": "STEPD",
}
TRIALS, STABLE_ROWS, CHANGED_ROWS = 100, 10_000, 5_000


def moa_signals(name, sequences):
    """MOA's rows per second, and its signals."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "errors"
        sequences.astype(np.uint8).tofile(path)
        [[seconds]] = run_java("DetectorRace", path, sequences.shape[1], MOA_NAMES[name])
        return sequences.size / float(seconds), np.fromfile(path, np.uint8).reshape(sequences.shape)


def river_rate(name, errors):
    from river import drift

    kind = getattr(drift, name, None) or getattr(drift.binary, name, None)
    if kind is None:
        return None
    values, times = errors[: 1_000 if name == "KSWIN" else None].astype(int).tolist(), []
    for _ in range(3):
        update, started = kind().update, time.perf_counter()
        for value in values:
            update(value)
        times.append(time.perf_counter() - started)
    return len(values) / min(times)


def signals_by_sequence(detector, sequences):
    return [signals_of(detector, errors) for errors in sequences]


def speed_rows():
    rates = np.random.default_rng(1).choice([0.03, 0.1, 0.2, 0.3, 0.5], (20, 5))
    sequences = np.array([mistakes(each, 10_000, seed) for seed, each in enumerate(rates)])
    for detector in error_detectors():
        name, work = detector.label(), partial(signals_by_sequence, detector, sequences)
        ours, signals = sequences.size / best_seconds(work, 0.3), np.array(work())
        moa, theirs = moa_signals(name, sequences) if name in MOA_NAMES else (None, None)
        river = river_rate(name, sequences[0])
        peer = max(moa or 0, river or 0)
        shown = [f"{rate / 1e6:.3g}M" if rate else "–" for rate in (ours, moa, river)]
        agreement = [_agreement(signals == each, theirs == each) if moa else "–" for each in (DRIFT, WARNING)]
        yield name, *shown, f"{ours / peer:.1f}" if peer else "–", *agreement


def _agreement(ours, theirs):
    return f"{ours.sum():,} / {theirs.sum():,} / {(ours & theirs).sum():,}"


def quality_rows():
    def trials(detector, rates, rows):
        return [alarms_of(detector, mistakes(rates, rows, seed)) for seed in range(TRIALS)]

    def delay(detector, rates, rows):
        later = [alarms[alarms > STABLE_ROWS] for alarms in trials(detector, rates, rows)]
        delays = [alarms[0] - STABLE_ROWS for alarms in later if len(alarms)]
        return f"{median(delays):,.0f} ({len(delays) / TRIALS:.0%})" if delays else "– (0%)"

    ramp = [0.1, *np.linspace(0.1, 0.3, CHANGED_ROWS)], [STABLE_ROWS, *[1] * CHANGED_ROWS]
    steps = [([0.1, rate], [STABLE_ROWS, CHANGED_ROWS]) for rate in (0.5, 0.2)]
    for detector in error_detectors():
        quiet = [sum(map(len, trials(detector, [rate], 100_000))) / TRIALS for rate in (0.1, 0.3)]
        delays = [delay(detector, *change) for change in (*steps, ramp)]
        yield detector.label(), *delays, *(f"{count:.2f}" for count in quiet)


def late_label_rows():
    evaluators = [Prequential(delay=delay) for delay in (1, 1_000, 100_000)] + [Chunks()]
    for stream in (SEA(), Agrawal()):
        prompt, *late = (
            best_seconds(partial(run, stream, HoeffdingTree(), evaluator, instances=500_000))
            for evaluator in (Prequential(), *evaluators)
        )
        yield stream.label(), *(f"{seconds / prompt:.2f}" for seconds in late)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["speed", "quality", "late"]
    if "speed" in parts:
        header = ["Detector", "Errors/s", "MOA", "River", "Times the faster (target 2)"]
        print_table([*header, "Alarms: ours / MOA's / both", "Rows in warning"], speed_rows())
    if "quality" in parts:
        header = ["Detector", "0.1 to 0.5", "0.1 to 0.2", "0.1 to 0.3, gradually"]
        print_table([*header, "False alarms at 0.1", "At 0.3"], quality_rows())
    if "late" in parts:
        header = ["Time over prompt labels (target 2)", "Delay 1", "Delay 1,000", "Delay 100,000", "Chunks"]
        print_table(header, late_label_rows())
