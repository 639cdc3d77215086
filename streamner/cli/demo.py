import sys
import time
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import click

from streamner.cli.settings import with_settings
from streamner.demo.pipeline import open_pipeline
from streamner.formats.post_files.readers import Form, problems_of, read_file
from streamner.formats.posts import Post
from streamner.messages.settings import TaggingSettings
from streamner.messages.writers import as_pretty
from streamner.text.safe import for_terminal

SHOWN = 50
SAMPLE_ROUNDS = 400  # enough to measure; nothing remembers a tweet from one round to the next


@click.command()
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--show", default=SHOWN, show_default=True, help="How many tagged posts to print.")
@with_settings(TaggingSettings)
def demo(file: Path | None, show: int, settings: TaggingSettings) -> None:
    """Show the daemon at work, with no Kafka of your own.

    \b
    Examples:
      streamner demo
      streamner demo posts.jsonl --show 10

    It starts a temporary Kafka broker and the real daemon, and sends posts through them. It prints
    the first few with their entities, and then the throughput.

    FILE may be any file that `streamner tag` reads. Without it, the demo uses sample posts.
    """
    problems: list[str] = []
    posts = _read(file, settings, problems) if file else _samples()
    click.echo("Starting a broker and the daemon. The first run compiles the tagger.", err=True)
    with open_pipeline(_daemon_flags(settings)) as pipeline:
        started, count, entities = time.perf_counter(), 0, 0
        for count, message in enumerate(pipeline.tag(posts), 1):
            entities += len(message.entities)
            if count <= show:
                click.echo(as_pretty([message]).decode(), nl=False)
        seconds = time.perf_counter() - started
    source = "" if file else f" (the samples, {SAMPLE_ROUNDS} times over)"
    click.echo(f"\nAll {count:,} tweets{source} came out, with {entities:,} entities.")
    click.echo(f"Throughput: {count / seconds:,.0f} tweets a second, from feeding to reading back.")
    for problem in problems:
        click.echo(for_terminal(problem), err=True)
    sys.exit(1 if problems else 0)


def _samples() -> Iterator[Post]:
    texts = resources.files("streamner.demo").joinpath("tweets.txt").read_text(encoding="utf-8")
    return map(Post, texts.splitlines() * SAMPLE_ROUNDS)


def _read(file: Path, settings: TaggingSettings, problems: list[str]) -> Iterator[Post]:
    for batch in read_file(file, Form(), settings):
        problems += problems_of(batch, file)
        yield from (post for post in batch.posts if not post.deleted)


def _daemon_flags(settings: TaggingSettings) -> list[str]:
    """The other settings say how to read the file, or shape output that the demo does not show."""
    chosen = {
        "model": settings.model,
        "names": settings.names,
        "types": ",".join(settings.types),
        "min-confidence": settings.min_confidence,
    }
    flags = [f"--{name}={value}" for name, value in chosen.items() if value]
    return flags + ["--any-language"] * settings.any_language
