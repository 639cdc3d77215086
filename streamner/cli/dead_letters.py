import json

import click
import msgspec

from streamner.cli.settings import with_settings
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.broker.one_off import without_retrying
from streamner.daemon.dead_letters import Diagnosis
from streamner.daemon.delivery.backlog import browse
from streamner.daemon.replay import REPLAYED, Choice, replay_dead_letters
from streamner.daemon.settings import Settings
from streamner.errors import UsageError


@click.group("dead-letters")
def dead_letters() -> None:
    """List the records that the daemon refused, or send them through it again.

    When the daemon cannot read a record or publish its result, it copies the record to the
    dead-letter topic, with the reason. That copy is called a dead letter.

    \b
    Examples:
      streamner dead-letters list --config streamner.toml
      streamner dead-letters replay --config streamner.toml
    """


@dead_letters.command("list")
@with_settings(Settings)
def list_letters(settings: Settings) -> None:
    """Print each dead letter as a line of JSON.

    \b
    Example:
      streamner dead-letters list --config streamner.toml

    Each line says where the record came from and why the daemon refused it, and has its payload.
    Give the same settings as to `streamner serve`.
    """
    with without_retrying(settings):
        broker, timeout = broker_for(settings), settings.broker_timeout
        for letter in browse(broker, settings.dead_letter_topic, timeout):
            fields = msgspec.to_builtins(Diagnosis.of(letter)) or {}
            payload = (letter.value or b"").decode(errors="backslashreplace")
            click.echo(json.dumps(fields | {"payload": payload}))  # all ASCII, so inert


@dead_letters.command()
@click.option("--again", is_flag=True, help="Also send letters that were replayed before.")
@click.option(
    "--recent",
    is_flag=True,
    help="Send only the letters that are sure to be new. Later runs skip the others too.",
)
@with_settings(Settings)
def replay(settings: Settings, again: bool, recent: bool) -> None:
    """Send dead letters back to their input topics.

    \b
    Example:
      streamner dead-letters replay --config streamner.toml

    The daemon will try them again, so fix the cause first. Other readers of the input topics will
    see them again too. Letters that lack part of their payload are skipped. Give the same settings
    as to `streamner serve`.

    Kafka remembers how far you have replayed, so each letter is sent once. By default it forgets
    after a week. If it may have forgotten, nothing is sent until you add --again or --recent.
    """
    if again and recent:
        raise UsageError("--again and --recent contradict each other: give one.")
    which: Choice = "again" if again else "recent" if recent else "new"
    with without_retrying(settings):
        outcomes = replay_dead_letters(broker_for(settings), settings, which)
    for outcome, count in {REPLAYED: 0, **outcomes}.items():
        click.echo(f"{count:,} {outcome}")
