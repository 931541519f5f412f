import numpy as np
import pytest

from tests.plugins.streams.made_rows import rows
from workbench.batch import Batch
from workbench.cli.plugin_arguments import read_stream
from workbench.plugins.streams import RandomRBF, RandomTree

# The first class's share of 400,000 rows from the MOA of capymoa 0.15.1, by function, as printed by
# tests/benchmarks/java/GeneratorRace.java.
MOA_SHARES = {
    "SEA": [0.3581, 0.4253, 0.2974, 0.4620],
    "Agrawal": [0.6725, 0.3845, 0.5346, 0.3855, 0.4004, 0.4007, 0.4862, 0.9804, 0.4864, 0.9978],
    "STAGGER": [0.8880, 0.4448, 0.3339],
    "Mixed": [0.5311, 0.4689],
    "Sine": [0.4595, 0.5405, 0.5645, 0.4355],
}
MOA_BALANCE = {
    "Hyperplane": [0.4994, 0.5006],
    "LED": [0.0995, 0.0996, 0.0999, 0.1000, 0.0998, 0.1004, 0.1006, 0.0997, 0.0995, 0.1008],
    "Waveform": [0.3333, 0.3330, 0.3338],
} | {
    f"{name}(function={function})": [share, 1 - share]
    for name, shares in MOA_SHARES.items()
    for function, share in enumerate(shares, 1)
}


@pytest.mark.parametrize(("call", "expected"), MOA_BALANCE.items())
def test_class_balance_agrees_with_moa(call, expected):
    shares = np.bincount(rows(read_stream(call), 200_000).y.astype(int)) / 200_000
    assert shares == pytest.approx(expected, abs=0.009 * np.sqrt(expected[0] * (1 - expected[0])))


@pytest.mark.parametrize(
    ("generator", "mean", "spread"), [(RandomTree, 0.504, 0.076), (RandomRBF, 0.491, 0.076)]
)
def test_balance_varies_between_random_concepts_as_in_moa(generator, mean, spread):
    """MOA's figures are over 60 concepts, and ours are other concepts."""
    shares = [np.mean(rows(generator(concept=concept), 5000).y == 0) for concept in range(60)]
    assert np.mean(shares) == pytest.approx(mean, abs=0.04)
    assert np.std(shares) == pytest.approx(spread, abs=0.03)


@pytest.mark.parametrize(
    "call",
    [
        *MOA_SHARES,
        *("LED", "Waveform", "RandomTree", "Friedman", "Lag", "DeliveryDelays", "FlightDelays"),
        *("Hyperplane(speed=0.01)", "RandomRBF(speed=0.01)", "Drifting(at=[5000], width=9000)"),
        *("LabelNoise", "ClassImbalance", "IrrelevantFeatures", "InjectedDrift(at=[5000], width=9000)"),
    ],
)
def test_one_seed_gives_the_same_rows_singly_or_at_once(call):
    stream = read_stream(call)
    whole, source = rows(stream, 10_000, seed=3), stream.start(3)
    singly = Batch.join([source.read(1) for _ in range(10_000)])
    assert np.array_equal(whole.x, singly.x) and np.array_equal(whole.y, singly.y)
    assert not np.array_equal(whole.x, rows(stream, 10_000, seed=4).x)
