from pathlib import Path

import click

from offline.cli.options import OUTPUT_FILE, check_writable, tweets_argument
from offline.words.brown_file import CLUSTERS, MAX_WORDS, MIN_COUNT, write_clusters

MOST_CLUSTERS = 5000  # memory and time grow with the square


@click.command(context_settings={"show_default": True})
@tweets_argument
@click.option(
    "--output",
    required=True,
    type=OUTPUT_FILE,
    help="The file to write. Give it to `train --clusters`.",
)
@click.option(
    "--clusters",
    default=CLUSTERS,
    type=click.IntRange(2, MOST_CLUSTERS),
    help="How many clusters to make.",
)
@click.option(
    "--min-count",
    default=MIN_COUNT,
    type=click.IntRange(1),
    help="Leave out words that appear fewer times than this.",
)
@click.option(
    "--max-words",
    default=MAX_WORDS,
    type=click.IntRange(2),
    help="Keep only this many of the commonest words.",
)
def cluster(
    tweets: tuple[Path, ...], output: Path, clusters: int, min_count: int, max_words: int
) -> None:
    """Group words that are used alike into Brown clusters, to use as features in training.

    TWEETS are files of unlabelled posts, with one post on each line or in any format that
    `streamner tag` reads without options.

    \b
    Examples:
      streamner cluster posts.txt.gz --output paths.tsv
      streamner train labelled.conll --clusters paths.tsv --output my-model
    """
    check_writable(output.parent)
    words = write_clusters(tweets, output, clusters, min_count, max_words)
    click.echo(f"Wrote {words:,} words in {clusters:,} clusters to {output}.")
