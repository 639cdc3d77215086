import click

from streamner.cli.settings import with_settings
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.broker.one_off import without_retrying
from streamner.daemon.service import warm_annotator
from streamner.daemon.session import check_topics
from streamner.daemon.settings import Settings


@click.command()
@click.option("--offline", is_flag=True, help="Do not contact the brokers.")
@with_settings(Settings)
def check(settings: Settings, offline: bool) -> None:
    """Validate the configuration and the model, then the broker and the topics."""
    broker = broker_for(settings)
    click.echo(f"Configuration: valid, {settings.delivery}")
    click.echo(f"Model: {warm_annotator(settings).tagger.model.id}")
    if not offline:
        with without_retrying(settings), broker.topics() as topics:
            for topic, partitions in check_topics(topics, settings).items():
                click.echo(f"Topic {topic}: {partitions} partition{'s' * (partitions != 1)}")
