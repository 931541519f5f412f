"""Our generators against MOA's, with like settings, on one core. The target is 3 times."""

import os

from tests.benchmarks.peers import best_seconds, print_table, run_java
from workbench.cli.plugin_arguments import read_stream

ROWS = 500_000
RACES = {
    "SEA()": "SEAGenerator",
    "Agrawal(perturbation=0.1)": "AgrawalGenerator -p 0.05",
    "Hyperplane(speed=0.001)": "HyperplaneGenerator -t 0.001",
    "LED(swapped=4)": "LEDGeneratorDrift -d 4",
    "STAGGER()": "STAGGERGenerator",
    "Mixed()": "MixedGenerator",
    "Sine(irrelevant_features=2)": "SineGenerator",
    "RandomRBF()": "RandomRBFGenerator",
    "RandomRBF(speed=0.001)": "RandomRBFGeneratorDrift -s 0.001",
    "RandomTree()": "RandomTreeGenerator",
    "Waveform()": "WaveformGenerator",
}


def race(ours, theirs):
    # A JVM for each, so that its compiler sees one generator only.
    moa = float(run_java("GeneratorRace", ROWS, 6, theirs)[0][0])
    stream = read_stream(ours)
    rate = ROWS / best_seconds(lambda: sum(map(len, stream.start().batches(ROWS))), 0.5)
    return f"`{ours}`", f"{rate / 1e6:.1f}M", f"{moa / 1e6:.1f}M", f"{rate / moa:.1f}"


if __name__ == "__main__":
    # With a large young heap MOA spends most of its time touching new memory, and is several times slower.
    os.environ["JAVA_TOOL_OPTIONS"] = "-XX:+UseSerialGC -Xmn16m"
    print_table(["Generator", "Rows/s", "MOA", "Ratio"], (race(*pair) for pair in RACES.items()))
