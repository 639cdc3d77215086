import json

import click

from streamner.messages.avro import avro_schema
from streamner.messages.schema import json_schema


@click.command()
@click.option(
    "--avro",
    is_flag=True,
    help="Print the Avro schema instead, which is the one that the daemon registers.",
)
def schema(avro: bool) -> None:
    """Print the JSON Schema of the output messages, including those for deleted posts.

    The schema does not depend on your settings. A field that appears only with some setting is
    marked as optional.

    \b
    Example:
      streamner schema > message.schema.json
    """
    click.echo(json.dumps(avro_schema() if avro else json_schema(), indent=2))
