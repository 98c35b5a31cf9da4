"""Drives shoal cluster and reads back what it said."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from graphs import Edges, Graph, Labels, labels_of
from measure import run

# Event number n is dated EPOCH + n seconds, so a change's time says how much of the stream it has seen.
EPOCH = 1_000_000_000


@dataclass(frozen=True)
class Outcome:
    labels: Labels
    on_the_way: list[Labels]
    least_threshold: float
    bytes: float = 0  # that the graph took at the end


def cluster(
    shoal: Path, graph: Graph, flags: str = "", stops: Sequence[int] | None = None, remove: Edges | None = None
) -> Outcome:
    """Streams the graph and then the removals. With stops, it also folds the changes up to each of them."""
    rows = chain(
        (f"add\t{src}\t{dst}" for src, dst in graph.edges.tolist()),
        (f"remove\t{src}\t{dst}" for src, dst in ([] if remove is None else remove.tolist())),
    )
    with tempfile.TemporaryDirectory() as folder:
        edges, members, changes, log = (Path(folder, name) for name in ("edges.tsv", "out.tsv", "out.jsonl", "log"))
        edges.write_text("op\tsrc\tdst\ttime\n" + "".join(f"{row}\t{EPOCH + n}\n" for n, row in enumerate(rows, 1)))
        run([shoal, "cluster", edges, *flags.split(), *([] if stops is None else ["--changes", changes])], members, log)
        cells = map(int, members.read_text().split())
        labels = labels_of(graph.vertices, zip(cells, cells))
        if stops is None:
            ((size, unit),) = re.findall(r"takes about ([\d.]+)(\w)", log.read_text())
            return Outcome(labels, [], float("nan"), float(size) * 1024 ** "BKMG".index(unit))
        with changes.open() as lines:
            outcome = fold(graph.vertices, lines, stops)
    if (outcome.labels != labels).any():
        raise AssertionError(f"{graph.name} {flags}: the folded changes differ from the printed membership")
    return outcome


def fold(vertices: int, changes: Iterable[str], stops: Sequence[int]) -> Outcome:
    clusters: defaultdict[int, set[int]] = defaultdict(set)
    on_the_way: list[Labels] = []
    threshold = 1.0

    def snapshot() -> Labels:
        return labels_of(vertices, ((vertex, label) for label, members in clusters.items() for vertex in members))

    for change in map(json.loads, changes):
        seen = datetime.fromisoformat(change["time"]).timestamp() - EPOCH
        while len(on_the_way) < len(stops) and stops[len(on_the_way)] < seen:
            on_the_way.append(snapshot())
        threshold = min(threshold, change.get("threshold", 1))
        moved = clusters.pop(change["from"]) if change["type"] == "merge" else set(map(int, change["members"]))
        if change["type"] in ("move", "split", "leave"):
            clusters[change["from"]] -= moved
        if change["type"] != "leave":
            clusters[change["into"]] |= moved
    final = snapshot()
    return Outcome(final, on_the_way + [final] * (len(stops) - len(on_the_way)), threshold)
