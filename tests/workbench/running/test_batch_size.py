import pytest

from workbench.running.batch_size import BatchSizer


def settled_size(seconds_for, compiled=True):
    sizer = BatchSizer(None, watched=True, compiled=compiled)
    for _ in range(100):
        sizer.note(sizer.size, seconds_for(sizer.size))
    return sizer.size


def test_batches_settle_at_about_20_ms():
    assert settled_size(lambda rows: rows * 1e-5) == pytest.approx(2000, rel=0.1)


def test_a_fixed_cost_for_each_call_does_not_starve_the_run():
    assert settled_size(lambda rows: 0.05 + rows * 1e-5) >= 64


def test_only_slow_compiled_learners_get_longer_batches_and_none_over_80_ms():
    assert settled_size(lambda rows: rows * 4e-5) == 1500
    assert settled_size(lambda rows: rows * 1e-4) == pytest.approx(800, rel=0.1)
    assert settled_size(lambda rows: rows * 1e-4, compiled=False) == pytest.approx(200, rel=0.1)
