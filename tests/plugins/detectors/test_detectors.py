import numpy as np
import pytest
from pydantic import ValidationError

from tests.plugins.detectors import slow_detectors
from tests.plugins.detectors.error_sequences import alarms_of, error_detectors, mistakes, signals_of
from workbench.detector import DRIFT, STABLE
from workbench.errors import WorkbenchError
from workbench.plugins.detectors import (
    ADWIN,
    DDM,
    EDDM,
    HDDMA,
    KSWIN,
    RDDM,
    SEED,
    STEPD,
    FeatureShift,
    PageHinkley,
)
from workbench.plugins.detectors import adaptive_window as adaptive

DEFAULTS = error_detectors()
TUNED = [
    ADWIN(delta=0.3),
    DDM(warm_up=5, warning_level=1, drift_level=1.5),
    KSWIN(window=60, recent=20, alpha=0.01),
    PageHinkley(threshold=5, fading=0.99),
    RDDM(warm_up=30, longest_concept=300, kept_rows=100, longest_warning=12),
    SEED(block=8, merge_every=10, merge_step=0.03),
]
RATES = [0.1, 0.6, 0.2, 0.05, 0.5, 0.1, 0.3, 0.9]


def each(detectors):
    return pytest.mark.parametrize("detector", detectors, ids=repr)


def twin_signals(detector, errors):
    return list(getattr(slow_detectors, detector.label().lower())(detector, errors.tolist()))


@each(DEFAULTS + TUNED)
def test_signals_equal_the_slow_twins_wherever_batches_are_cut(detector):
    errors = mistakes(RATES, 600)
    expected = twin_signals(detector, errors)
    assert DRIFT in expected
    for stride in (None, 1, 37):
        assert signals_of(detector, errors, stride).tolist() == expected


@each([detector for detector in DEFAULTS if not detector.counts_mistakes])
def test_graded_errors_give_the_slow_twins_signals(detector):
    errors = np.random.default_rng(2).beta(np.repeat([0.3, 6, 1, 9], 600), 2)
    expected = twin_signals(detector, errors)
    assert DRIFT in expected
    assert signals_of(detector, errors).tolist() == expected


@each(DEFAULTS)
@pytest.mark.parametrize("error", [0.0, 1.0])
def test_constant_errors_raise_nothing(detector, error):
    assert (signals_of(detector, np.full(1000, error)) == STABLE).all()


@each(DEFAULTS)
def test_it_fires_at_a_rise_and_then_settles(detector):
    runs = [alarms_of(detector, mistakes([0.1, 0.5], [2000, 8000], seed)) for seed in range(20)]
    assert all(((alarms > 2000) & (alarms <= 2500)).any() for alarms in runs)
    # A detector that stayed alarmed would fire after each warm-up, many times in 1,000 rows.
    assert np.mean([(alarms > 3000).sum() for alarms in runs]) < 7


@each(DEFAULTS)
def test_a_falling_error_rate_adds_no_alarm(detector):
    def count(rates):
        runs = [alarms_of(detector, mistakes(rates, 2000, seed)) for seed in range(30)]
        return sum(((alarms > 2050) & (alarms <= 2500)).sum() for alarms in runs)

    # Some detectors raise false alarms on any noisy errors, falling or not.
    by_chance = count([0.1, 0.1])
    assert count([0.5, 0.1]) <= by_chance + 2 * np.sqrt(by_chance)
    steady_fall = np.concatenate([np.tile([0.0] * gap + [1.0], 300) for gap in (1, 4, 19)])
    assert not len(alarms_of(detector, steady_fall))


@each([ADWIN(), DDM()])
def test_a_noisy_fall_never_raises_an_alarm(detector):
    for seed in range(30):
        assert not (alarms_of(detector, mistakes([0.5, 0.1], 3000, seed)) > 3050).any()


@each(DEFAULTS)
def test_a_reading_is_finite_and_moves_towards_its_threshold(detector):
    def room():
        reading = monitor.reading()
        return abs(reading.thresholds["drift"] - reading.value)

    monitor = detector.start()
    assert np.isfinite([monitor.reading().value, *monitor.reading().thresholds.values()]).all()
    errors = np.concatenate([np.tile([0.0, 0, 0, 0, 1], 256), np.tile([1.0, 0], 60), np.ones(900)])
    first_alarm = alarms_of(detector, errors)[0]
    for error in errors[:1282]:
        monitor.update(error)
    calm = room()
    for error in errors[1282 : first_alarm - 1]:
        monitor.update(error)
    assert room() < calm
    assert monitor.update(errors[first_alarm - 1]) == DRIFT


@each(DEFAULTS)
@pytest.mark.parametrize("value", [100.0, -0.1, np.nan])
def test_a_value_that_is_no_error_is_refused(detector, value):
    with pytest.raises(WorkbenchError, match=f"from 0 to 1, and was given {value}"):
        detector.start().update(value)


def test_feature_shift_takes_any_reading():
    monitor = FeatureShift().start()
    readings = np.random.default_rng(0).normal(np.repeat([100, 200], 1000))
    assert [row for row, value in enumerate(readings) if monitor.update(value) == DRIFT] == [1499]


def test_the_shared_window_holds_what_its_twin_holds():
    values = np.random.default_rng(3).normal(np.repeat([5, 9, 2], 500), 1)
    values[700] = 1e12
    windows, twin = adaptive.new_windows(3), slow_detectors.SlowWindow(0.01)
    for value in values:
        assert bool(adaptive.add_value(windows, 1, value, 0.01)) == twin.add(value)
        assert adaptive.window_width(windows, 1) == len(twin.values)
    assert adaptive.window_mean(windows, 1) == pytest.approx(np.mean(twin.values))
    assert adaptive.window_variance(windows, 1) == pytest.approx(np.var(twin.values))
    assert not windows[[0, 2]].any()
    adaptive.clear_window(windows, 1)
    adaptive.add_value(windows, 1, 4.0, 0.01)
    assert (adaptive.window_width(windows, 1), adaptive.window_mean(windows, 1)) == (1, 4)


def test_the_shared_window_forgets_quietly_when_it_is_full():
    monitor, errors = ADWIN().start(), np.tile([0.0, 1.0], 500_000)
    for _ in range(7):
        assert monitor.scan(errors, np.zeros(len(errors), np.uint8)) == len(errors)
    assert 4e6 < adaptive.window_width(monitor.windows, 0) < 6e6


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (DDM, {"warning_level": 4}),
        (EDDM, {"warning_ratio": 0.5}),
        (HDDMA, {"drift_alpha": 0.1}),
        (STEPD, {"warning_alpha": 0.001}),
        (KSWIN, {"window": 100}),
    ],
)
def test_settings_that_contradict_each_other_are_refused(kind, settings):
    with pytest.raises(ValidationError, match="must"):
        kind(**settings)
