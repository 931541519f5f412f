"""Getting work into and out of the window: opening, saving, exporting, copying and pasting."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtWidgets import QApplication

from workbench.errors import explain
from workbench.experiment import Experiment
from workbench.figures.series import FigureOptions
from workbench.result import Result
from workbench.widgets.background import Background
from workbench.widgets.dialogs import ask_to_open, ask_to_save
from workbench.widgets.examples import Gallery, is_example_text
from workbench.widgets.experiment_panel import Draft
from workbench.widgets.session import remember_file

if TYPE_CHECKING:
    from workbench.widgets.main_window import MainWindow

_STREAM_KINDS = {".csv": "CSV", ".arff": "ARFF", ".parquet": "Parquet"}
_OPENABLE = "Data, experiments and results (*);;Experiments and studies (*.toml);;Results (*.wbr)"


class FileCommands(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window, self.view, self.panel = window, window.view, window.view.panel
        self.background = Background(self)

    def ask_and_open(self) -> None:
        if path := ask_to_open(self.window, "Open", _OPENABLE):
            self.open(path)

    def open(self, path: Path) -> None:
        """Open an experiment, a study, a result or a data file, whichever it is."""
        path = path.absolute()
        with self._reporting():
            if path.suffix.lower() == ".wbr":
                self.background.start(partial(Result.load, path), self.view.open_result, self.view.alert)
            elif path.suffix.lower() == ".toml":
                self._open_document(path)
            else:
                self._open_data(path)
            if path.exists():
                remember_file(path)

    def open_example(self, path: Path) -> None:
        with self._reporting():
            self.view.open_draft(Draft(Experiment.load(path).to_data()))

    def show_examples(self) -> None:
        gallery = Gallery(self.window)
        gallery.chosen.connect(self.open_example)
        gallery.open()

    def new(self) -> None:
        with self._reporting():
            self.view.open_draft(Draft({"stream": "SEA", "learners": ["HoeffdingTree"]}))

    def save(self, ask: bool = False) -> None:
        if study := self.window.shown_study():
            return study.save()
        if not (experiment := self._experiment("saved")):
            return None
        path = self.panel.draft.path
        if ask or not path:
            name = path.name if path else "experiment.toml"
            path = ask_to_save(self.window, "Save the experiment", name, {".toml": "Experiment"})
        if path:
            with self._reporting():
                experiment.save(path)
                self.panel.set_path(path)
                remember_file(path)
                self._announce(path)
        return None

    def save_result(self) -> None:
        def announce(left_out: dict[str, str]) -> None:
            self._announce(path)
            self.view.notice.say("\n".join(f"{name}: {why}" for name, why in left_out.items()))

        result = self.view.display.result
        if result and (path := ask_to_save(self.window, "Save the result", "run.wbr", {".wbr": "Result"})):
            self.background.start(partial(result.save, path), announce, self.view.alert)
            remember_file(path)

    def write_stream(self) -> None:
        def write(experiment: Experiment, path: Path) -> Path:
            from workbench.tabular.writing import write_stream

            write_stream(experiment.stream, path, instances=experiment.instances, seed=experiment.seed)
            return path

        experiment = self._experiment("written")
        if experiment and (path := ask_to_save(self.window, "Write the stream", "stream.csv", _STREAM_KINDS)):
            self.window.status.say(f"Writing {path}…")
            self.background.start(partial(write, experiment, path), self._announce, self._fail)

    def export(self) -> None:
        from workbench.widgets.export_dialog import ExportDialog

        plot = self.view.plot
        plot.redraw.flush()
        if result := self.view.display.combined():
            x_range, y_range = plot.chart.view_ranges() if plot.chart.zoomed else (None, None)
            options = FigureOptions(**vars(plot.choice()), x_range=x_range, y_range=y_range)
            dialog = ExportDialog(self.window, result, options)
            dialog.saved.connect(self._announce)
            dialog.open()

    def copy_as(self, form: str) -> None:
        """`form` is "Python" or "command"."""
        from workbench.reproduce import as_command, as_python

        writers: dict[str, Callable[[Experiment], str]] = {"Python": as_python, "command": as_command}
        if experiment := self._experiment("copied"):
            with self._reporting():
                QApplication.clipboard().setText(writers[form](experiment))
                self.window.status.say(f"Copied as {form}")

    def take(self, content: QMimeData) -> None:
        """Open what was pasted or dropped: a file, a MOA task line or an experiment's TOML."""
        if files := [url.toLocalFile() for url in content.urls() if url.isLocalFile()]:
            self.open(Path(files[0]))
            if len(files) > 1:
                self.view.notice.say(
                    "Only the first file was opened. To read parts in order, drop their folder."
                )
            return
        with self._reporting():
            experiment, remarks = _read_pasted(content.text())
            self.view.open_draft(Draft(experiment.to_data()))
            self.view.notice.say("\n".join(remarks))

    def _open_document(self, path: Path) -> None:
        from workbench.study import is_study_file

        if is_study_file(path):
            self.window.show_study().open_file(path)
        else:
            self.view.open_draft(Draft(Experiment.load(path).to_data(), path))

    def _open_data(self, path: Path) -> None:
        kept = {name: value for name, value in self.panel.draft.data.items() if not is_example_text(value)}
        self.view.open_draft(Draft(kept | {"stream": {"use": "File", "path": str(path)}, "instances": None}))
        self.view.data.suit_learners()
        self.view.upper.show_page(self.view.data)

    def _experiment(self, verb: str) -> Experiment | None:
        if not (experiment := self.panel.experiment()):
            self.view.alert(f"A setting on the left needs mending before this can be {verb}.")
        return experiment

    def _announce(self, path: Path | None) -> None:
        self.window.status.say(f"Saved {path}")

    def _fail(self, message: str) -> None:
        self.window.status.say("")
        self.view.alert(message)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        self.window.show_experiment()
        try:
            yield
        except (ValueError, OSError) as error:
            self.window.show_experiment()
            self.view.alert(explain(error))


def _read_pasted(text: str) -> tuple[Experiment, list[str]]:
    if "[stream]" in text:
        return Experiment.from_toml(text), []
    from workbench.moa import read_task

    return read_task(text)
