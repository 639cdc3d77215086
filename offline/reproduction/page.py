"""The results as a page of the docs. Every figure and verdict in it comes from them."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import jinja2

from offline.reproduction import published
from offline.reproduction.experiments import SEEDS, Results
from streamner.features.feature import Feature


def render(results: Results) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("offline.reproduction", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: f"{value:.2f}" if isinstance(value, float) else value,
    )
    means = {
        name: {
            file: fmean(run.scores[file].typed.f1 for run in method.runs)
            for file in ("dev", "dev2015")
        }
        for name, method in results.methods.items()
    }
    return pages.get_template("page.md.jinja").render(
        vars(results),
        published=published,
        seeds=SEEDS,
        means=means,
        offsets={name: _offsets(task.selected) for name, task in results.tasks.items()},
    )


def _offsets(features: Sequence[str]) -> dict[str, list[int]]:
    offsets = defaultdict(list)
    for attribute, offset in sorted(Feature.parse(name).parts[0] for name in features):
        offsets[attribute].append(offset)
    return offsets
