"""Draws the manual's chart: a group of bars for each case."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

COLOURS = ("#1b6ca8", "#b8b8b8", "#8a8a8a", "#555555")


def draw_chart(path: Path, title: str, times: dict[str, dict[str, float]]) -> None:
    """`times[case][contender]` is a time, as a multiple of the case's limit."""
    figure = Figure(figsize=(8, 1.2 + 0.75 * len(times)), layout="constrained")
    axes = figure.subplots()
    contenders = list(next(iter(times.values())))
    height = 0.8 / len(contenders)
    for place, (name, colour) in enumerate(zip(contenders, COLOURS, strict=True)):
        rows = [row + (place + 0.5) * height - 0.4 for row in range(len(times))]
        bars = axes.barh(rows, [case[name] for case in times.values()], height, color=colour, label=name)
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(times)), list(times))
    axes.set(
        xscale="log", xlabel="time, as a multiple of a plain read or memset (less is better)", title=title
    )
    axes.set_xlim(left=0.3)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.legend(loc="lower right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "dimexpr"}):
        figure.savefig(path, metadata={"Date": None})
