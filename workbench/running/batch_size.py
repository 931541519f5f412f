"""How many rows to take next, so that a batch takes about a set time."""

from workbench.errors import WorkbenchError

_MOST_ROWS = 65_536
_MAX_BATCH_VOTES = 2**20
_WATCHED_DIVISOR = 8
_ECONOMIC_ROWS, _LONGEST_ECONOMIC_SECONDS = 1_500, 0.08
"""With fewer rows, a large ensemble of compiled members spends most of a batch on calling them."""


class BatchSizer:
    def __init__(self, fixed: int | None, watched: bool, compiled: bool) -> None:
        if fixed is not None and fixed < 1:
            raise WorkbenchError("The batch size must be at least 1.")
        self._fixed, self._watched = fixed is not None, watched
        self._seconds, first = (0.02, 16) if watched else (0.2, _MOST_ROWS if compiled else 1_024)
        self.size = fixed or first
        self._allowed = self._seconds
        self._economic_rows = _ECONOMIC_ROWS * compiled

    def rows_for(self, outputs: int, worthwhile: int = 1) -> int:
        """The next batch's size, given the width of a prediction and the task's `worthwhile_rows`."""
        if self._fixed:
            return self.size
        least = worthwhile // _WATCHED_DIVISOR if self._watched else worthwhile
        return max(least, min(self.size, _MAX_BATCH_VOTES // outputs))

    def note(self, rows: int, seconds: float) -> None:
        # A short, quick read is mostly overhead, and says little about the rate.
        if self._fixed or (seconds < self._allowed and rows < self.size):
            return
        self._allowed = max(self._seconds, 0.97 * self._allowed)
        if rows <= 64 and seconds > self._allowed:
            # This may be a cost per call, such as a helper process's, which only longer batches spread out.
            self._allowed = max(self._allowed, min(3 * seconds, 0.15))
        rate = rows / max(seconds, 1e-6)
        fitting = int(max(rate * self._allowed, min(self._economic_rows, rate * _LONGEST_ECONOMIC_SECONDS)))
        most = min(32 * self.size, _MOST_ROWS)
        # Halving at most, and a floor, keep one slow batch or a fixed cost from starving the rest.
        floor = max(self.size // 2, 1 if seconds > 5 * self._seconds else min(self.size, 64))
        self.size = max(floor, min(fitting, most))
