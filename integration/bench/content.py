"""Measures clustering by content: the figures of docs/content.md.

DATA holds a folder for each graph, with edges.tsv, content.tsv and truth.tsv.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import mean

import numpy as np

import subject
from broker import Broker, free_port
from measure import Sample, made, print_table, run, run_reporting
from workspace import Workspace, add_workspace_arguments

VOCABULARY, TOPIC_WORDS, WORDS_EACH = 50_000, 40, 12
PAPER_VARIANTS = [
    "",
    "--neighbors 70",
    "--similarity jaccard",
    "--similarity jaccard --neighbors 70",
    "--estimate",
    "--similarity jaccard --estimate",
    "--normalize zero-one",
    "--hops 2",
    "--alpha 0",
    "--alpha 1",
    "--fusion weighted",
]


def rows(path: Path) -> Iterator[list[str]]:
    with path.open() as file:
        yield from (line.rstrip("\n").split("\t") for line in file)


def communities(graph: Path) -> int:
    return len({community for _, community in rows(graph / "truth.tsv")})


def score(work: Workspace, graph: Path) -> Sample:
    known = ["--edges", graph / "edges.tsv", "--truth", graph / "truth.tsv"]
    return run_reporting([work.shoal, "score", work.members, *known, "--json"])


def cluster(work: Workspace, graph: Path, *flags: object) -> Sample:
    timing = run([work.shoal, "cluster", graph / "edges.tsv", *flags], work.members)
    return score(work, graph) | timing


def cell(scores: list[Sample]) -> str:
    """Mean F-score, its range over several runs, and mean NMI."""
    f = [s["f_score"] for s in scores]
    spread = f" ({min(f):.3f} to {max(f):.3f})" if len(f) > 1 else ""
    return f"{mean(f):.3f}{spread} / {mean(s['nmi'] for s in scores):.2f}"


def files(work: Workspace, graph: Path, runs: int) -> list[str]:
    content, k = ["--content", graph / "content.tsv"], ["--clusters", communities(graph)]
    variants: list[list[object]] = [[], [*content], [*k], [*content, *k], [*content, *k, "--fusion", "paper"]]
    return [cell([cluster(work, graph, *flags, "--seed", 1 + seed) for seed in range(runs)]) for flags in variants]


def paper(work: Workspace, graph: Path, flags: str, runs: int) -> str:
    metis, names, k = work.folder / "backbone.graph", work.folder / "names.txt", communities(graph)
    source = [graph / "edges.tsv", "--content", graph / "content.tsv"]
    run([work.shoal, "backbone", *source, "--format", "metis", "--names", names, *flags.split()], metis)
    scores = []
    for seed in range(runs):
        run(["gpmetis", f"-seed={seed + 1}", metis, k])
        run(["paste", names, f"{metis}.part.{k}"], work.members)
        scores.append(score(work, graph))
    return cell(scores)


def through_kafka(work: Workspace, broker: Broker, graph: Path, seed: int, kill: bool) -> Sample:
    """Sends edges and texts in random order, in ten parts, and perhaps kills the worker after the sixth."""
    events = [{"src": src, "dst": dst} for src, dst in rows(graph / "edges.tsv")]
    events += [{"src": src, "text": text} for src, text in rows(graph / "content.tsv") if text]
    random.Random(seed).shuffle(events)
    part, log = work.folder / "part.jsonl", work.folder / "worker.log"
    with broker.namespace() as name, tempfile.TemporaryDirectory(dir=work.folder) as data, log.open("wb") as errors:
        connection, listen = ["--brokers", broker.address, "--name", name], f"127.0.0.1:{free_port()}"
        command = [str(work.shoal), "run", *connection, "--content", "--data-dir", data, "--listen", listen]
        process = subprocess.Popen(command, stderr=errors)
        try:
            subject.Worker(work.shoal, process, listen, connection, log).drain(0)
            for tenth in range(10):
                part.write_text("".join(json.dumps(event) + "\n" for event in events[tenth::10]))
                run([work.shoal, "send", part, *connection])
                if kill and tenth == 5:
                    process.kill()
                    process.wait()
                    process = subprocess.Popen(command, stderr=errors)
                elif tenth in (0, 4, 9):
                    run([work.shoal, "status", "--wait", *connection])
            run([work.shoal, "export", *connection], work.members)
        finally:
            process.terminate()
            process.wait()
    return score(work, graph)


def plant(work: Workspace, vertices: int, folder: Path) -> None:
    """Gives each vertex words from a Zipf law, and as many from its community's few."""
    folder.mkdir(exist_ok=True)
    shape = ["--vertices", vertices, "--merges", 0, "--truth", folder / "truth.tsv"]
    run([work.shoal, "generate", "--format", "tsv", *shape], folder / "edges.tsv")
    truth, rng = np.loadtxt(folder / "truth.tsv", dtype=int), np.random.default_rng(1)
    topics = rng.integers(VOCABULARY, size=(truth[:, 1].max() + 1, TOPIC_WORDS))
    topical = topics[truth[:, 1:], rng.integers(TOPIC_WORDS, size=(len(truth), WORDS_EACH))]
    zipf = (2.0 + np.arange(VOCABULARY)) ** -1.1
    common = rng.choice(VOCABULARY, size=topical.shape, p=zipf / zipf.sum())
    np.savetxt(folder / "content.tsv", np.c_[truth[:, 0], topical, common], "%d\t" + " w%d" * 2 * WORDS_EACH)


