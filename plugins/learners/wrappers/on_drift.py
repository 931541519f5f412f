from typing import Literal

from pydantic import Field

from workbench.detector import Detector
from workbench.learner import Model
from workbench.plugins.detectors.adwin import ADWIN
from workbench.plugins.learners.wrappers.replacing import ReplacingModel
from workbench.plugins.learners.wrappers.watch import DetectingLearner
from workbench.schema import Schema


class OnDrift(DetectingLearner):
    """Replaces a learner with a new one when a detector signals drift."""

    title = "Replace on drift"

    detector: Detector = Field(default_factory=ADWIN)
    """What watches the learner's errors."""

    strategy: Literal["reset", "from_warning", "catch_up"] = "reset"
    """Reset at the alarm; or switch then to a model started at the warning; or keep the old model
    predicting until that new one has caught up."""

    catch_up_window: int = Field(1000, ge=1, le=1_000_000)
    """A new model has caught up when it does no worse over this many labels, or sooner if far ahead."""

    patience: int = Field(20_000, ge=1, le=10**12)
    """A new model that has not caught up after this many labels is dropped."""

    def start(self, schema: Schema, seed: int = 1) -> Model:
        return ReplacingModel(schema, seed, self)

    def default_label(self, readable: bool) -> str:
        return f"{self.learner.label(readable)} + {self.detector.label(readable)}"
