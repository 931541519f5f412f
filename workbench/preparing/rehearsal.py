"""Short runs that between them reach all of a plugin's kernels."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from workbench.checks.contracts import sample_experiment
from workbench.checks.sample import Awkward
from workbench.detector import Detector
from workbench.errors import WorkbenchError, explain
from workbench.experiment import Experiment
from workbench.learner import Learner
from workbench.plugin import Kind, Plugin
from workbench.registry import KINDS, registry
from workbench.results.result import Result
from workbench.running.engine import run
from workbench.running.precompile import marker, sample_stream
from workbench.schema import TARGET_TASKS
from workbench.stream import Stream
from workbench.tabular.stream import TabularStream
from workbench.tabular.writers import write_stream
from workbench.task import Task
from workbench.transform import Transform

_ORDER = ("tasks", "learners", "streams", "evaluators", "detectors", "transforms")
_DELAY = 25
_MANY_CLASSES = 50
_OTHER_SETTINGS: dict[str, list[dict[str, Any]]] = {
    "HoeffdingTree": [{"memory_mb": 0.01, "grace_period": 1, "tie_threshold": 1}],
    "Balanced": [{"threshold": 0.3}, {"method": "resample"}],
    "OnDrift": [{"strategy": "catch_up"}, {"strategy": "recall", "watches": "balanced_errors"}],
    "Prequential": [{"time_delay": 60, "time": "noise"}],
    "Agrawal": [{"perturbation": 0.1}],
}
"""Those that reach kernels which the defaults do not, or do only on a long stream."""


class Rehearsal(NamedTuple):
    """One plugin on one task."""

    kind: Kind
    name: str
    task: str

    @property
    def plugin(self) -> type[Plugin]:
        return registry().get(self.kind, self.name)

    def is_done(self) -> bool:
        return self._marker().exists()

    def mark_done(self) -> None:
        self._marker().parent.mkdir(parents=True, exist_ok=True)
        marker(self.plugin, self.task).touch()
        self._marker().touch()

    def _marker(self) -> Path:
        """Beside the one that any experiment with this plugin leaves, which promises less."""
        return marker(self.plugin, self.task).with_suffix(".rehearsed")


def rehearsals_of(plugin: type[Plugin]) -> list[Rehearsal]:
    tasks: tuple[str, ...] = TARGET_TASKS
    if issubclass(plugin, Learner | Task):
        tasks = plugin.tasks if issubclass(plugin, Learner) else (plugin.name,)
    if issubclass(plugin, Detector):
        tasks = tuple(task for task in tasks if task in plugin.tasks)
    return [Rehearsal(plugin.kind, plugin.__name__, task) for task in tasks]


def built_in_rehearsals() -> list[Rehearsal]:
    """The scoring comes first, since all need it, and learners that are made of others come after those."""

    def turn(plugin: type[Plugin]) -> tuple[bool, int]:
        return issubclass(plugin, Learner) and plugin.compiles_on_all_cores, _ORDER.index(plugin.kind)

    plugins = [plugin for kind in KINDS for plugin in registry().all(kind).values()]
    built_in = [plugin for plugin in plugins if plugin.__module__.startswith("workbench.")]
    return [rehearsal for plugin in sorted(built_in, key=turn) for rehearsal in rehearsals_of(plugin)]


def rehearse(memory: dict[str, Any], rehearsal: Rehearsal) -> str | None:
    """Returns why it could not be done, if so. This is called in a helper process."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            if rehearsal.name == "File":
                _use_files(rehearsal.task, Path(scratch))
            errors = [_try(experiment, Path(scratch)) for experiment in _experiments(rehearsal)]
    except Exception as error:
        return explain(error)
    # A plugin may well refuse some of the streams.
    return errors[0] if errors and all(errors) else None


def _use_files(task: str, folder: Path) -> None:
    """What people do with a file of their own: run it, plot the result, and diagnose it."""
    from workbench.diagnosis.analysis import diagnose

    paths = [folder / f"rows{suffix}" for suffix in (".csv", ".arff", ".parquet")]
    for path in paths:
        write_stream(Awkward(task=task), path)
    # With many classes, ranking takes a kernel of its own.
    lines = [f"{row},class {row % _MANY_CLASSES}\n" for row in range(10 * _MANY_CLASSES)]
    (many := folder / "classes.csv").write_text("".join(["x,y\n", *lines]), encoding="utf-8")
    for path in (*paths, many):
        result = run(Experiment(stream={"use": "File", "path": path}, learners=["NoChange"]))
    result.plot(folder / "plot.png")  # The very first figure lists the system's fonts.
    diagnose(Awkward(task=task))


def _try(experiment: Experiment, folder: Path) -> str | None:
    try:
        result = run(experiment)
        result.save(folder / "run.wbr")
        Result.load(folder / "run.wbr")
    except WorkbenchError as error:
        return str(error)
    for learner in result.learners:
        if learner.model:
            learner.model.view()
            learner.values(result.metrics)
    return result.error or next(iter(result.errors.values()), None)


def _experiments(rehearsal: Rehearsal) -> Iterator[Experiment]:
    if not (usual := _with_defaults(rehearsal.plugin)):
        return
    for plugin in (usual, *(usual.but(**each) for each in _OTHER_SETTINGS.get(rehearsal.name, ()))):
        if isinstance(plugin, Stream):
            yield Experiment(stream=plugin, learners=["NoChange"], instances=5_000)
        else:
            yield from _on_sample_streams(plugin, rehearsal.task)


def _on_sample_streams(plugin: Plugin, task: str) -> Iterator[Experiment]:
    """A kernel has one signature whatever the columns.

    But a model may have other kernels for late labels, two classes, missing cells and sparse features.
    """
    yield (plain := sample_experiment(plugin, task))
    yield sample_experiment(plugin, task, _DELAY)
    yield plain.but(stream=sample_stream(task) if task in TARGET_TASKS else Awkward(task="regression"))
    if task in TARGET_TASKS and (isinstance(plugin, Transform) or getattr(plugin, "takes_sparse", False)):
        yield plain.but(
            learners=[{"use": "Pipeline", "steps": ["FeatureHasher"], "learner": plain.learners[0]}]
        )


def _with_defaults(kind: type[Plugin]) -> Plugin | None:
    """None if it has no compiled code, must be told something first, or reads data from elsewhere."""
    with suppress(ValueError):
        plugin = kind()
        is_outside_data = isinstance(plugin, Stream) and (plugin.live or isinstance(plugin, TabularStream))
        if (plugin.compiled or isinstance(plugin, Task)) and not is_outside_data:
            return plugin
    return None
