import json
from pathlib import Path

import click

from offline import evaluation
from offline.corpus import UNTYPED, read_corpus
from offline.evaluation import Error, Evaluation
from offline.scoring import Score
from offline.shipped.seen import overlap
from streamner import load
from streamner.cli.info import model_option
from streamner.errors import UsageError
from streamner.text.safe import for_terminal

CONTEXT_CHARACTERS = 50
CONFUSIONS_SHOWN = 10


@click.command()
@click.argument(
    "gold", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@model_option
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON, in percent.")
@click.option("--errors", is_flag=True, help="Also list each error in its context.")
@click.option(
    "--from-text",
    is_flag=True,
    help="Tag each post's text as the daemon would, so that the tokenizer's errors count too. For "
    "CoNLL, the text is the tokens joined by spaces.",
)
@click.option(
    "--include-seen",
    is_flag=True,
    help="Also score posts that the shipped model was trained on. This inflates the scores.",
)
def evaluate(
    gold: tuple[Path, ...],
    model: Path | None,
    as_json: bool,
    errors: bool,
    from_text: bool,
    include_seen: bool,
) -> None:
    """Score a model against the labelled posts in GOLD, which are CoNLL or JSON files.

    It prints precision, recall and F1. For the typed scores, an entity's span and type must both be
    right, as in conlleval. For the untyped scores, only its span must be.

    Posts that the shipped model was trained on are left out when you score that model or one that
    builds on it, because it knows their answers.

    \b
    Example:
      streamner evaluate held-out.conll --model my-model --errors
    """
    tagger = load(model)
    posts = overlap(read_corpus(gold), () if include_seen else tagger.model.resources)
    if not posts.unseen:
        raise UsageError(
            f"{posts.note()}, so a score would flatter any model that draws on it: give other "
            "posts, or add --include-seen."
        )
    if posts.seen:
        click.echo(f"{posts.note()}, so those are left out.", err=True)
    result = evaluation.evaluate(tagger, posts.unseen, from_text)
    gold_types = {kind for kind, score in result.scores.types.items() if score.gold}
    if gold_types.isdisjoint([*tagger.types, UNTYPED]):
        note = f"The model has none of these types ({', '.join(sorted(gold_types))})"
        click.echo(for_terminal(f"{note}: only the untyped score means anything."), err=True)
    if as_json:
        click.echo(json.dumps(_as_data(result, errors) | {"left_out": len(posts.seen)}))
    else:
        for line in _as_lines(result, errors):
            click.echo(for_terminal(line))


def _as_data(result: Evaluation, errors: bool) -> dict[str, object]:
    data = result.scores.as_data() | {
        "f1_intervals": {
            task: [round(bound, 2) for bound in bounds]
            for task, bounds in result.intervals().items()
        },
        "confusions": [
            {"gold": gold, "predicted": predicted, "count": count}
            for (gold, predicted), count in result.confusions().most_common()
        ],
    }
    if errors:
        data["errors"] = [
            {"text": e.text[e.start : e.end], "gold": e.gold, "predicted": e.predicted}
            | {"context": _in_context(e)}
            for e in result.errors()
        ]
    return data


def _as_lines(result: Evaluation, errors: bool) -> list[str]:
    scores = result.scores
    width = max(map(len, [*scores.types, "untyped"]))

    def row(name: str, score: Score) -> str:
        percentages = f"{score.precision:10.2f} {score.recall:7.2f} {score.f1:7.2f}"
        return f"{name:{width}} {percentages} {score.gold:7} {score.predicted:7}"

    lines = [f"{'':{width}}  precision  recall      F1    gold   found  95% interval of F1"]
    for task, (low, high) in result.intervals().items():
        lines.append(f"{row(task, getattr(scores, task))}  {low:.2f} to {high:.2f}")
    lines += ["", *(row(kind, score) for kind, score in scores.types.items())]
    if confusions := result.confusions().most_common(CONFUSIONS_SHOWN):
        lines += ["", "Commonest type confusions (gold -> predicted, at the right span):"]
        lines += [f"{count:6}  {gold} -> {predicted}" for (gold, predicted), count in confusions]
    if errors:
        lines += ["", "Errors (gold -> predicted):"]
        for error in result.errors():
            change = f"{error.gold or 'O'} -> {error.predicted or 'O'}"
            lines.append(f"  {change:{2 * width + 4}}  {_in_context(error)}")
    return lines


def _in_context(error: Error) -> str:
    text, start, end, _, _ = error
    before = text[max(start - CONTEXT_CHARACTERS, 0) : start]
    return f"{before}[{text[start:end]}]{text[end : end + CONTEXT_CHARACTERS]}"
