"""Draws the chart of quality against threshold."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter


def draw_threshold_chart(path: Path, thresholds: Sequence[float], curves: Mapping[str, Sequence[float]]) -> None:
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.add_subplot()
    best_first = sorted(curves.items(), key=lambda curve: -curve[1][-1])
    for (name, shares), marker in zip(best_first, cycle("os^")):
        axes.plot(thresholds, shares, marker=marker, markersize=3.5, linewidth=1.2, label=name)
    axes.set(xlabel="Threshold (share of edges retained)", ylabel="Share of Leiden's modularity on the whole graph")
    axes.set(xlim=(0, 1.02), ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    # No date and fixed element IDs, so that the same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "shoal", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
