from pydantic import Field

from workbench.live.stream import GROUP
from workbench.plugins.streams.modifiers.drifting import Drifting
from workbench.stream import Source, Stream


class KafkaDemo(Stream):
    """Sends a stream through a practice Kafka cluster on this computer and reads it back; needs no broker."""

    title = "Kafka demo"
    group = GROUP
    live = True
    compiled = True

    stream: Stream = Field(default_factory=Drifting)
    """The stream to publish."""

    rate: float = Field(5_000, gt=0, le=1e9)
    """Messages a second."""

    def start(self, seed: int = 1) -> Source:
        from workbench.live.kafka.demo import DemoSource

        return DemoSource(self.stream, self.rate, seed)
