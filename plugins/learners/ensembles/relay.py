"""Keeping threads in order as they go through the same stages."""

from collections.abc import Iterator
from queue import SimpleQueue


class Relay:
    """No runner enters a stage until the one before has left it. Runners must be started in order."""

    def __init__(self, runners: int, stages: int) -> None:
        self._stages = stages
        self._batons: list[SimpleQueue[bool]] = [SimpleQueue() for _ in range(runners)]
        """From each runner to the next: True for each stage that it has left, and False when it stops."""

    def follow(self, runner: int, stages: Iterator[None]) -> None:
        """Advance an iterator that yields after each stage. It stops early if a runner before it fails."""
        try:
            for _ in range(self._stages):
                if runner and not self._batons[runner - 1].get():
                    return
                next(stages)
                self._batons[runner].put(True)
        finally:
            self._batons[runner].put(False)
