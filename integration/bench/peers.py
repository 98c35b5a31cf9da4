"""Runs each of the tools that Shoal is compared with, once."""

import sys
import tempfile
from pathlib import Path

from broker import Broker
from measure import HERE, Sample, made, run, run_reporting
from workspace import Workspace, count_lines


def batch(tool: str, edges: Path, argument: object) -> Sample:
    sample = run_reporting([sys.executable, HERE / "batch_peers.py", tool, edges, argument])
    return sample | {"events": count_lines(edges)}


def bare_consumer(broker: Broker, edges: Path) -> Sample:
    topic, events = broker.topic(edges), count_lines(edges)
    broker.probe("consume", topic, events)  # warms the broker and the page cache
    return broker.probe("consume", topic, events) | {"events": events}


def kafka_streams(work: Workspace, broker: Broker, edges: Path) -> Sample:
    maven = ["mvn", "--quiet", "--file", HERE / "streams" / "pom.xml", "dependency:build-classpath"]
    classpath = made(work.folder / "streams.classpath", lambda out: run([*maven, f"-Dmdep.outputFile={out}"]))
    java = ["java", "-Xms4g", "-Xmx4g", "-XX:+UseParallelGC", "-cp", classpath.read_text()]
    warm_up = work.lfr(100_000) / "edges.tsv"
    passes = [word for path in (warm_up, edges) for word in (broker.topic(path), count_lines(path))]
    with broker.namespace() as name, tempfile.TemporaryDirectory(dir=work.folder) as state:
        sample = run_reporting([*java, HERE / "streams" / "DegreeCount.java", broker.address, state, name, *passes])
    return sample | {"events": count_lines(edges)}
