"""One pool of threads for work that runs without the GIL."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

ItemT = TypeVar("ItemT")
OutcomeT = TypeVar("OutcomeT")

POOL_NAME = "workbench-pool"


def thread_count() -> int:
    """WORKBENCH_THREADS, or else the cores that this process may use."""
    chosen = os.environ.get("WORKBENCH_THREADS", "")
    if chosen.isdecimal():
        return max(1, int(chosen))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[ItemT], OutcomeT], items: Sequence[ItemT]) -> list[OutcomeT]:
    """`work` applied to each item, in the items' order. Calls may nest."""
    helpers = min(thread_count(), len(items)) - 1
    if helpers < 1:
        return [work(item) for item in items]
    outcomes: dict[int, OutcomeT] = {}
    queue = iter(range(len(items)))
    lock = threading.Lock()

    def take_turns() -> None:
        while True:
            with lock:
                index = next(queue, None)
            if index is None:
                return
            outcomes[index] = work(items[index])

    futures = [_pool(os.getpid()).submit(take_turns) for _ in range(helpers)]
    try:
        take_turns()
    finally:
        # The caller works too and never waits for a helper that has not begun, so no deadlock.
        for future in futures:
            if not future.cancel():
                future.result()
    return [outcomes[index] for index in range(len(items))]


class Sideline:
    """Jobs done one at a time and in order, on another core if `in_background` and there is one."""

    def __init__(self, in_background: bool) -> None:
        self._in_background = in_background and thread_count() > 1
        self._pending: tuple[Future[None], Callable[[], None]] | None = None

    def add(self, job: Callable[[], None]) -> None:
        self.finish()
        if self._in_background:
            self._pending = _pool(os.getpid()).submit(job), job
        else:
            job()

    def finish(self) -> None:
        """Wait for the last job, and raise what it raised."""
        if self._pending:
            (future, job), self._pending = self._pending, None
            if future.cancel():
                job()
            else:
                future.result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Kept per process, because threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), POOL_NAME)
