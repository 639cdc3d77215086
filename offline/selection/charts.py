"""The report's charts, as SVG to place in the page."""

import io
import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from offline.selection.front import Point
from offline.selection.search import Outcome

BLUE, ORANGE, GREEN, GREY = "#1f6fb2", "#d55e00", "#009e73", "#a0a7b0"
NUMBER: dict[str, Any] = {"fontsize": 8, "ha": "center", "va": "center"}
MOST_NUMBERS = 40
DIGIT_WIDTH, DIGIT_HEIGHT = 5.5, 12  # points, with room for a browser's own font
# Where a number may go, from its point: the nearest places first.
STEPS = [
    (reach * math.cos(angle), reach * math.sin(angle))
    for reach in range(12, 73, 10)
    for angle in np.radians(45 + np.arange(0, 360, 22.5))
]


def front_chart(outcome: Outcome, chosen: Point, x: tuple[str, str], y: tuple[str, str]) -> str:
    """Each axis is a field of the points, with its caption."""
    axes = _axes(x[1], y[1])

    def places(points: Sequence[Point]) -> list[list[float]]:
        return [[getattr(point, field) for point in points] for field, _ in (x, y)]

    unbiased = [point for point in outcome.finalists if not point.bias]
    axes.plot(*places(unbiased), "o", color=GREY, label="Other finalists")
    axes.plot(*places(outcome.front), "o", color=BLUE, label="Front")
    axes.plot(
        *places([outcome.everything]), "s", color="black", label="All features", ms=10, mfc="none"
    )
    if outcome.greedy:
        axes.plot(*places([outcome.greedy]), "D", color=GREEN, label="Greedy", ms=10, mfc="none")
    axes.plot(*places([chosen]), "*", color=ORANGE, ms=15, label="Chosen")
    axes.margins(0.08)
    xs, ys = places(outcome.front)
    _number(_with_legend(axes), xs, ys)
    return _svg(axes)


def progress_chart(outcome: Outcome) -> str:
    axes = _axes("Generation", "F1")
    scores = [[point.f1 for point in population] for population in outcome.generations]
    axes.plot([max(each) for each in scores], ".-", color=BLUE, label="Best")
    axes.plot([fmean(each) for each in scores], ".-", color=GREY, label="Mean of the population")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _svg(_with_legend(axes))


def _number(axes: Axes, xs: Sequence[float], ys: Sequence[float]) -> None:
    """Each number goes in the nearest gap, and is left out if there is none."""
    figure = _figure(axes)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # nothing may move from here on
    taken = [
        _box(centre, line.get_markersize(), line.get_markersize())
        for line in axes.lines
        for centre in axes.transData.transform(line.get_xydata())
    ]
    numbered = list(enumerate(zip(xs, ys, strict=True), 1))
    for number, place in numbered[:: math.ceil(len(numbered) / MOST_NUMBERS)]:
        point = axes.transData.transform(place)
        for step in STEPS:
            box = _box(point + step, DIGIT_WIDTH * len(str(number)) + 2, DIGIT_HEIGHT)
            if axes.bbox.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                taken.append(box)
                leader = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "shrinkA": 0, "shrinkB": 3}
                axes.annotate(
                    str(number),
                    place,
                    step,
                    textcoords="offset points",
                    arrowprops=leader,
                    **NUMBER,
                )
                break


def _box(centre: NDArray[np.float64], width: float, height: float) -> Bbox:
    return Bbox.from_bounds(centre[0] - width / 2, centre[1] - height / 2, width, height)


def _axes(x: str, y: str) -> Axes:
    # At 72 dots an inch, a dot is a point.
    axes = Figure(figsize=(6, 4.2), dpi=72, layout="constrained").add_subplot(xlabel=x, ylabel=y)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _figure(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure
    return figure


def _with_legend(axes: Axes) -> Axes:
    _figure(axes).legend(loc="outside upper center", ncols=5, frameon=False, columnspacing=0.8)
    return axes


def _svg(axes: Axes) -> str:
    text = io.StringIO()
    # Without a date or random ids, the same search gives the same page.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "streamner"}):
        _figure(axes).savefig(
            text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return text.getvalue()[text.getvalue().index("<svg") :]
