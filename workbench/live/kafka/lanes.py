"""Messages that have been fetched, kept by partition and handed on in the order of their timestamps.

Brokers send each partition in long runs. Read as they come, a topic's past would be shuffled,
differently each time.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.arrays import Ints

LABELS = 2**20
"""A lane's number is its partition's, plus this on the topic of labels."""

_STALLED_SECONDS = 5.0
_MESSAGE_BYTES = 120
_SHORT_LOT = 1_000


class Lot(NamedTuple):
    """Messages, by column."""

    values: NDArray[Any]
    keys: NDArray[Any]
    lanes: Ints
    offsets: Ints
    times: Ints
    """Milliseconds since 1970."""

    @property
    def size(self) -> int:
        return len(self.offsets)

    def usual_bytes(self) -> int:
        """About what a message takes in memory."""
        sample = self.values[:: self.size // 64 + 1]
        return _MESSAGE_BYTES + sum(map(len, filter(None, sample))) // len(sample)

    def take(self, which: slice | NDArray[Any]) -> Lot:
        return Lot(*(column[which] for column in self))

    @staticmethod
    def join(lots: Sequence[Lot]) -> Lot:
        return lots[0] if len(lots) == 1 else Lot(*map(np.concatenate, zip(*lots, strict=True)))


class Lane:
    """One partition."""

    def __init__(self, number: int, offset: int, high: int) -> None:
        self.number = number
        self.fetched, self.high = offset, high
        """The offset that is wanted next, and that which the broker will give its next message."""
        self.end: int | None = None
        """If set, the offset at which to stop."""
        self.lots: deque[Lot] = deque()
        self.messages = 0
        self.message_bytes = _MESSAGE_BYTES
        self.paused = False
        self._at_end = False
        self._clock = -1
        self._heard_at = time.monotonic()

    @property
    def is_done(self) -> bool:
        return self.end is not None and self.fetched >= self.end

    @property
    def is_fetched(self) -> bool:
        return self.is_done or self._at_end or self.fetched >= self.high

    @property
    def taken(self) -> int:
        """The offset of the first message that has not been handed on."""
        return int(self.lots[0].offsets[0]) if self.lots else self.fetched

    def add(self, lot: Lot) -> None:
        after = int(lot.offsets[-1]) + 1
        end = after if self.end is None else min(after, self.end)
        lot = lot.take(slice(*np.searchsorted(lot.offsets, [self.fetched, end])))
        self.fetched, self._at_end = max(self.fetched, end), False
        if not lot.size:
            return
        times = np.maximum(np.maximum.accumulate(lot.times), self._clock)
        short = [self.lots.pop()] if self.lots and self.lots[-1].size < _SHORT_LOT else []
        self.lots.append(Lot.join([*short, lot._replace(times=times)]))
        self._clock = int(times[-1])
        self.messages += lot.size
        self.message_bytes = lot.usual_bytes()
        self._heard_at = time.monotonic()

    def reach_end(self, offset: int) -> None:
        """The broker has no more for now. Transactions leave offsets that have no message to read."""
        if offset >= self.fetched:
            self.fetched, self._at_end = offset, True

    def holds_up_others(self) -> bool:
        """Whether its next message is on its way, and may be the oldest of all."""
        return not (self.lots or self.is_fetched) and time.monotonic() - self._heard_at < _STALLED_SECONDS

    def pop(self, latest: int) -> Lot:
        """From its first lot, the messages up to a time."""
        lot = self.lots.popleft()
        count = int(np.searchsorted(lot.times, latest, "right"))
        if count < lot.size:
            self.lots.appendleft(lot.take(slice(count, None)))
        self.messages -= count
        self._heard_at = time.monotonic()
        return lot.take(slice(count))


def oldest(lanes: Iterable[Lane], enough: int) -> Lot | None:
    """Take the messages that are sure to come before all others. In a tie the lower lane goes first."""
    lanes, lots, size = sorted(lanes, key=lambda lane: lane.number), [], 0
    # One step may give only a few messages, and each lot costs a millisecond to parse.
    while size < enough and (lot := _oldest_step(lanes)):
        lots.append(lot)
        size += lot.size
    return Lot.join(lots) if lots else None


def _oldest_step(lanes: list[Lane]) -> Lot | None:
    ready = [lane for lane in lanes if lane.lots]
    if not ready or any(lane.holds_up_others() for lane in lanes):
        return None
    unfinished = [lane for lane in ready if len(lane.lots) > 1 or not lane.is_fetched]
    latest, last = min(
        ((int(lane.lots[0].times[-1]), lane.number) for lane in unfinished), default=(2**62, 0)
    )
    lot = Lot.join([lane.pop(latest - (lane.number > last)) for lane in ready])
    return lot.take(np.argsort(lot.times, kind="stable")) if len(ready) > 1 else lot
