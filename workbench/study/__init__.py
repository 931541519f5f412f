"""Studies: grids of experiments, their statistics and their exports; and tuning."""

from workbench.study.result import StudyResult
from workbench.study.running import run_study
from workbench.study.search import TuningResult, tune
from workbench.study.study import Study, is_study_file
from workbench.study.tuning import Range, Tuning

__all__ = ["Range", "Study", "StudyResult", "Tuning", "TuningResult", "is_study_file", "run_study", "tune"]
