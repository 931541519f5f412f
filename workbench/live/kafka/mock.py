"""librdkafka's mock cluster, which speaks the real protocol on loopback."""

from collections.abc import Iterator
from contextlib import contextmanager

from workbench.live.kafka.client import library


@contextmanager
def mock_cluster() -> Iterator[str]:
    """A practice cluster's address. It keeps the last 5 MiB of each partition, and only in memory."""
    host = library().Producer({"test.mock.num.brokers": 1, "log_level": 0})
    try:
        (broker,) = host.list_topics(timeout=30).brokers.values()
        yield f"{broker.host}:{broker.port}"
    finally:
        del host  # The cluster ends with the client that made it.
