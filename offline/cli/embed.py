from pathlib import Path

import click

from offline.cli.options import OUTPUT_FILE, POSITIVE, check_writable, tweets_argument
from offline.words.cca import Embedding, learn_words
from offline.words.lexicon_file import save_lexicon


@click.command(context_settings={"show_default": True})
@tweets_argument
@click.option(
    "--output",
    required=True,
    type=OUTPUT_FILE,
    help="The file to write. Give it to `train --words`.",
)
@click.option(
    "--dimensions", default=Embedding.dimensions, type=POSITIVE, help="The length of each vector."
)
@click.option(
    "--window",
    default=Embedding.window,
    type=POSITIVE,
    help="How many words on each side count as a word's context.",
)
@click.option(
    "--min-count",
    default=Embedding.min_count,
    type=POSITIVE,
    help="Leave out words that appear fewer times than this.",
)
@click.option(
    "--max-words",
    default=Embedding.max_words,
    type=click.IntRange(min=2),
    help="Keep only this many of the commonest words.",
)
def embed(
    tweets: tuple[Path, ...],
    output: Path,
    dimensions: int,
    window: int,
    min_count: int,
    max_words: int,
) -> None:
    """Learn word vectors from unlabelled posts, to use as features in training.

    It also groups the vectors into clusters, and counts how often each word is capitalised. TWEETS
    are files with one post on each line, or in any format that `streamner tag` reads without
    options.

    \b
    Examples:
      streamner embed posts.txt.gz --output words.npz
      streamner train labelled.conll --words words.npz --output my-model
    """
    check_writable(output.parent)
    lexicon = learn_words(tweets, Embedding(dimensions, window, min_count, max_words))
    save_lexicon(lexicon, output)
    click.echo(f"Wrote {len(lexicon.words):,} words to {output}.")
