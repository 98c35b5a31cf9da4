"""One run of a batch tool on a list of numbered edges, as a process of its own.

    batch_peers.py plm EDGES OUT
    batch_peers.py leiden EDGES OUT
    batch_peers.py rerun EDGES PERCENT

Each prints the algorithm's own share of the time as JSON, and imports only its own library.
"""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def stopwatch() -> Iterator[None]:
    began, cpu_before = time.perf_counter(), time.process_time()
    yield
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu_before
    print(json.dumps({"algorithm_seconds": seconds, "algorithm_cpu": cpu}))


def write(membership: Iterable[int], out: str) -> None:
    Path(out).write_text("".join(f"{vertex}\t{cluster}\n" for vertex, cluster in enumerate(membership)))


def plm(edges: str, out: str) -> None:
    import networkit

    graph = networkit.graphio.EdgeListReader("\t", 0).read(edges)
    with stopwatch():
        found = networkit.community.PLM(graph).run()
    write(found.getPartition().getVector(), out)


def leiden(edges: str, out: str) -> None:
    import igraph

    graph = igraph.Graph.Read_Edgelist(edges, directed=False)
    with stopwatch():
        found = graph.community_leiden("modularity", n_iterations=2)
    write(found.membership, out)


def rerun(edges: str, percent: str) -> None:
    """Times Leiden on the stream's first PERCENT, started from its answer one percent earlier."""
    import igraph

    graph = igraph.Graph.Read_Edgelist(edges, directed=False)
    now, earlier = (graph.ecount() * share // 100 for share in (int(percent), int(percent) - 1))
    newest = [edge.tuple for edge in graph.es[earlier:now]]
    graph.delete_edges(range(earlier, graph.ecount()))
    last_answer = graph.community_leiden("modularity", n_iterations=2).membership
    graph.add_edges(newest)
    with stopwatch():
        graph.community_leiden("modularity", n_iterations=2, initial_membership=last_answer)


if __name__ == "__main__":
    {"plm": plm, "leiden": leiden, "rerun": rerun}[sys.argv[1]](*sys.argv[2:])
