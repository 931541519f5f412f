"""Detectors: recipes, and the monitors that they start."""

from abc import ABC, abstractmethod
from typing import ClassVar

from workbench.arrays import Flags, Floats
from workbench.plugin import Kind, Plugin
from workbench.state import Stateful
from workbench.views import Reading

STABLE, WARNING, DRIFT = 0, 1, 2


class Monitor(Stateful, ABC):
    """A detector's state."""

    @abstractmethod
    def scan(self, errors: Floats, signals: Flags) -> int:
        """Take errors (1 is a mistake) in order, and write a signal for each.

        Stops after the first DRIFT, ready to go on. Returns the number of errors taken.
        """

    def reading(self) -> Reading | None:
        return None


class Detector(Plugin):
    kind: ClassVar[Kind] = "detectors"

    @abstractmethod
    def start(self) -> Monitor:
        """A monitor that has seen nothing."""
