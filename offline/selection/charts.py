"""The report's charts, as SVG to place in the page."""

import io
from collections.abc import Sequence
from statistics import fmean

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from offline.selection.front import Point
from offline.selection.search import Outcome

BLUE, ORANGE, GREEN, GREY = "#1f6fb2", "#d55e00", "#009e73", "#a0a7b0"


def front_chart(outcome: Outcome, chosen: Point, x: tuple[str, str], y: tuple[str, str]) -> str:
    """Each axis is a field of the points, with its caption."""
    axes = _axes(x[1], y[1])

    def places(points: Sequence[Point]) -> list[list[float]]:
        return [[getattr(point, field) for point in points] for field, _ in (x, y)]

    axes.plot(*places(outcome.finalists), "o", color=GREY, label="Other finalists")
    axes.plot(*places(outcome.front), "o", color=BLUE, label="Front")
    axes.plot(
        *places([outcome.everything]), "s", color="black", label="All features", ms=10, mfc="none"
    )
    axes.plot(*places([outcome.greedy]), "D", color=GREEN, label="Greedy", ms=10, mfc="none")
    axes.plot(*places([chosen]), "*", color=ORANGE, ms=15, label="Chosen")
    for number, place in enumerate(zip(*places(outcome.front), strict=True), 1):
        axes.annotate(str(number), place, xytext=(7, 5), textcoords="offset points", fontsize=8)
    axes.margins(0.08)
    return _svg(axes)


def progress_chart(outcome: Outcome) -> str:
    axes = _axes("Generation", "F1")
    scores = [[point.f1 for point in population] for population in outcome.generations]
    axes.plot([max(each) for each in scores], ".-", color=BLUE, label="Best")
    axes.plot([fmean(each) for each in scores], ".-", color=GREY, label="Mean of the population")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _svg(axes)


def _axes(x: str, y: str) -> Axes:
    axes = Figure(figsize=(6, 4.2), layout="constrained").add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _svg(axes: Axes) -> str:
    figure = axes.get_figure(root=True)
    assert figure
    figure.legend(loc="outside upper center", ncols=5, frameon=False, columnspacing=0.8)
    text = io.StringIO()
    # Without a date or random ids, the same search gives the same page.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "streamner"}):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return text.getvalue()[text.getvalue().index("<svg") :]
