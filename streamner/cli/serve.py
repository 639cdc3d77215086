import click

from streamner.cli.settings import REREAD, with_settings
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.logs import configure_logging
from streamner.daemon.service import Daemon
from streamner.daemon.settings import Settings


@click.command()
@with_settings(Settings)
def serve(settings: Settings) -> None:
    """Run the daemon, which reads posts from Kafka, tags them and publishes the results.

    \b
    Examples:
      streamner serve --bootstrap-servers localhost:9092
      streamner serve --config streamner.toml

    The input, output and dead-letter topics must exist. `streamner check` tests that.

    On Ctrl-C or SIGTERM, the daemon finishes its current batch and stops. On SIGHUP, it reloads
    the model, the names and the other tagging settings.

    A setting may also be a variable, such as STREAMNER_OUTPUT_TOPIC, or a key in the --config
    file, such as output_topic. Passwords have no flags: give them in files or variables.
    """
    broker = broker_for(settings)
    configure_logging(settings)
    Daemon(broker, settings, click.get_current_context().meta[REREAD]).run()
