"""Times Shoal and its peers in turn, on the same input and cores, and prints Markdown.

Results are kept: a peer's for good, Shoal's until its binary changes. Only what is
missing gets measured, and the tables show everything that is known.
"""

import argparse
import io
import re
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from functools import partial
from pathlib import Path
from statistics import fmean

import peers
import subject
from broker import Broker
from commands import print_commands
from measure import Sample, made, print_table, run
from results import Results, Runs
from workspace import Workspace, add_workspace_arguments, count_lines

SECTIONS = ("kafka", "file", "latency", "scale", "shapes", "commands")
UPDATES = 100
STEADY_EVENTS = 9_000_000
# The middle of each fifth of the stream stands for that fifth's twenty reruns.
RERUN_PERCENTS = (10, 30, 50, 70, 90)

# Flags for shoal generate, and for clustering what it prints.
SHAPES = {
    "hubs": ("--vertices 1000000 --hubs 0.3", ""),
    "repeats": ("--vertices 100000 --repeats 0.9", ""),
    "window": ("--vertices 500000 --removals 0.1 --turnover 2 --rate 100", "--window 6h"),
    "graphs": ("--graphs 5000 --vertices 200 --community-size 20", ""),
}

COSTS = ["Runs", "Seconds", "Events a second", "CPU µs an event", "Peak MiB"]


def costs(runs: Runs) -> list[str]:
    return [
        str(len(runs)),
        runs.spread("seconds", ".2f"),
        f"{runs['per_second']:,.0f}",
        runs.spread("cpu_micros", ".2f"),
        f"{runs['peak_mib']:,.0f}",
    ]


def ratio(runs: Runs, other: Runs, figure: str) -> str:
    return f"{runs[figure] / other[figure]:.2f}" if runs and other else ""


