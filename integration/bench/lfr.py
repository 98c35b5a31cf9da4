"""Writes an LFR graph (Lancichinetti, Fortunato and Radicchi, 2008): lfr.py FOLDER VERTICES."""

import sys
from pathlib import Path

import networkit
import numpy

MIXING = 0.3
SEED = 1


def write(folder: Path, vertices: int) -> None:
    networkit.setNumberOfThreads(1)
    networkit.setSeed(SEED, False)
    generator = networkit.generators.LFRGenerator(vertices)
    generator.generatePowerlawDegreeSequence(avgDegree=20, maxDegree=200, nodeDegreeExp=-2)
    generator.generatePowerlawCommunitySizeSequence(20, 500, -1)
    generator.setMu(MIXING)
    graph = generator.generate()

    # NetworKit lists edges by vertex, which would make a stream's work easy on the caches.
    random = numpy.random.default_rng(SEED)
    renamed = random.permutation(vertices)
    edges = random.permutation(renamed[numpy.fromiter(graph.iterEdges(), (numpy.int64, 2))])
    truth = numpy.column_stack([renamed, generator.getPartition().getVector()])

    folder.mkdir(exist_ok=True)
    for name, rows in ("edges.tsv", edges[edges[:, 0] != edges[:, 1]]), ("truth.tsv", truth):
        numpy.savetxt(folder / name, rows, fmt="%d", delimiter="\t")


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]))
