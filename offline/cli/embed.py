from pathlib import Path

import click

from offline.cli.options import OUTPUT_FILE, POSITIVE, check_writable, tweets_argument
from offline.words.cca import Embedding, learn_words
from offline.words.lexicon_file import save_lexicon


@click.command(context_settings={"show_default": True})
@tweets_argument
@click.option(
    "--output", required=True, type=OUTPUT_FILE, help="The file to write, for `train --words`."
)
@click.option("--dimensions", default=Embedding.dimensions, type=POSITIVE, help="Of each vector.")
@click.option("--window", default=Embedding.window, type=POSITIVE, help="Context words each side.")
@click.option("--min-count", default=Embedding.min_count, type=POSITIVE, help="Of a word to keep.")
@click.option(
    "--max-words",
    default=Embedding.max_words,
    type=click.IntRange(min=2),
    help="Most words to keep.",
)
def embed(
    tweets: tuple[Path, ...],
    output: Path,
    dimensions: int,
    window: int,
    min_count: int,
    max_words: int,
) -> None:
    """Learn CCA word vectors, their clusters and capitalisation statistics.

    TWEETS are files with a tweet on each line, or of any kind that `streamner tag` reads.
    """
    check_writable(output.parent)
    lexicon = learn_words(tweets, Embedding(dimensions, window, min_count, max_words))
    save_lexicon(lexicon, output)
    click.echo(f"Wrote {len(lexicon.words):,} words to {output}.")
