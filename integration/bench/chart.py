"""Draws the chart of quality under sampling."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter


class Point(NamedTuple):
    threshold: float
    bytes: float
    quality: float


def draw_sampling_chart(path: Path, graphs: Sequence[Mapping[bool, Sequence[Point]]]) -> None:
    """Each graph has a curve with votes and one without, whose first point is unsampled."""
    figure = Figure(figsize=(9, 4), layout="constrained")
    by_edges, by_bytes = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    for votes, label, colour in (True, "With votes", "tab:blue"), (False, "--votes=false", "tab:orange"):
        curves = numpy.array([graph[votes] for graph in graphs])
        curves[:, :, 1] /= curves[:, :1, 1]
        for axes, x in (by_edges, 0), (by_bytes, 1):
            axes.plot(curves[:, :, x].T, curves[:, :, 2].T, color=colour, linewidth=0.7, alpha=0.35)
            mean = curves.mean(axis=0)
            axes.plot(mean[:, x], mean[:, 2], color=colour, linewidth=2.5, marker="o", markersize=4, label=label)
    by_edges.set(xlabel="Share of the edges retained", ylabel="Share of Leiden's modularity on the whole graph")
    by_bytes.set(xlabel="Share of the unsampled graph's bytes")
    for axes in by_edges, by_bytes:
        axes.set(xlim=(0, None), ylim=(0, 1.04))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    by_edges.legend(loc="lower right", frameon=False)
    # No date and fixed element IDs, so that the same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "shoal", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
