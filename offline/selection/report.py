"""What a search leaves beside its model: the selection, the front as data, and a page."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import jinja2
import msgspec

from offline.presets import selection_json
from offline.selection import charts
from offline.selection.front import Point
from offline.selection.search import Outcome
from streamner.features.feature import Feature
from streamner.formats.files import write_atomically

FORMAT = 1
SELECTION, FRONT, REPORT = "selection.json", "front.json", "report.html"


class Survival(NamedTuple):
    chosen: bool
    share: float  # of the points on the front


def write_results(outcome: Outcome, chosen: Point, preset: str, directory: Path) -> None:
    for name, content in (
        (SELECTION, selection_json(preset, map(Feature.parse, chosen.features))),
        (FRONT, _front_json(outcome.front, chosen, preset)),
        (REPORT, _page(outcome, chosen, preset).encode()),
    ):
        write_atomically(directory / name, content)


def _front_json(front: Sequence[Point], chosen: Point, preset: str) -> bytes:
    points = [
        {name: round(getattr(point, name), 2) for name in ("precision", "recall", "f1", "cost")}
        | {"chosen": point is chosen, "features": point.features}
        for point in front
    ]
    content = {"format": FORMAT, "preset": preset, "points": points}
    return msgspec.json.format(msgspec.json.encode(content)) + b"\n"


def _page(outcome: Outcome, chosen: Point, preset: str) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__.rpartition(".")[0], "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    survival = _survival(outcome, chosen)
    planes = [(("recall", "Recall"), ("precision", "Precision"))]
    if outcome.settings.with_cost:
        planes.append((("cost", "Tagging cost"), ("f1", "F1")))
    return pages.get_template("report.html.jinja").render(
        outcome=outcome,
        chosen=chosen,
        preset=preset,
        numbered_front=list(enumerate(outcome.front, 1)),
        front_charts=[charts.front_chart(outcome, chosen, *plane) for plane in planes],
        progress_chart=charts.progress_chart(outcome),
        survival=survival,
        offsets=sorted({offset for row in survival.values() for offset in row}),
    )


def _survival(outcome: Outcome, chosen: Point) -> dict[str, dict[int, Survival]]:
    """By attribute and offset. A conjunction's offset is that of its first part."""
    table: dict[str, dict[int, Survival]] = defaultdict(dict)
    for name in outcome.everything.features:
        first, *others = Feature.parse(name).parts
        row = first.attribute + "".join(
            f" | {attribute}" + (f"[{offset - first.offset:+}]" if offset != first.offset else "")
            for attribute, offset in others
        )
        share = fmean(name in point.features for point in outcome.front)
        table[row][first.offset] = Survival(name in chosen.features, share)
    return table
