"""Studies: grids of experiments, their statistics and their exports; and tuning."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from workbench.study.result import StudyResult as StudyResult
    from workbench.study.running import run_study as run_study
    from workbench.study.search import TuningResult as TuningResult
    from workbench.study.search import tune as tune
    from workbench.study.study import Study as Study
    from workbench.study.study import is_study_file as is_study_file
    from workbench.study.tuning import Range as Range
    from workbench.study.tuning import Tuning as Tuning

# Imported on first use: a worker process must limit its threads before NumPy is loaded.
_MODULES = {
    "result": ["StudyResult"],
    "running": ["run_study"],
    "search": ["TuningResult", "tune"],
    "study": ["Study", "is_study_file"],
    "tuning": ["Range", "Tuning"],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(name)
