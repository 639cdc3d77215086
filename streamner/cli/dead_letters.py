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
    """List the records that the daemon refused, or replay them."""


@dead_letters.command("list")
@with_settings(Settings)
def list_letters(settings: Settings) -> None:
    """Print each dead letter as a line of JSON: where it came from, why, and its payload."""
    with without_retrying(settings):
        broker, timeout = broker_for(settings), settings.broker_timeout
        for letter in browse(broker, settings.dead_letter_topic, timeout):
            fields = msgspec.to_builtins(Diagnosis.of(letter)) or {}
            payload = (letter.value or b"").decode(errors="backslashreplace")
            click.echo(json.dumps(fields | {"payload": payload}))  # all ASCII, so inert


@dead_letters.command()
@click.option("--again", is_flag=True, help="Include the letters that have been replayed before.")
@click.option(
    "--recent", is_flag=True, help="Skip the letters whose replay Kafka may have forgotten."
)
@with_settings(Settings)
def replay(settings: Settings, again: bool, recent: bool) -> None:
    """Send dead letters back to the topics that they came from, once each."""
    if again and recent:
        raise UsageError("--again and --recent contradict each other: give one.")
    which: Choice = "again" if again else "recent" if recent else "new"
    with without_retrying(settings):
        outcomes = replay_dead_letters(broker_for(settings), settings, which)
    for outcome, count in {REPLAYED: 0, **outcomes}.items():
        click.echo(f"{count:,} {outcome}")
