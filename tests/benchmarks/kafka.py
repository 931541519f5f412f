"""One consumer feeding a Hoeffding tree, against a json.loads loop feeding River's. The target is twice.

Both read the same topic from a mock cluster in another process, and both are timed from before they
connect. The loop gets the same fetch settings, and takes its messages 500 at a time, as we do.
"""

import json
import time

from confluent_kafka import Consumer, Producer, TopicPartition
from river.tree import HoeffdingTreeClassifier

from tests.benchmarks.peers import print_table
from tests.workbench.live.support import cluster_process
from workbench import run
from workbench.plugins.learners import HoeffdingTree
from workbench.plugins.streams import SEA, Agrawal, Kafka

PARTITIONS = 4
"""The mock cluster keeps 5 MiB of each, so the messages are spread over all, and compressed."""


def fill(servers, topic, stream, rows):
    producer = Producer({"bootstrap.servers": servers, "compression.type": "lz4", "linger.ms": 50})
    with stream.start() as source:
        names = [column.name for column in source.schema.features]
        for batch in source.batches(rows):
            for position, x, y in zip(
                batch.position.tolist(), batch.x.round(3).tolist(), batch.y, strict=True
            ):
                message = json.dumps({**dict(zip(names, x, strict=True)), "y": int(y)})
                producer.produce(topic, message, partition=position % PARTITIONS)
            producer.flush()


def ours(servers, topic, rows):
    result = run(Kafka(servers=servers, topic=topic, follow=False), HoeffdingTree())
    assert result.instances == rows
    return result.summary["accuracy"].iloc[0]


def river(servers, topic, rows):
    fetching = {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 50, "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": servers, "group.id": "river", **fetching})
    consumer.assign([TopicPartition(topic, partition, 0) for partition in range(PARTITIONS)])
    tree, hits, left = HoeffdingTreeClassifier(), 0, rows
    while left:
        for message in consumer.consume(min(left, 500), 0.1):
            x = json.loads(message.value())
            y = x.pop("y")
            hits += tree.predict_one(x) == y
            tree.learn_one(x, y)
            left -= 1
    consumer.close()
    return hits / rows


def race(servers, name, stream, rows, clock=time.perf_counter):
    fill(servers, name, stream, rows)
    rates, scores = {ours: 0, river: 0}, {}
    for reader in [ours, river] * 4:
        started = clock()
        scores[reader] = reader(servers, name, rows)
        rates[reader] = max(rates[reader], rows / (clock() - started))
    figures = [text for reader in rates for text in (f"{rates[reader]:,.0f}", f"{scores[reader]:.1%}")]
    return [name, f"{rows:,}", *figures, f"{rates[ours] / rates[river]:.1f}"]


def main(clock=time.perf_counter):
    header = ["Topic", "Messages", "Ours, messages/s", "Accuracy", "River, messages/s", "Accuracy", "Ratio"]
    races = [("SEA", SEA(), 400_000), ("Agrawal", Agrawal(), 200_000)]
    with cluster_process() as (_, servers):
        print_table(header, (race(servers, *each, clock) for each in races))


if __name__ == "__main__":
    main()
