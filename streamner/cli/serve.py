import click

from streamner.cli.settings import REREAD, with_settings
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.logs import configure_logging
from streamner.daemon.service import Daemon
from streamner.daemon.settings import Settings


@click.command()
@with_settings(Settings)
def serve(settings: Settings) -> None:
    """Tag posts from Kafka and publish the results.

    SIGTERM finishes the batch and leaves the group. SIGHUP reloads the model and the names.
    """
    broker = broker_for(settings)
    configure_logging(settings)
    Daemon(broker, settings, click.get_current_context().meta[REREAD]).run()
