"""Retakes the pictures in the README and the tour: `python -m tests.benchmarks.screenshots`."""

import os
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from workbench.plugins.streams import FlightDelays
from workbench.tabular.writers import write_stream
from workbench.widgets.examples import examples
from workbench.widgets.export_dialog import ExportDialog
from workbench.widgets.main_window import MainWindow
from workbench.widgets.theme import apply_theme

ROOT = Path(__file__).parents[2]


def wait(condition=lambda: True):
    """Sleeping, unlike QTest.qWait, lets the other threads have the GIL."""
    settled = 0
    while settled < 30:
        settled = settled + 1 if condition() else 0
        QApplication.processEvents()
        time.sleep(0.01)


def save(widget, name):
    wait()
    picture = ImageQt.fromqimage(widget.grab().toImage()).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(
        ROOT / name, optimize=True
    )


def run_example(window, name):
    window.files.open_example(next(example.path for example in examples() if name in example.path.name))
    window.controls.pace.setValue(window.controls.pace.maximum())
    for _ in range(2):  # The first run's throughput includes loading the compiled code.
        window.controls.start()
        wait(lambda: not window.view.runner.active)


def point_at_first_hit(window):
    chart = window.view.plot.chart
    lanes = chart.lanes
    alarms = lanes.lanes[0].x[lanes.lanes[0].of_kind("drift")]
    x = alarms[alarms > chart.data.drifts[0][0]][0]
    QTest.mouseMove(
        chart.viewport(), chart.mapFromScene(lanes.mapToScene(QPointF(lanes.pixels(x), lanes.middle(0))))
    )


def take(window, folder):
    view = window.view
    window.menus.inspect.trigger()
    run_example(window, "drift-and-recovery")
    save(window, "assets/screenshot.png")
    window.menus.inspect.trigger()

    window.output.export()
    dialog = window.findChild(ExportDialog)
    wait(lambda: not dialog.previews.busy)
    save(dialog, "docs/images/tour-export.png")
    dialog.close()

    write_stream(FlightDelays(), folder / "flights.csv", instances=50_000)
    window.files.open(folder / "flights.csv")
    with chdir(folder):
        view.panel.edit(stream={"use": "File", "path": "flights.csv"})
        wait(lambda: not view.data.background.busy)
    save(window, "docs/images/tour-data.png")

    apply_theme("dark")
    run_example(window, "reset-against-replace")
    view.tables.show_page(view.drift)
    wait()
    point_at_first_hit(window)
    save(window, "docs/images/tour-drift.png")


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"WORKBENCH_HOME": home, "QT_QPA_PLATFORM": "offscreen", "QT_SCALE_FACTOR": "1.5"}
        application = QApplication([])
        window = MainWindow()
        window.resize(1366, 740)
        window.show()
        take(window, Path(home))
        window.close()
        application.quit()


if __name__ == "__main__":
    main()