def scale(work: Workspace, vertices: int) -> list[str]:
    graph = made(work.folder / "inputs" / f"content-{vertices}", lambda partial: plant(work, vertices, partial))
    s = cluster(work, graph, "--content", graph / "content.tsv")
    return [f"{vertices:,}", f"{s['seconds']:.1f}", f"{s['cpu']:.1f}", f"{s['peak'] / 2**20:,.0f}", cell([s])]


def throughput(work: Workspace, broker: Broker, share: float, flags: str) -> list[str]:
    s = subject.backlog(work, broker, work.generated(f"--vertices 100000 --text {share}", "jsonl"), flags)
    figures = [s["events"] / s["seconds"], 1e6 * s["cpu"] / s["events"], s["peak"] / 2**20]
    return [f"{share:.0%}", flags or "none", *(f"{figure:,.1f}" for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["files", "paper", "stream", "scale", "throughput"])
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", metavar="GRAPH")
    parser.add_argument("--runs", type=int, default=5, help="seeds to average over")
    parser.add_argument("--vertices", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--port", type=int, default=19400, help="of the Kafka that this starts")
    add_workspace_arguments(parser)
    args = parser.parse_args()
    graphs = [path.parent for path in sorted(args.data.glob("*/content.tsv"))] if args.data else []
    graphs = [graph for graph in graphs if not args.only or graph.name in args.only]
    if not graphs and args.table in ("files", "paper", "stream"):
        sys.exit("DATA has no such graph with a content.tsv")
    work, runs = Workspace(args.work, args.shoal), range(args.runs)
    with closing(Broker(work, args.port)) as broker:
        if args.table == "files":
            header = ["Graph", "Links", "Content", "Links, K", "Content, K", "Paper, K"]
            table = [[graph.name, *files(work, graph, args.runs)] for graph in graphs]
        elif args.table == "paper":
            header = ["Flags", *(graph.name for graph in graphs)]
            table = [[flags, *(paper(work, graph, flags, args.runs) for graph in graphs)] for flags in PAPER_VARIANTS]
        elif args.table == "stream":
            header, table = ["Graph", "File", "Stream", "Stream, killed"], []
            for graph in graphs:
                streams = [[through_kafka(work, broker, graph, seed, kill) for seed in runs] for kill in (False, True)]
                file = cluster(work, graph, "--content", graph / "content.tsv")
                table.append([graph.name, cell([file]), *map(cell, streams)])
        elif args.table == "scale":
            header = ["Vertices", "Seconds", "CPU seconds", "Peak MiB", "F-score / NMI"]
            table = [scale(work, vertices) for vertices in args.vertices]
        else:
            header = ["Events with text", "Flags", "Events a second", "CPU µs an event", "Peak MiB"]
            table = [throughput(work, broker, share, flags) for share in (0.1, 1) for flags in ("", "--content")]
    print_table(args.table, header, table)


if __name__ == "__main__":
    main()
