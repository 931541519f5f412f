"""OnDrift's strategies side by side: the accuracy behind its default."""

from statistics import fmean

from tests.benchmarks.peers import DATA, print_table
from workbench import run
from workbench.plugins.detectors import ADWIN, DDM
from workbench.plugins.learners import HoeffdingTree, OnDrift
from workbench.plugins.streams import SEA, STAGGER, Agrawal, Drifting, File, Hyperplane, Sine

STRATEGIES = ("reset", "from_warning", "catch_up")
SEEDS = range(1, 6)


def streams():
    def changing(generator, functions, width=0):
        concepts = [generator(function=function) for function in functions]
        return Drifting(concepts=concepts, at=[15_000, 30_000, 45_000], width=width)

    yield "SEA, no drift", SEA()
    yield "SEA, abrupt", changing(SEA, (1, 4, 3, 2))
    yield "STAGGER, abrupt", changing(STAGGER, (1, 2, 3, 1))
    yield "Sine, abrupt", changing(Sine, (1, 2, 3, 4))
    yield "Agrawal, abrupt", changing(Agrawal, (1, 3, 5, 7))
    yield "Agrawal, gradual", changing(Agrawal, (1, 3, 5, 7), 4_000)
    yield "Hyperplane", Hyperplane()
    for name in ("elecNormNew.arff", "weather.csv"):
        if (DATA / name).exists():
            yield name, File(path=DATA / name)


def rows():
    learners = [HoeffdingTree()]
    learners += [OnDrift(detector=each, strategy=name) for each in (ADWIN(), DDM()) for name in STRATEGIES]
    table = []
    for name, stream in streams():
        seeds = SEEDS[:1] if isinstance(stream, File) else SEEDS
        results = [run(stream, learners, instances=60_000, seed=seed) for seed in seeds]
        table.append(100 * sum(result.summary["accuracy"].to_numpy() for result in results) / len(results))
        yield name, *(f"{accuracy:.2f}" for accuracy in table[-1])
    yield "Mean", *(f"{fmean(column):.2f}" for column in zip(*table, strict=True))


if __name__ == "__main__":
    columns = [f"{detector}, {name}" for detector in ("ADWIN", "DDM") for name in STRATEGIES]
    print_table(["Accuracy, %", "Tree alone", *columns], rows())
