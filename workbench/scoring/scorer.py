"""What a scorer is given, and what it must do."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from workbench.arrays import Floats, Ints
from workbench.state import Stateful


class Marked(NamedTuple):
    """The rows of a batch that count: those that are predicted and have a true label."""

    truth: Floats
    weight: Floats
    last: Floats
    """The no-change baseline's predictions."""
    usual: Floats
    """The majority or mean baseline's predictions."""
    marks: Ints
    """How many of the rows come before each point of the curve. The last mark is the batch's end."""
    are_last: bool = False
    """Whether it is known that no rows follow."""


class Scorer(Stateful, ABC):
    """Boils one model's predictions down to the few statistics from which all metrics follow."""

    @abstractmethod
    def add(self, rows: Marked, votes: Floats) -> Floats:
        """The statistics at each mark, indexed by mark, RECENT or OVERALL, and statistic."""

    @abstractmethod
    def add_baseline(self, rows: Marked, outputs: int) -> Floats:
        """The same, for the no-change baseline."""

    def refine(self, statistics: Floats) -> None:
        """Improve the last point with whatever is too slow to compute at every one."""

    def confusion(self) -> Floats | None:
        return None
