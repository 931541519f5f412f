"""Computing jobs on a Dask cluster."""

import logging
import pickle
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from workbench.errors import WorkbenchError, explain
from workbench.study.jobs import Job
from workbench.study.outcome import Outcome
from workbench.study.pool import Pool
from workbench.study.worker import Worker

CONNECT_SECONDS = 10

_workers: dict[tuple[str, int], Worker] = {}
"""Within a Dask worker: the process of each study and thread."""


class DaskPool(Pool):
    """Dask places the jobs, and places again those of a worker that is lost."""

    def __init__(self, address: str) -> None:
        super().__init__()
        try:
            from distributed import Client
        except ImportError:
            raise WorkbenchError('A scheduler needs Dask: pip install "drift-workbench[dask]".') from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise WorkbenchError(
                f"No Dask scheduler answers at {address} ({error}). Check the address, and that it runs."
            ) from None
        self._study = uuid.uuid4().hex
        self._streams: dict[str, Any] = {}
        self._futures: dict[str, Any] = {}

    def submit(self, jobs: Mapping[str, Job]) -> None:
        for place, (key, job) in enumerate(jobs.items()):
            if job.stream.key not in self._streams:
                # A stream may hold a table, so it is sent once; as a task, it outlives any worker.
                self._streams[job.stream.key] = self._client.submit(
                    bytes, pickle.dumps(job.stream), pure=False
                )
            rest = pickle.dumps(job[1:])
            future = self._futures[key] = self._client.submit(
                _compute, self._study, self._streams[job.stream.key], rest, pure=False, priority=-place
            )
            future.add_done_callback(partial(self._collect, key))

    def notice(self) -> str:
        if self._client.status != "running":
            raise WorkbenchError("The Dask scheduler was lost. Finished cells are kept: run the study again.")
        with suppress(OSError):
            if not self._client.nthreads():
                return "Waiting for a worker to join the scheduler"
        return ""

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(list(self._futures.values()))
                self._client.run(_release, self._study, on_error="ignore")
        # Closing a client that has lost its scheduler logs a traceback, which would bury our message.
        log = logging.getLogger("distributed.client")
        log.addFilter(mute := lambda record: False)
        try:
            self._client.close()
        finally:
            log.removeFilter(mute)

    def _collect(self, key: str, future: Any) -> None:
        try:
            outcome = future.result()
        except Exception as error:
            if self._client.status != "running":
                return  # No fault of the cell's, which stays to be done.
            outcome = Outcome(f"The cluster could not compute it. {explain(error)}")
        self._futures.pop(key, None)
        self.finished.put((key, outcome))


def _compute(study: str, stream: bytes, rest: bytes) -> Outcome:
    # In a process of its own, a cell keeps to one core and cannot bring the Dask worker down.
    thread = threading.get_ident()
    worker = _workers.pop((study, thread), Worker())
    _workers[study, thread] = worker
    # A study that was killed never releases its processes, so only the latest two keep theirs.
    for stale in [key for key in list(_workers) if key[1] == thread][:-2]:
        _workers.pop(stale).close()
    return worker.compute(Job(pickle.loads(stream), *pickle.loads(rest)))


def _release(study: str) -> None:
    for key in [key for key in list(_workers) if key[0] == study]:
        _workers.pop(key).close()
