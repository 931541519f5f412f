"""The settings of detectors that make one statistical test at two levels."""

from typing import Self

from pydantic import model_validator

from workbench.detector import Detector


class TwoLevelDetector(Detector):
    """Subclasses have the fields `drift_alpha` and `warning_alpha`."""

    compiled = True

    @model_validator(mode="after")
    def _warns_first(self) -> Self:
        if dict(self)["warning_alpha"] < dict(self)["drift_alpha"]:
            raise ValueError("The warning alpha must not be below the drift alpha.")
        return self
