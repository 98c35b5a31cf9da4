"""Joins a running Shoal late and keeps a local copy of one graph's membership.

    pip install confluent-kafka
    python membership.py --brokers localhost:9092

Changes go to standard error as they happen. On Ctrl-C, or with --once as soon as
it has caught up, the membership goes to standard output as JSON Lines. If the
deployment is reset or restored meanwhile, it says so and fails.
"""

import argparse
import json
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

Offsets = dict[int, int]
stopping = threading.Event()
PLACE_LOST = (
    KafkaError._AUTO_OFFSET_RESET,
    KafkaError._UNKNOWN_PARTITION,
    KafkaError.UNKNOWN_TOPIC_ID,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
)
RESET = "the deployment has been reset or restored: join again"


class Membership:
    def __init__(self) -> None:
        self.vertices: dict[str, int] = {}
        self.clusters: dict[int, set[str]] = {}
        self.seq = 0
        self.deployment: str | bytes | None = None

    def check_deployment(self, message: Message) -> None:
        """Its ID changes with a reset or a restore. The first release wrote none."""
        deployment = dict(message.headers() or ()).get("shoal-deployment")
        if deployment and self.deployment and deployment != self.deployment:
            sys.exit(RESET)
        self.deployment = deployment or self.deployment

    def put(self, vertex: str, cluster: int | None) -> None:
        if old := self.vertices.pop(vertex, None):
            self.clusters[old].remove(vertex)
            if not self.clusters[old]:
                del self.clusters[old]
        if cluster:
            self.vertices[vertex] = cluster
            self.clusters.setdefault(cluster, set()).add(vertex)

    def apply(self, change: dict[str, Any]) -> None:
        if self.seq and change["seq"] != self.seq + 1:
            raise RuntimeError(f"change {change['seq']} follows {self.seq}: join again")
        self.seq = change["seq"]
        if change["type"] == "merge":
            vertices = list(self.clusters.get(change["from"], ()))
        else:
            vertices = change["members"]
        for vertex in vertices:
            self.put(vertex, change.get("into"))


def connect(brokers: str, isolation: str) -> Consumer:
    return Consumer(
        {
            "bootstrap.servers": brokers,
            "isolation.level": isolation,
            "auto.offset.reset": "error",
            "enable.partition.eof": True,
            "enable.auto.commit": False,
            "log_level": 4,  # warnings and worse
            "group.id": "membership-example",  # required, but never joined
        }
    )


def end_offsets(brokers: str, topic: str, isolation: str) -> Offsets:
    """With read_committed, the offsets below which no transaction is open."""
    with closing(connect(brokers, isolation)) as consumer:
        partitions = consumer.list_topics(topic, timeout=10).topics[topic].partitions
        if not partitions:
            sys.exit(f"there is no topic {topic}: check --brokers and --name")
        return {
            p: consumer.get_watermark_offsets(TopicPartition(topic, p), timeout=10)[1]
            for p in partitions
        }


def read(
    brokers: str, topic: str, starts: Offsets, ends: Offsets | None
) -> Iterator[Message]:
    """Yields committed records until every partition is past its end, if given."""
    unfinished = set(starts)
    with closing(connect(brokers, "read_committed")) as consumer:
        consumer.assign([TopicPartition(topic, p, at) for p, at in starts.items()])
        while unfinished and not stopping.is_set():
            for message in consumer.consume(1000, timeout=0.1):
                error, partition = message.error(), message.partition() or 0
                if error is None:
                    yield message
                elif error.code() in PLACE_LOST:
                    sys.exit(f"retention has overtaken this reader, or {RESET}")
                elif error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                elif ends is not None and (message.offset() or 0) >= ends[partition]:
                    unfinished.discard(partition)


def load(brokers: str, topic: str, graph: str, ends: Offsets) -> Membership:
    membership = Membership()
    for message in read(brokers, topic, dict.fromkeys(ends, OFFSET_BEGINNING), ends):
        membership.check_deployment(message)
        its_graph, _, vertex = (message.key() or b"").decode().partition("/")
        if its_graph == graph:
            member = json.loads(message.value() or "null")  # a tombstone has no value
            membership.put(vertex, member and member["cluster"])
    if stopping.is_set():
        sys.exit("interrupted before the membership was loaded")
    return membership


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--brokers", default="localhost:9092")
    parser.add_argument("--name", default="shoal", help="the workers' --name")
    parser.add_argument("--graph", default="default")
    parser.add_argument("--once", action="store_true", help="exit once caught up")
    args = parser.parse_args()
    signal.signal(signal.SIGINT, lambda *_: stopping.set())
    members, changes = f"{args.name}.members", f"{args.name}.changes"

    # The order matters: what happens while the members are read is replayed after.
    starts = end_offsets(args.brokers, changes, "read_committed")
    ends = end_offsets(args.brokers, members, "read_uncommitted")
    membership = load(args.brokers, members, args.graph, ends)
    print(f"joined with {len(membership.vertices)} vertices", file=sys.stderr)

    ends = end_offsets(args.brokers, changes, "read_uncommitted")
    for message in read(args.brokers, changes, starts, ends if args.once else None):
        membership.check_deployment(message)
        if message.key() == args.graph.encode():
            change = json.loads(message.value() or "")
            # A change of the first backlog is no news, but it counts like any other.
            membership.apply(change)
            backlog = " in the first backlog" if change.get("backlog") else ""
            print(
                f"at change {membership.seq}, a {change['type']}{backlog}: "
                f"{len(membership.clusters)} clusters",
                file=sys.stderr,
            )

    for vertex, cluster in membership.vertices.items():
        print(json.dumps({"vertex": vertex, "cluster": cluster}))


if __name__ == "__main__":
    main()
