import click

from streamner.cli.settings import with_settings
from streamner.daemon.broker.contract import TransientError
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.broker.one_off import without_retrying
from streamner.daemon.delivery.watch import check_topics
from streamner.daemon.reloading import warm_annotator
from streamner.daemon.settings import Settings
from streamner.daemon.wire import wire_for
from streamner.errors import StreamnerError


@click.command()
@click.option("--offline", is_flag=True, help="Do not contact the brokers or the registry.")
@click.option(
    "--for-reload",
    is_flag=True,
    help="Check only the settings, the model and the names, as before a reload. "
    "This needs no secrets or brokers.",
)
@with_settings(Settings)
def check(settings: Settings, offline: bool, for_reload: bool) -> None:
    """Test the daemon's settings, without starting it.

    \b
    Examples:
      streamner check --config streamner.toml
      streamner check --config streamner.toml --offline

    It takes the same settings as `streamner serve`. It validates them, loads the model and the
    names, and tries the schema registry if there is one. Then it asks the brokers whether each
    topic exists and may be used. It stops at the first problem, with an exit status of 1 or 2.
    """
    if for_reload:
        _check_tagging(settings)
        return
    broker, wire = broker_for(settings), wire_for(settings)
    _check_tagging(settings)
    if not offline:
        try:
            for line in wire.check():
                click.echo(line)
        except TransientError as error:
            raise StreamnerError(str(error)) from None
        with without_retrying(settings), broker.topics() as topics:
            for topic, (partitions, _) in check_topics(topics, settings).items():
                click.echo(f"Topic {topic}: {partitions} partition{'s' * (partitions != 1)}")


def _check_tagging(settings: Settings) -> None:
    click.echo(f"Configuration: valid, {settings.delivery}")
    click.echo(f"Model: {warm_annotator(settings).tagger.model.id}")
