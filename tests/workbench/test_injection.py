import numpy as np
import pytest

from workbench import Experiment, Run, WorkbenchError, run
from workbench.batch import Batch
from workbench.events import Drift
from workbench.injection import inject_drift
from workbench.plugins.learners import NoChange
from workbench.plugins.streams import LED, SEA, Agrawal, ClassImbalance, Drifting, Friedman, InjectedDrift


def watched(experiment, batch_size):
    running, seen = Run(experiment, batch_size=batch_size), []
    running.listeners.append(lambda report: seen.append(report.plans[0].batch))
    return running, seen


@pytest.mark.parametrize(
    "stream",
    [
        Agrawal(),
        Friedman(),
        ClassImbalance(stream=Drifting(at=[9000], width=4000)),
        InjectedDrift(stream=LED(), at=[1000, 15_000]),
        InjectedDrift(change="features", at=[3000], width=5000),
    ],
    ids=repr,
)
def test_a_run_with_injected_drift_can_be_repeated(stream):
    live, seen = watched(Experiment(stream=stream, learners=[NoChange()], instances=20_000, seed=5), 777)
    injected = []
    for change in ["labels", "features", "labels", "labels", "features"]:
        for _ in range(3):
            live.advance()
        injected.append(inject_drift(live, change))
        assert injected[-1] == Drift(live.instances)
    result = list(live)[-1]
    again, seen_again = watched(Experiment.from_toml(result.experiment.to_toml()), 5000)
    repeated = list(again)[-1]
    first, second = Batch.join(seen), Batch.join(seen_again)
    assert np.array_equal(first.x, second.x) and np.array_equal(first.y, second.y)
    assert np.array_equal(first.position, np.arange(20_000))
    assert result.curves.equals(repeated.curves)
    assert result.drifts == repeated.drifts and set(injected) <= set(result.drifts)


def test_the_change_begins_at_the_next_row():
    live, seen = watched(Experiment(stream=SEA(noise=0), learners=[NoChange()]), 100)
    live.advance()
    inject_drift(live)
    live.advance()
    batch = Batch.join(seen)
    assert np.array_equal(batch.y, (batch.x[:, :2].sum(axis=1) > 8) ^ (batch.position >= 100))


def test_many_injections_do_not_nest_deeper():
    live, _ = watched(Experiment(stream=SEA(), learners=[NoChange()], instances=1000), 10)
    for change in ["labels", "features"] * 20:
        live.advance()
        inject_drift(live, change)
    assert len(list(live.experiment.stream.parts())) == 2
    assert len(run(live.experiment).drifts) == 40


def test_a_refused_injection_changes_nothing():
    live, _ = watched(Experiment(stream=SEA(), learners=[NoChange()]), 10)
    with pytest.raises(WorkbenchError, match="No row has come"):
        inject_drift(live)
    live.advance()
    inject_drift(live)
    with pytest.raises(WorkbenchError, match="already"):
        inject_drift(live)
    live.stop()
    with pytest.raises(WorkbenchError, match="has ended"):
        inject_drift(live)
    assert live.experiment.stream == InjectedDrift(stream=SEA(), at=[10])
