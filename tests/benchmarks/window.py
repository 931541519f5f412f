"""The window's start-up, frame rate, stalls, Stop and memory: `python -m tests.benchmarks.window`.

With `--long`, it follows one run of a billion instances instead, or with `--long N` of so many.
It draws on the display if there is one (try xvfb-run), and otherwise off screen.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

SECONDS = 5
ENDLESS = 10**12
SLOW_PLUGIN = '''
from workbench import Learner, Model

class PurePython(Learner):
    """Counts classes, one row at a time."""
    def start(self, schema, seed=1):
        return Counting(schema)

class Counting(Model):
    def process(self, batch, votes):
        for row in range(len(batch)):
            votes[row, sum(value > 5 for value in batch.x[row]) % 2] = 1
'''
TREES = [{"use": "HoeffdingTree", "grace_period": 100 * (index + 1)} for index in range(8)]
JUMPY = {"use": "Watch", "learner": "NaiveBayes", "detectors": ["STEPD", "HDDMW"]}
LOADS = {
    "Eight curves": {"learners": TREES},
    "A pure-Python plugin": {"learners": ["PurePython", "HoeffdingTree"]},
    "10,000 events": {"learners": [JUMPY]},
}
CHEAP = {"use": "Watch", "learner": "NaiveBayes", "detectors": ["DDM"]}
STAGES = 20


def probe(task, *arguments):
    """Runs in a process of its own, in place of the user, and prints what it measured."""
    from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer

    from workbench.cli import main
    from workbench.widgets.main_window import MainWindow

    class Painting(QObject):
        def __init__(self, widget):
            super().__init__(widget)
            self.times = []
            widget.installEventFilter(self)

        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                self.times.append(time.time())
            return False

    def wait(condition):
        """Returns the longest time for which the window could not have answered."""
        loop, timer, ticks = QEventLoop(), QTimer(interval=2), [time.time()]
        timer.timeout.connect(lambda: (ticks.append(time.time()), condition() and loop.quit()))
        timer.start()
        loop.exec()
        timer.stop()
        return max(later - earlier for earlier, later in pairwise(ticks))

    def perform(window, frames):
        try:
            print(json.dumps(task(window, frames, wait, *arguments)))
        finally:
            window.close()

    def show(window, show=MainWindow.show):
        painting = Painting(window.view.plot.chart.viewport())
        show(window)
        QTimer.singleShot(0, lambda: perform(window, painting.times))

    MainWindow.show = show
    main([])


def launch(window, frames, wait):
    wait(lambda: frames)
    shown = time.time()
    window.controls.run.trigger()
    wait(lambda: any(len(series.x) > 1 for series in window.view.plot.chart.data.series))
    return {"shown": shown, "curve": time.time()}


def while_preparing(window, frames, wait):
    """A finished run's chart is redrawn as often as it can be, until all plugins are compiled."""
    from workbench.widgets.running.quiet_preparing import QuietPreparing

    launch(window, frames, wait)
    wait(lambda: not window.view.runner.active)
    quiet, began, chart = window.findChild(QuietPreparing), time.time(), window.view.plot.chart.viewport()

    def is_over():
        chart.update()
        return quiet.has_ended

    frames.clear()
    stall = wait(is_over)
    by_second = [
        sum(0 <= at - began - second < 1 for at in frames) for second in range(int(time.time() - began))
    ]
    return len(by_second), min(by_second), stall


def loads(window, frames, wait):
    runner, figures = window.view.runner, {}
    for name, load in LOADS.items():
        start(window, stream="SEA", instances=ENDLESS, **load)
        events = 10_000 * ("events" in name)
        wait(
            lambda n=events: runner.result and runner.result.instances > 1000 and _events(runner.result) >= n
        )
        began = time.time()
        stall = wait(lambda began=began: time.time() > began + SECONDS)
        rate, stopped = sum(at > began for at in frames) / SECONDS, time.time()
        window.controls.stop.trigger()
        wait(lambda: not runner.active)
        figures[name] = rate, stall, time.time() - stopped
        wait(lambda: not window.view.history.background.busy)
    return figures


def memory(window, frames, wait):
    sizes = []
    for _ in range(220):
        start(window, stream="Drifting", learners=["HoeffdingTree", "OnDrift"], instances=60_000)
        wait(lambda: not window.view.runner.active and not window.view.history.background.busy)
        sizes.append(_megabytes())
    return sizes[19], sizes[-1]


