"""Measures --levels and --initial-clusters, and prints Markdown.

DATA holds one folder a graph, each with an edges.tsv whose first two columns are source and target.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy
from numpy.typing import NDArray

from graphs import ABSENT, Edges, Graph, Labels
from measure import print_table, remembered, run
from workspace import Workspace, add_workspace_arguments

CLIQUES, CLIQUE_SIZE, SMALL = 30, 10, 30
KNOWN_SHARE = 0.98


@dataclass(frozen=True)
class Nested:
    """A planted graph with two levels. The degrees are to the same part, the rest of its group, and anywhere."""

    groups: int
    parts: int
    size: int
    degrees: tuple[int, int, int]

    def __str__(self) -> str:
        return f"{self.groups} groups of {self.parts} parts of {self.size}, degrees {self.degrees}"

    def graph(self) -> Graph:
        random, vertices = numpy.random.default_rng(1), self.groups * self.parts * self.size
        edges = []
        for degree, within, outside in zip(
            self.degrees, (self.size, self.parts * self.size, vertices), (1, self.size, self.parts * self.size)
        ):
            a = random.integers(vertices, size=vertices * degree // 2)
            b = a // within * within + (a // outside * outside + random.integers(outside, within, len(a))) % within
            edges.append(numpy.column_stack([a, b]))
        return Graph(str(self), vertices, random.permutation(numpy.concatenate(edges)))


NESTED = (
    Nested(4, 4, 16, (13, 4, 1)),
    Nested(20, 5, 40, (10, 4, 1)),
    Nested(40, 2, 100, (12, 4, 2)),
    Nested(30, 4, 200, (8, 3, 1)),
    Nested(30, 10, 20, (8, 6, 2)),
    Nested(20, 4, 50, (10, 6, 2)),
)


class Levels:
    def __init__(self, work: Workspace, graphs: Sequence[Graph], flags: str, planted: int) -> None:
        self.work, self.graphs, self.flags, self.planted = work, graphs, flags, planted

    def cluster(self, graph: Graph, flags: str) -> NDArray[numpy.int64]:
        """Returns a row of labels for each level."""
        edges = self.work.folder / "levels-edges.tsv"
        edges.write_text("".join(f"{a}\t{b}\n" for a, b in graph.edges.tolist()))
        run([self.work.shoal, "cluster", edges, *f"{flags} {self.flags}".split()], self.work.members)
        rows = numpy.loadtxt(self.work.members, numpy.int64)
        labels = numpy.full((rows.shape[1] - 1, graph.vertices), ABSENT)
        labels[:, rows[:, 0]] = rows[:, 1:].T
        return labels

    def leiden(self, graph: Graph, what: str) -> Labels:
        path = self.work.folder / "leiden" / f"{graph.name}-{len(graph)}-{what}-labels.json"
        return numpy.array(remembered(path, lambda: graph.leiden(seed=1).tolist()))

    def section_cliques(self) -> None:
        edges = numpy.loadtxt(self.work.lfr(self.planted) / "edges.tsv", numpy.int64)
        rows = []
        for graph in [*self.graphs, Graph(f"LFR, {self.planted:,} vertices", self.planted, edges)]:
            row = [graph.name]
            for outside in (1, 3):
                labels = self.cluster(with_cliques(graph, outside), "--levels 3")
                row.append(str(cliques_in_small_subclusters(labels[1])))
            rows.append([*row, *(f"{len(set(level.tolist())):,}" for level in labels)])
        header = ["Graph", "1 outside edge a member", "3 outside edges", "Clusters", "Subclusters", "Third level"]
        print_table(f"Of {CLIQUES} added cliques, whole in a subcluster of {SMALL} at most", header, rows)

    def section_nested(self) -> None:
        rows = []
        for nested in NESTED:
            graph = nested.graph()
            labels, vertices = self.cluster(graph, "--levels 2"), numpy.arange(graph.vertices)
            truths = (vertices // (nested.parts * nested.size), vertices // nested.size)
            rows.append([graph.name, *(f"{f_score(found, truth):.3f}" for found, truth in zip(labels, truths))])
        print_table("F-score on two planted levels", ["Graph", "Clusters", "Subclusters"], rows)

    def section_cost(self) -> None:
        edges, rows = self.work.lfr(self.planted) / "edges.tsv", []
        for flags in ("", "--step 10000", "--step 100"):
            command = [self.work.shoal, "cluster", edges, *flags.split(), "--levels"]
            seconds = [run([*command, levels])["cpu"] for levels in (1, 2, 3)]
            rows.append([f"`{flags}`" if flags else "Default", f"{seconds[0]:.2f}"])
            rows[-1] += [f"{more / seconds[0]:.2f}" for more in seconds[1:]]
        header = ["Steps", "One level, CPU s", "Two, as a multiple", "Three"]
        print_table(f"CPU on an LFR graph of {self.planted:,} vertices", header, rows)

    def section_initial(self) -> None:
        rows = []
        for graph in self.graphs:
            random = numpy.random.default_rng(1)
            known = graph.having(random.permutation(graph.edges)).first(int(KNOWN_SHARE * len(graph)))
            old, best = self.leiden(known, "known"), graph.modularity(self.leiden(graph, "whole"))
            accounts = numpy.flatnonzero(old != ABSENT)
            initial = self.work.folder / "levels-initial.tsv"
            numpy.savetxt(initial, numpy.column_stack([accounts, old[accounts] + 1]), "%d", "\t")
            orders = (graph.edges, random.permutation(graph.edges), by_source(graph.edges))
            rows.append([graph.name])
            for edges in orders:
                labels = self.cluster(graph.having(edges), f"--initial-clusters {initial}")[0]
                kept = numpy.mean(labels[accounts] == old[accounts] + 1)
                rows[-1].append(f"{kept:.1%}, {graph.modularity(labels) / best:.1%}")
        header = ["Graph", "As given", "Shuffled", "Sorted by source"]
        print_table("From Leiden's clusters: accounts that keep their ID, share of Leiden's modularity", header, rows)


def by_source(edges: Edges) -> Edges:
    return edges[numpy.argsort(edges[:, 0], kind="stable")]


def with_cliques(graph: Graph, outside: int) -> Graph:
    """Adds cliques of new vertices, each also linked to some old ones, at random places in the stream."""
    random = numpy.random.default_rng(1)
    members = graph.vertices + numpy.arange(CLIQUES * CLIQUE_SIZE)
    one_clique = numpy.transpose(numpy.triu_indices(CLIQUE_SIZE, 1))
    inside = [first + one_clique for first in members[::CLIQUE_SIZE]]
    ties = numpy.column_stack([members.repeat(outside), random.integers(graph.vertices, size=outside * len(members))])
    edges = random.permutation(numpy.concatenate([graph.edges, *inside, ties]))
    return Graph(graph.name, graph.vertices + len(members), edges)


def cliques_in_small_subclusters(labels: Labels) -> int:
    sizes = Counter(labels.tolist())
    cliques = labels[-CLIQUES * CLIQUE_SIZE :].reshape(CLIQUES, CLIQUE_SIZE).tolist()
    return sum(len(set(clique)) == 1 and sizes[clique[0]] <= SMALL for clique in cliques)


def f_score(found: Labels, truth: Labels) -> float:
    """Returns the mean over vertices of their cluster's best F1 against a planted community."""
    sizes, true_sizes, best = Counter(found.tolist()), Counter(truth.tolist()), dict[int, float]()
    for (cluster, community), both in Counter(zip(found.tolist(), truth.tolist())).items():
        best[cluster] = max(best.get(cluster, 0), 2 * both / (sizes[cluster] + true_sizes[community]))
    return float(sum(best[cluster] * size for cluster, size in sizes.items()) / len(found))


def main() -> None:
    sections = [name.removeprefix("section_") for name in vars(Levels) if name.startswith("section_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections, help="sections to print")
    parser.add_argument("--graphs", nargs="+", default=["*"], metavar="GLOB", help="graphs to use")
    parser.add_argument("--flags", default="", help="further flags for shoal cluster, as --flags='--seed 2'")
    parser.add_argument("--planted", type=int, default=100_000, metavar="VERTICES", help="size of the LFR graph")
    add_workspace_arguments(parser)
    args = parser.parse_args()

    folders = sorted(path.parent for path in args.data.glob("*/edges.tsv"))
    graphs = [Graph.read(folder) for folder in folders if any(fnmatch(folder.name, glob) for glob in args.graphs)]
    levels = Levels(Workspace(args.work, args.shoal), graphs, args.flags, args.planted)
    for section in args.only:
        getattr(levels, f"section_{section}")()


if __name__ == "__main__":
    main()
