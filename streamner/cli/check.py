import click

from streamner.cli.settings import with_settings
from streamner.daemon.broker.failures import without_retrying
from streamner.daemon.broker.options import client_options
from streamner.daemon.broker.topics import open_topics
from streamner.daemon.service import warm_annotator
from streamner.daemon.settings import Settings


@click.command()
@click.option("--offline", is_flag=True, help="Do not contact the brokers.")
@with_settings(Settings)
def check(settings: Settings, offline: bool) -> None:
    """Validate the configuration and the model, then the broker and the topics."""
    options = client_options(settings)
    click.echo(f"Configuration: valid, {settings.delivery}")
    click.echo(f"Model: {warm_annotator(settings).tagger.model.id}")
    if not offline:
        with without_retrying(settings), open_topics(settings, options) as topics:
            for topic, partitions in topics.check().items():
                click.echo(f"Topic {topic}: {partitions} partition{'s' * (partitions != 1)}")
