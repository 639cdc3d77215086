from pathlib import Path

import click

from streamner import load
from streamner.cli.info import model_option
from streamner.tagging import explanation
from streamner.text.safe import for_terminal


@click.command()
@click.argument("text")
@model_option
@click.option(
    "--top",
    default=8,
    show_default=True,
    type=click.IntRange(min=1),
    help="How many features to show for each entity.",
)
def explain(text: str, model: Path | None, top: int) -> None:
    """Show which features decided each entity in TEXT.

    Each feature gets two figures. The first is how strongly it favours the entity's type over no
    entity. The second is how strongly it favours that type over the type that came second. A
    negative figure counts against the type.

    The number in a feature's name is the token that it reads: [0] is the token being labelled, and
    [-1] is the one before it.

    \b
    Example:
      streamner explain "Flying to Chicago to see the Bulls"
    """
    tagger = load(model)
    found = explanation.explain(tagger.model, text, tagger.tag(text))
    if not found:
        click.echo("No entities.")
    for entity, rival, reasons in found:
        click.secho(
            for_terminal(f"{entity.text}: {entity.type}, confidence {entity.confidence:.2f}"),
            bold=True,
        )
        against = f"vs {rival}" if rival else ""
        click.echo(for_terminal(f"  {'vs none':>8} {against:>15}  feature"))
        for feature, words, for_entity, for_type in reasons[:top]:
            margin = f"{for_type:+.2f}" if rival else ""
            click.echo(for_terminal(f"  {for_entity:+8.2f} {margin:>15}  {feature}  {words}"))
