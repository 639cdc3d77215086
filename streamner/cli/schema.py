import json

import click

from streamner.messages.avro import avro_schema
from streamner.messages.schema import json_schema


@click.command()
@click.option("--avro", is_flag=True, help="Print the Avro schema, which the daemon registers.")
def schema(avro: bool) -> None:
    """Print the JSON Schema of the output messages, deletions included.

    It is the same whatever the settings, so a field that they turn on is optional.
    """
    click.echo(json.dumps(avro_schema() if avro else json_schema(), indent=2))
