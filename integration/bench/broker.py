"""An Apache Kafka node on loopback that keeps the benchmark's input topics."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import ROOT, Sample, remembered, run, run_reporting, usage_of
from workspace import Workspace

SCRIPT = ROOT / "scripts" / "kafka.sh"
# The script's housekeeping is hurried for tests. These are Kafka's own defaults.
UNHURRIED = ["log.retention.check.interval.ms=300000", "log.cleaner.backoff.ms=15000"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        port: int = server.getsockname()[1]
    return port


class Broker:
    """Starts when first needed."""

    def __init__(self, work: Workspace, port: int) -> None:
        self.work, self.port, self.folder = work, port, work.folder / "kafka"
        self.started = False

    def start(self) -> None:
        if not self.started:
            run([SCRIPT, "start", self.folder, self.port, *UNHURRIED])
            self.started = True
            self.probe("drop", "run-")  # what an interrupted run left

    @property
    def address(self) -> str:
        self.start()
        return f"127.0.0.1:{self.port}"

    def close(self) -> None:
        if self.started:
            run([SCRIPT, "stop", self.folder])

    def probe(self, action: str, *args: object) -> Sample:
        return run_reporting([self.work.probe, action, self.address, *args])

    def topic(self, edges: Path) -> str:
        """Returns the topic that holds a file's records, filling it the first time."""
        name = f"input-{edges.parent.name}-{edges.stem}"
        remembered(self.folder / f"{name}.json", lambda: self.probe("load", name, edges))
        return name

    @contextmanager
    def namespace(self) -> Iterator[str]:
        """Yields a prefix for one run's topics and groups, and deletes the topics afterwards."""
        name = f"run-{time.time_ns():x}"
        try:
            yield name
        finally:
            self.probe("drop", name)

    def cpu_meter(self) -> Callable[[], float]:
        """Returns a function that gives the broker's CPU seconds from now on."""
        self.start()
        pid = int((self.folder / "pid").read_text())
        before = usage_of(pid)["cpu"]
        return lambda: usage_of(pid)["cpu"] - before