class Speed:
    def __init__(self, work: Workspace, broker: Broker, results: Results) -> None:
        self.work, self.broker, self.results = work, broker, results

    @property
    def edges(self) -> Path:
        return self.work.lfr(1_000_000) / "edges.tsv"

    def on_kafka(self) -> Runs:
        return self.results.shoal("kafka/shoal", lambda: subject.backlog(self.work, self.broker, self.edges))

    def on_file(self) -> Runs:
        return self.results.shoal("file/shoal", self.scored(lambda: subject.cluster(self.work, self.edges)))

    def scored(self, measure: Callable[[], Sample]) -> Callable[[], Sample]:
        """Adds the modularity of what a run wrote, so that no tool wins by doing worse."""
        return lambda: measure() | subject.modularity(self.work, self.edges)

    def kafka(self) -> None:
        consumer = self.results.peer("kafka/consumer", lambda: peers.bare_consumer(self.broker, self.edges))
        streams = self.results.peer("kafka/streams", lambda: peers.kafka_streams(self.work, self.broker, self.edges))
        tools = {"`shoal run`": self.on_kafka(), "Kafka Streams, degrees only": streams, "Bare consumer": consumer}
        print_table(
            "Through Apache Kafka, from a backlog to committed output",
            ["Tool", *COSTS, "Rate ÷ Streams'", "CPU ÷ consumer's"],
            [
                [name, *costs(runs), ratio(runs, streams, "per_second"), ratio(runs, consumer, "cpu_micros")]
                for name, runs in tools.items()
                if runs
            ],
        )

    def file(self) -> None:
        def batch(tool: str) -> Runs:
            return self.results.peer(
                f"file/{tool}", self.scored(lambda: peers.batch(tool, self.edges, self.work.members))
            )

        plm = batch("plm")
        tools = {"`shoal cluster`": self.on_file(), "NetworKit PLM": plm, "igraph Leiden": batch("leiden")}
        print_table(
            "From a file, whole process",
            ["Tool", *COSTS, "Modularity", "Seconds ÷ PLM's", "Seconds in the algorithm"],
            [
                [
                    name,
                    *costs(runs),
                    f"{runs['modularity']:.4f}",
                    ratio(runs, plm, "seconds"),
                    runs.spread("algorithm_seconds", ".2f"),
                ]
                for name, runs in tools.items()
                if runs
            ],
        )
        self.updates()

    def updates(self) -> None:
        def with_updates() -> Sample:
            step = count_lines(self.edges) // UPDATES + 1
            return subject.cluster(
                self.work, self.edges, f"--step {step} --changes {self.work.folder / 'changes.jsonl'}"
            )

        def rerun(percent: int) -> Runs:
            return self.results.peer(f"file/rerun/{percent}", lambda: peers.batch("rerun", self.edges, percent), most=1)

        shoal, reruns = self.results.shoal("file/updates", with_updates), list(map(rerun, RERUN_PERCENTS))
        if shoal and all(reruns):
            leiden = UPDATES * fmean(runs["algorithm_cpu"] for runs in reruns)
            print_table(
                f"{UPDATES} updates on the way",
                ["Tool", "CPU seconds", "÷ Shoal's"],
                [
                    ["`shoal cluster --step --changes`, whole process", shoal.spread("cpu", ".1f"), "1"],
                    [
                        f"Leiden from its last answer, estimated from {len(reruns)} reruns",
                        f"{leiden:,.0f}",
                        f"{leiden / shoal['cpu']:.0f}",
                    ],
                ],
            )

    def latency(self) -> None:
        def measure() -> Sample:
            edges = made(
                self.work.folder / "inputs" / f"steady-{STEADY_EVENTS}.tsv",
                lambda path: run(["head", "-n", STEADY_EVENTS, self.edges], path),
            )
            # The budget fills after three quarters, and re-sampling goes on from there.
            return subject.steady(self.work, self.broker, edges, f"--max-edges {STEADY_EVENTS * 3 // 4}")

        runs = self.results.shoal("latency/shoal", measure, most=1)
        figures = {"Median": "p50", "p99": "p99", "p99 while re-sampling": "p99_last_quarter", "Greatest": "max"}
        print_table(
            f"Milliseconds from edge to change, at {subject.STEADY_RATE:,} events a second",
            [*figures, "Final threshold", "CPU µs an event"],
            [[*(f"{runs[f]:.0f}" for f in figures.values()), f"{runs['threshold']:.2f}", f"{runs['cpu_micros']:.2f}"]]
            if runs
            else [],
        )

    def scale(self) -> None:
        def generated(events: int) -> Sample:
            return subject.cluster(self.work, self.work.generated(f"--vertices {events // 10} --mixing 0.3", "tsv"))

        sizes = {
            f"`cluster`, {millions}M generated": self.results.shoal(
                f"scale/{millions}m", partial(generated, millions * 1_000_000), most=1 if millions == 100 else None
            )
            for millions in (1, 10, 100)
        }
        sizes |= {"`cluster`, main graph": self.on_file(), "`run`, main graph": self.on_kafka()}
        print_table(
            "Memory and scale",
            ["Input", *COSTS, "Retained edges", "Peak bytes a retained edge"],
            [
                [name, *costs(runs), f"{runs['retained']:,.0f}", f"{runs['peak'] / runs['retained']:.0f}"]
                for name, runs in sizes.items()
                if runs
            ],
        )

    def shapes(self) -> None:
        def measure(command: str, stream: str, flags: str) -> Sample:
            if command == "cluster":
                return subject.cluster(self.work, self.work.generated(f"{stream} --edges 10000000", "tsv"), flags)
            return subject.backlog(
                self.work, self.broker, self.work.generated(f"{stream} --edges 10000000", "jsonl"), flags
            )

        rows = []
        for command, main in ("cluster", self.on_file()), ("run", self.on_kafka()):
            for shape, (stream, flags) in SHAPES.items():
                if command == "cluster" and "--graphs" in stream:
                    continue  # it takes one graph at a time
                if runs := self.results.shoal(
                    f"shapes/{command}/{shape}", partial(measure, command, stream, flags), most=1
                ):
                    rows.append(
                        [
                            f"`{command}`, {shape}",
                            *costs(runs),
                            ratio(main, runs, "per_second"),
                            ratio(runs, main, "cpu_micros"),
                        ]
                    )
        print_table("Other shapes of stream", ["Input", *COSTS, "Time ÷ main graph's", "CPU ÷ main graph's"], rows)

    def commands(self) -> None:
        print_commands(self.work, self.broker, self.results)


def replace_tables(page: str, tables: str) -> str:
    titled = re.compile(r"^(### .*\n\n)(?:\|.*\n)+", re.MULTILINE)
    fresh = {table[1]: table[0] for table in titled.finditer(tables)}
    return titled.sub(lambda old: fresh.get(old[1], old[0]), page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "names",
        nargs="*",
        default=SECTIONS,
        metavar="NAME",
        help=f"what to measure: a section ({', '.join(SECTIONS)}), or a measurement such as kafka/shoal; all by default",
    )
    parser.add_argument(
        "--runs", type=int, default=3, help="runs of each measurement (3); the longest run once; 0 only prints"
    )
    parser.add_argument("--port", type=int, default=19600, help="the broker takes this port and the next (19600)")
    parser.add_argument("--into", type=Path, metavar="PAGE", help="also replace the tables of the same titles in PAGE")
    add_workspace_arguments(parser)
    args = parser.parse_args()

    work = Workspace(args.work, args.shoal)
    results = Results(work.folder / "results", work.build_id, args.names, args.runs)
    with closing(Broker(work, args.port)) as broker, redirect_stdout(io.StringIO()) as tables:
        speed = Speed(work, broker, results)
        for section in SECTIONS:
            getattr(speed, section)()
    print(tables.getvalue(), end="")
    if args.into:
        args.into.write_text(replace_tables(args.into.read_text(), tables.getvalue()))
    if results.unmatched:
        parser.error(f"no measurement is named {', '.join(results.unmatched)}")


if __name__ == "__main__":
    main()
