"""Filling the cache of compiled code from helper processes, since compiling holds the GIL for seconds."""

import hashlib
import inspect
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

from workbench.engine import run
from workbench.errors import WorkbenchError
from workbench.experiment import Experiment
from workbench.folders import cache_folder
from workbench.helper_process import HelperProcess
from workbench.learner import Learner
from workbench.parallel import in_parallel, thread_count
from workbench.plugin import Plugin
from workbench.stream import Stream

TRIAL_ROWS = 1_200


class Preparation:
    """Compiles what an experiment needs, by trying it on a few rows elsewhere."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._markers = [_marker(type(plugin)) for plugin in experiment.parts()]
        self._processes: list[HelperProcess] = []
        self._cancelled = False

    @property
    def needed(self) -> bool:
        return not all(marker.exists() for marker in self._markers)

    def run(self) -> None:
        """Blocks until done or cancelled. Errors are left for the real run to report."""
        if not self.needed or self._cancelled:
            return
        with suppress(WorkbenchError, OSError):
            self._markers[0].parent.mkdir(parents=True, exist_ok=True)
            recipe = self._trial().to_data()
            # One helper starts with the scoring and the other with the learners; they share a cache.
            jobs = [_try_learners, _try_run][-thread_count() :]
            self._processes = [HelperProcess() for _ in jobs]
            try:
                if self._cancelled:
                    return
                in_parallel(
                    lambda job: job[0].call(job[1], recipe), list(zip(self._processes, jobs, strict=True))
                )
            finally:
                for process in self._processes:
                    process.close()
            for marker in self._markers:
                marker.touch()

    def cancel(self) -> None:
        """May be called from any thread."""
        self._cancelled = True
        for process in self._processes:
            process.kill()

    def _trial(self) -> Experiment:
        stream = self.experiment.stream
        if not stream.is_repeatable():
            stream = Stream.model_validate("SEA")
        learners = [learner for learner in self.experiment.learners if learner.compiled]
        return self.experiment.but(
            stream=stream, learners=learners or ["NoChange"], instances=TRIAL_ROWS, checkpoint=None
        )


def _try_run(memory: dict[str, Any], recipe: dict[str, Any]) -> None:
    experiment = Experiment.from_data(recipe)
    run(experiment, Learner.model_validate("NoChange"))
    _try_learners(memory, {**recipe, "learners": recipe["learners"][::-1]})


def _try_learners(memory: dict[str, Any], recipe: dict[str, Any]) -> None:
    experiment = Experiment.from_data(recipe)
    with experiment.stream.start() as source:
        schedule = experiment.evaluator.start(source.schema)
        batches = [schedule.plan(batch)[0].batch for batch in source.batches(TRIAL_ROWS) if len(batch)]
    for learner in experiment.learners:
        with suppress(WorkbenchError):
            model = learner.build(schedule.schema)
            for batch in batches:
                model.step(batch)
            model.size()
            model.view()


@cache
def _marker(plugin: type[Plugin]) -> Path:
    """A file that exists once this plugin has been tried with the code as it now is."""
    source = Path(inspect.getfile(plugin))
    changed = source.stat().st_mtime_ns if source.exists() else 0
    key = hashlib.sha256(f"{_installation()} {source} {changed}".encode()).hexdigest()[:16]
    return cache_folder() / "kernels" / "tried" / f"{plugin.__name__}-{key}"


@cache
def _installation() -> str:
    core = Path(__file__).parent
    files = [
        *core.glob("*.py"),
        *(core / "scoring").glob("*.py"),
        *(core / "plugins").resolve().rglob("*.py"),
    ]
    newest = max(path.stat().st_mtime_ns for path in files)
    return f"{numba.__version__} {numba.config.BOUNDSCHECK} {newest}"
