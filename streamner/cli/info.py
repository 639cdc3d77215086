from pathlib import Path

import click
import msgspec

from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon
from streamner.model.directory import format_of, load_model
from streamner.model.weights import Crf, Resource
from streamner.text.safe import for_terminal

model_option = click.option(
    "--model",
    envvar="STREAMNER_MODEL",
    type=click.Path(path_type=Path),
    help="A model directory to use instead of the shipped model.",
)


@click.command()
@model_option
@click.option("--json", "as_json", is_flag=True, help="Print the description as JSON.")
def info(model: Path | None, as_json: bool) -> None:
    """Describe a model: its entity types, features, word lists, scores and sources.

    \b
    Examples:
      streamner info
      streamner info --model my-model --json
    """
    loaded = load_model(model)
    facts: dict[str, object] = {
        "id": loaded.id,
        "format": format_of(model),
        **({"parent": loaded.about.parent} if loaded.about.parent else {}),
        "languages": loaded.languages or "all",
        "types": loaded.types,
        "features": tuple(map(str, loaded.crf.features)),
        "resources": {name: _size(resource) for name, resource in loaded.resources.items()},
        "calibration": msgspec.structs.asdict(loaded.about.calibration),
        "scores": {
            corpus: f"F1 {scores['typed']['f1']} typed, {scores['untyped']['f1']} untyped"
            for corpus, scores in loaded.about.scores.items()
        },
        "credits": list(loaded.about.credits),
    }
    if as_json:
        click.echo(msgspec.json.encode(facts | {"scores": loaded.about.scores}))
    else:
        _show(facts, "")


def _size(resource: Resource) -> str:
    match resource:
        case Lexicon():
            return f"{len(resource.words):,} words"
        case Gazetteer():
            return f"{len(resource.phrases):,} phrases"
        case Crf():
            return f"a tagger with {len(resource.labels)} labels"
    raise TypeError(type(resource))


def _show(facts: dict[str, object], indent: str) -> None:
    for name, value in facts.items():
        label = for_terminal(f"{indent}{name}:")
        if isinstance(value, dict):
            click.echo(label)
            _show(value, indent + "  ")
        elif isinstance(value, list):
            click.echo("\n  ".join([label, *map(for_terminal, value)]))
        else:
            text = for_terminal(", ".join(value) if isinstance(value, tuple) else str(value))
            click.echo(click.wrap_text(f"{label} {text}", subsequent_indent=indent + "  "))
