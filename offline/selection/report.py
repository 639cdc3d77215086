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
from offline.selection.verdict import Measured, Verdict
from streamner.features.feature import Feature
from streamner.formats.files import write_atomically

FORMAT = 1
SELECTION, FRONT, REPORT = "selection.json", "front.json", "report.html"


class Survival(NamedTuple):
    chosen: bool
    share: float  # of the points on the front


def summary(outcome: Outcome, verdict: Verdict) -> list[str]:
    """Sentences for the terminal and the top of the page."""
    kept = f"{len(verdict.chosen.features)} of {len(outcome.everything.features)} features"
    if held_out := verdict.held_out:
        chosen, plain = (
            "{:.1f} ({:.1f} to {:.1f})".format(x.score.f1, *x.interval)
            for x in (held_out.chosen, held_out.plain)
        )
        score = held_out.chosen.score
        lines = [
            f"F1 {chosen} with {kept}, on {held_out.posts:,} posts that no choice was made on.",
            f"Its precision is {score.precision:.1f}, and its recall {score.recall:.1f}.",
            f"Plain `train` scores {plain} on them. Ranges are 95% intervals.",
        ]
        if any(held_out.gain):
            low, high = held_out.gain
            lines.append(
                f"The chosen F1 minus plain `train`'s is between {low:+.1f} and {high:+.1f}."
            )
    else:
        cause = (
            "The posts that were set aside have no entity: label more"
            if outcome.settings.sets_aside
            else "This search began without setting posts aside: start one in another --output"
        )
        lines = [f"Kept {kept}, with no held-out score. {cause}, or use `evaluate` on other posts."]
    if verdict.overruled:
        lines.append(
            f"The search's best, with {len(verdict.overruled.features)} features, did worse than "
            "all features in a check on other posts, so all are kept."
        )
    return lines


def write_results(outcome: Outcome, verdict: Verdict, preset: str, directory: Path) -> None:
    for name, content in (
        (SELECTION, selection_json(preset, map(Feature.parse, verdict.chosen.features))),
        (FRONT, _front_json(outcome.front, verdict, preset)),
        (REPORT, _page(outcome, verdict, preset).encode()),
    ):
        write_atomically(directory / name, content)


def _front_json(front: Sequence[Point], verdict: Verdict, preset: str) -> bytes:
    """The chosen point is always there, and comes last if it is not on the front."""
    chosen, held_out = verdict.chosen, verdict.held_out
    points = [
        {name: round(getattr(point, name), 2) for name in ("precision", "recall", "f1", "cost")}
        | {"entity_bias": point.bias, "chosen": point == chosen, "features": point.features}
        for point in (front if chosen in front else [*front, chosen])
    ]
    scores = held_out and {
        "posts": held_out.posts,
        "chosen": _as_data(held_out.chosen),
        "plain": _as_data(held_out.plain),
        "gain_interval": [round(bound, 2) for bound in held_out.gain],
    }
    content = {"format": FORMAT, "preset": preset, "held_out": scores, "points": points}
    return msgspec.json.format(msgspec.json.encode(content)) + b"\n"


def _as_data(measured: Measured) -> dict[str, object]:
    return {**measured.score.as_data(), "f1_interval": [round(x, 2) for x in measured.interval]}


def _page(outcome: Outcome, verdict: Verdict, preset: str) -> str:
    chosen = verdict.chosen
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
        held_out=verdict.held_out,
        summary=" ".join(summary(outcome, verdict)).replace("`", ""),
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