def long_run(window, frames, wait, instances):
    """Prints as it goes, on standard error. Returns the status line at the end."""
    runner, instances = window.view.runner, int(instances)
    stream = {"use": "Drifting", "at": [instances // 2]}
    start(window, stream=stream, learners=[CHEAP], instances=instances)
    wait(lambda: not runner.active or (runner.result and runner.result.instances))
    print("| Instances | Instances/s | Frames/s | Longest stall | Memory | Events |", file=sys.stderr)
    print("|---|---|---|---|---|---|", file=sys.stderr)
    for stage in range(1, STAGES + 1):
        frames.clear()
        began, first, goal = time.time(), runner.result.instances, instances * stage // STAGES
        stall = wait(lambda goal=goal: not runner.active or runner.result.instances >= goal)
        seconds, result = time.time() - began, runner.result
        rates = f"{(result.instances - first) / seconds / 1e6:.1f}M | {len(frames) / seconds:.0f}"
        costs = f"{1000 * stall:.0f} ms | {_megabytes():.0f} MB | {_events(result):,}"
        print(f"| {result.instances:,} | {rates} | {costs} |", file=sys.stderr, flush=True)
    wait(lambda: not runner.active and not window.view.history.background.busy)
    return window.status.text.text()


def _megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def fill_in(window, **experiment):
    from workbench.widgets.forms.drafts import Draft

    window.view.open_draft(Draft(experiment))


def start(window, **experiment):
    fill_in(window, **experiment)
    window.controls.pace.setValue(window.controls.pace.maximum())
    window.controls.start()


def _events(result):
    return sum(len(learner.events) for learner in result.learners)


def probed(module, words, home, **places):
    """What a benchmark's probe prints, in a process with a new home folder."""
    screen = {} if os.environ.get("DISPLAY") or sys.platform != "linux" else {"QT_QPA_PLATFORM": "offscreen"}
    environment = os.environ | screen | {"WORKBENCH_HOME": tempfile.mkdtemp(dir=home)} | places
    command = [sys.executable, "-m", f"tests.benchmarks.{module}", "--probe", *words]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def measure(task, home, *arguments, **places):
    return probed("window", [task.__name__, *arguments], home, **places)


def follow_long_run(instances):
    from workbench.storage.folders import cache_folder

    with tempfile.TemporaryDirectory() as home:
        print(measure(long_run, home, str(instances), WORKBENCH_CACHE=str(cache_folder())))


def main():
    print("| Measure | Measured | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        places = {"WORKBENCH_CACHE": f"{home}/cache", "WORKBENCH_PLUGINS": home}
        Path(home, "pure_python.py").write_text(SLOW_PLUGIN)
        set_up = places | {"WORKBENCH_CACHE": f"{home}/set up"}
        command = [sys.executable, "-c", "import launch; launch.prepare_opening_experiment()"]
        subprocess.run(command, env=os.environ | set_up, check=True)
        for name, target, where in (("empty cache", 15, places), ("after launch.py's set-up", 2, set_up)):
            began = time.time()
            moments = measure(launch, home, **where)
            print(f"| Window shown, {name} | {moments['shown'] - began:.2f} s | 1.5 s |")
            print(
                f"| From Run to a curve, {name} | {moments['curve'] - moments['shown']:.2f} s | {target} s |"
            )
        seconds, rate, stall = measure(while_preparing, home, WORKBENCH_PREPARE="1", **set_up)
        print(f"| Slowest second of the {seconds} spent preparing | {rate} frames | 30 |")
        print(f"| Longest stall while preparing | {1000 * stall:.0f} ms | 100 ms |")
        places = set_up
        for name, (rate, stall, stop) in measure(loads, home, **places).items():
            print(f"| {name}, at Max pace | {rate:.0f} frames/s | 30 |")
            print(f"| {name}, longest stall | {1000 * stall:.0f} ms | 100 ms |")
            print(f"| {name}, Stop | {1000 * stop:.0f} ms | 200 ms |")
        if sys.platform == "linux":
            before, after = measure(memory, home, **places)
            print(f"| Memory over 200 runs | {before:.0f} MB to {after:.0f} MB | flat |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", nargs="?", type=int, const=10**9, metavar="N")
    parser.add_argument("--probe", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.probe:
        probe(globals()[options.probe[0]], *options.probe[1:])
    elif options.long:
        follow_long_run(options.long)
    else:
        main()
