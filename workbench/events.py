"""Things that happen at one place in a stream."""

from typing import Literal, NamedTuple

EventKind = Literal["warning", "drift", "switch", "member_warning", "member_drift"]


class Event(NamedTuple):
    """Something that a learner or its detector reports."""

    instance: int
    """How many rows had arrived: `batch.now[row] + 1`."""
    kind: EventKind
    source: str = ""
    """The detector that spoke. Each source of a learner has a lane of its own."""
    note: str = ""


class Drift(NamedTuple):
    """A known change of concept."""

    at: int
    """The number of rows before an abrupt change, or before the middle of a gradual one."""
    width: int = 0
    """The rows over which the change takes place, half before `at` and half after."""
