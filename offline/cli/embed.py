from pathlib import Path

import click

from offline.cli.options import FILE
from offline.words.cca import Embedding, learn_words
from offline.words.lexicon_file import save_lexicon

POSITIVE = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.argument("tweets", nargs=-1, required=True, type=FILE)
@click.option(
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, for `train --words`.",
)
@click.option("--dimensions", default=Embedding.dimensions, type=POSITIVE, help="Of each vector.")
@click.option("--window", default=Embedding.window, type=POSITIVE, help="Context words each side.")
@click.option("--min-count", default=Embedding.min_count, type=POSITIVE, help="Of a word to keep.")
@click.option("--max-words", default=Embedding.max_words, type=POSITIVE, help="Most words to keep.")
def embed(
    tweets: tuple[Path, ...],
    output: Path,
    dimensions: int,
    window: int,
    min_count: int,
    max_words: int,
) -> None:
    """Learn CCA word vectors, their clusters and capitalisation statistics.

    TWEETS are text files, plain or compressed, with one tweet on each line.
    """
    lexicon = learn_words(tweets, Embedding(dimensions, window, min_count, max_words))
    save_lexicon(lexicon, output)
    click.echo(f"Wrote {len(lexicon.words):,} words to {output}.")
