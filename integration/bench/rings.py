"""Measures the search for rings: the figures of docs/rings.md.

DATA holds a folder with edges.tsv for each graph, german-links/actions.tsv, and rings.py, which plants
rings in a day over a graph: rings.py EDGES DIR SEED writes events.jsonl and rings.json.
"""

import argparse
import csv
import random
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import subject
from broker import Broker, free_port
from measure import HERE, Sample, made, print_table, run, usage_of
from ring_scores import HEADER, Ring, Score, f1, read_planted, read_records
from workspace import Workspace, add_workspace_arguments, count_lines

LEAST_VERTICES = 20_000
INTERVAL, OBJECTS, ACCOUNTS = 60, 5, 5
Pair = tuple[str, str]


def planted(work: Workspace, generator: Path, graph: Path, seed: int) -> Path:
    return made(
        work.folder / "inputs" / f"{generator.stem}-{graph.name}-{seed}",
        lambda folder: run([sys.executable, generator, graph / "edges.tsv", folder, seed]),
    )


def from_file(work: Workspace, events: Path) -> list[Ring]:
    run([work.shoal, "cluster", events, "--rings", work.folder / "rings.jsonl"])
    return read_records((work.folder / "rings.jsonl").read_text().splitlines())


def has_told(worker: subject.Worker) -> bool:
    return worker.metric("shoal_rings_announced_total") > 0


