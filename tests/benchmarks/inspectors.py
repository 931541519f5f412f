"""Frame rate and stalls with each inspector open at Max pace: `python -m tests.benchmarks.inspectors`.

It draws on the display if there is one (try xvfb-run), and otherwise off screen.
"""

import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.window import ENDLESS, JUMPY, SLOW_PLUGIN, probe, probed, start

SECONDS = 2
DRIFTING = {
    "use": "Drifting",
    "concepts": [{"use": "Agrawal"}, {"use": "Agrawal", "function": 6}],
    "at": [5000],
}
EAGER_TREE = {"use": "HoeffdingTree", "grace_period": 50, "tie_threshold": 0.2}
LOADS = {
    "A large tree": (DRIFTING, {"use": "Watch", "learner": EAGER_TREE}),
    "A forest": (DRIFTING, {"use": "Watch", "learner": "AdaptiveRandomForest"}),
    "Regression": ("Friedman", {"use": "Watch", "learner": "LinearRegression", "detectors": ["ADWIN"]}),
    "A pure-Python plugin": (DRIFTING, {"use": "Watch", "learner": "PurePython"}),
    "10,000 events": ("SEA", JUMPY),
}


def inspect_each(window, frames, wait):
    window.menus.inspect.trigger()
    runner, tabs, rows = window.view.runner, window.view.inspector.pages.tabs, []
    for name, (stream, learner) in LOADS.items():
        start(window, stream=stream, learners=[learner], instances=ENDLESS)
        events = 10_000 * ("events" in name)
        wait(
            lambda n=events: (
                (now := runner.result) and now.instances > 10_000 and len(now.learners[0].events) >= n
            )
        )
        # The axis spans the whole run, so zoom in to make the curves fill the plot.
        runner.progressed.connect(
            follow := lambda result: window.view.plot.chart.zoom_to(0, result.instances)
        )
        cells = []
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            began = time.time()
            stall = wait(lambda began=began: time.time() > began + SECONDS)
            cells.append(f"{sum(at > began for at in frames) / SECONDS:.0f}, {1000 * stall:.0f} ms")
        rows.append([name, *cells])
        runner.progressed.disconnect(follow)
        window.controls.stop.trigger()
        wait(lambda: not runner.active and not window.view.history.background.busy)
    return [["Load", *map(tabs.tabText, range(tabs.count()))], rows]


def main():
    from tests.benchmarks.peers import print_table

    with tempfile.TemporaryDirectory() as home:
        Path(home, "pure_python.py").write_text(SLOW_PLUGIN)
        figures = probed("inspectors", [], home, WORKBENCH_PLUGINS=home)
    print("Frames a second (target 30), and the longest stall (target 100 ms), by inspector.\n")
    print_table(*figures)


if __name__ == "__main__":
    probe(inspect_each) if sys.argv[1:] else main()