def through_kafka(work: Workspace, broker: Broker, events: Path) -> list[Ring]:
    """Reads six partitions with a tenth of the edges retained, and kills the worker once it has told a ring."""
    topic, log = broker.topic(events), work.folder / "worker.log"
    with broker.namespace() as name, tempfile.TemporaryDirectory(dir=work.folder) as data, log.open("wb") as errors:
        connection, listen = ["--brokers", broker.address, "--name", name], f"127.0.0.1:{free_port()}"
        command = [str(work.shoal), "run", *connection, "--input", topic, "--data-dir", data, "--listen", listen]
        command += ["--rings", "--max-edges", str(count_lines(events) // 10)]
        for last in (False, True):
            with subprocess.Popen(command, stderr=errors) as process:
                try:
                    worker = subject.Worker(work.shoal, process, listen, connection, log)
                    worker.wait_until(worker.ready)
                    if last:
                        run([work.shoal, "status", "--wait", *connection])
                    else:
                        worker.wait_until(partial(has_told, worker))
                finally:
                    process.kill()
        tail: list[str | Path] = [work.shoal, "tail", "--rings", "--json", "--exit", *connection]
        return read_records(subprocess.check_output(tail, text=True).splitlines())


def components(pairs: Iterable[Pair]) -> list[set[str]]:
    groups: dict[str, set[str]] = {}
    for a, b in pairs:
        joined = groups.get(a, {a}) | groups.get(b, {b})
        groups.update(dict.fromkeys(joined, joined))
    distinct = {frozenset(group) for group in groups.values() if len(group) >= ACCOUNTS}
    return sorted(map(set, distinct), key=len, reverse=True)


def plain_counting(actions: list[list[str]]) -> list[set[str]]:
    by_object: dict[str, list[tuple[int, str]]] = defaultdict(list)
    shared: dict[Pair, set[str]] = defaultdict(set)
    for account, link, time in actions:
        for earlier, other in by_object[link]:
            if abs(int(time) - earlier) <= INTERVAL and other != account:
                shared[min(account, other), max(account, other)].add(link)
        by_object[link].append((int(time), account))
    return components(pair for pair, links in shared.items() if len(links) >= OBJECTS)


def toolkit(work: Workspace, program: Path, actions: list[list[str]]) -> tuple[list[set[str]], Sample]:
    """Times the Coordination Network Toolkit from its own CSV format to its table of pairs, without an export."""
    with tempfile.TemporaryDirectory(dir=work.folder) as folder:
        messages, database = Path(folder) / "messages.csv", Path(folder) / "toolkit.db"
        with messages.open("w", newline="") as file:
            header = ["message_id", "user_id", "username", "repost_id", "reply_id", "message", "timestamp", "urls"]
            csv.writer(file).writerows([header, *([i, a, a, "", "", "", t, o] for i, (a, o, t) in enumerate(actions))])
        limits = ["--time_window", INTERVAL, "--min_edge_weight", OBJECTS]
        steps = [
            run([program, database, "preprocess", "--format", "csv", messages]),
            run([program, database, "compute", "co_link", *limits]),
        ]
        with closing(sqlite3.connect(database)) as db:
            pairs = db.execute("select user_1, user_2 from co_link_network where user_1 != user_2").fetchall()
    return components(pairs), {figure: sum(step[figure] for step in steps) for figure in ("seconds", "cpu")}


def medians(samples: list[Sample]) -> Sample:
    return {figure: median(sample[figure] for sample in samples) for figure in samples[0]}


def real_links(work: Workspace, path: Path, program: Path | None, runs: int) -> list[list[str]]:
    actions = [line.split("\t") for line in path.read_text().splitlines()[1:]]
    counted = plain_counting(actions)

    def row(name: str, groups: list[set[str]], times: Sample | None) -> list[str]:
        return [
            name,
            ", ".join(str(size) for size in sorted(map(len, groups), reverse=True)),
            f"{f1(set().union(*groups), set().union(*counted)):.2f}",
            ", ".join(f"{max(f1(group, other) for other in groups):.2f}" for group in counted),
            *(f"{times[figure]:.3f}" if times else "" for figure in ("seconds", "cpu")),
        ]

    records = from_file(work, path)
    latest, absorbed = {record.id: record for record in records}, {i for record in records for i in record.absorbed}
    times = medians([run([work.shoal, "cluster", path, "--rings", work.folder / "rings.jsonl"]) for _ in range(runs)])
    table = [row("Plain counting", counted, None)]
    table.append(row("Shoal", [record.members for record in latest.values() if record.id not in absorbed], times))
    if program:
        results = [toolkit(work, program, actions) for _ in range(runs)]
        table.append(row("Coordination Network Toolkit", results[0][0], medians([sample for _, sample in results])))
    return table


def write_viral(day: Path, likes: int, path: Path) -> None:
    """Appends ten minutes in which one post is liked by new accounts."""
    text, rng = day.read_text(), random.Random(1)
    end = float(text.splitlines()[-1].split(",")[0].split(":")[1])
    times = sorted(end + rng.uniform(0, 600) for _ in range(likes))
    rows = (f'{{"time": {t:.3f}, "src": "fan{i}", "dst": "star", "object": "star/1"}}\n' for i, t in enumerate(times))
    path.write_text(text + "".join(rows))


def cost_of_file(work: Workspace, events: Path, rings: bool) -> Sample:
    return run([work.shoal, "cluster", events, *(["--rings", work.folder / "rings.jsonl"] if rings else [])])


def cost_of_worker(work: Workspace, broker: Broker, events: Path, rings: bool) -> Sample:
    with subject.worker(work, broker, "--rings" if rings else "", broker.topic(events)) as worker:
        worker.drain(count_lines(events))
        return usage_of(worker.process.pid)


def cost(measure: Callable[[Path, bool], Sample], events: Path, runs: int) -> list[str]:
    pairs = [(measure(events, False), measure(events, True)) for _ in range(runs)]
    off, on = (medians([pair[i] for pair in pairs]) for i in (0, 1))
    micros = [f"{1e6 * sample['cpu'] / count_lines(events):.2f}" for sample in (off, on)]
    return [*micros, f"{on['cpu'] / off['cpu']:.2f}", *(f"{sample['peak'] / 2**20:.0f}" for sample in (off, on))]


def is_large_and_static(edges: Path) -> bool:
    rows = [line.split("\t") for line in edges.read_text().splitlines()]
    return len(rows[0]) == 2 and len({vertex for row in rows for vertex in row}) >= LEAST_VERTICES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", choices=["planted", "kafka", "varied", "real", "cost", "worker-cost"])
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", metavar="GRAPH", help="graphs to use, instead of all large static ones")
    parser.add_argument("--runs", type=int, default=5, help="seeds, or timed runs (5)")
    parser.add_argument("--toolkit", type=Path, help="compute_networks, from coordination_network_toolkit on PyPI")
    parser.add_argument("--port", type=int, default=19092, help="of the broker that is started (19092)")
    add_workspace_arguments(parser)
    args = parser.parse_args()
    work = Workspace(args.work, args.shoal)
    if args.table == "real":
        table = real_links(work, args.data / "german-links" / "actions.tsv", args.toolkit, args.runs)
        print_table("real", ["", "Groups", "F1 of accounts", "F1 of each group", "Seconds", "CPU seconds"], table)
        return
    graphs = [args.data / name for name in args.only or ()]
    graphs = graphs or [edges.parent for edges in sorted(args.data.glob("*/edges.tsv")) if is_large_and_static(edges)]
    generator = HERE / "ring_streams.py" if args.table == "varied" else args.data / "rings.py"
    if args.table.endswith("cost"):
        inputs = {graph.name: planted(work, generator, graph, 1) / "events.jsonl" for graph in graphs}
        day = inputs[graphs[0].name]
        viral = made(day.with_name("viral.jsonl"), lambda path: write_viral(day, 1_000_000, path))
        inputs[f"{graphs[0].name}, then a million likes"] = viral
        with closing(Broker(work, args.port)) as broker:
            measure = partial(cost_of_worker, work, broker)
            if args.table == "cost":
                measure = partial(cost_of_file, work)
                inputs["3 million links"] = work.generated("--vertices 300000 --rate 100", "tsv")
            table = [[name, *cost(measure, events, args.runs)] for name, events in inputs.items()]
        print_table(args.table, ["Stream", "CPU µs an event", "with rings", "Ratio", "Peak MiB", "with rings"], table)
        return
    scores = {graph.name: Score() for graph in graphs} | {"All": Score()}
    with closing(Broker(work, args.port)) as broker:
        for graph in graphs:
            for seed in range(1, args.runs + 1):
                folder = planted(work, generator, graph, seed)
                events, rings = folder / "events.jsonl", read_planted(folder)
                records = through_kafka(work, broker, events) if args.table == "kafka" else from_file(work, events)
                scores[graph.name].add(rings, records)
                scores["All"].add(rings, records)
    print_table(args.table, ["Graph", *HEADER], [[name, *score.cells()] for name, score in scores.items()])


if __name__ == "__main__":
    main()
