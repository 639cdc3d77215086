"""The `streamner` program. A command's module is imported only when it is called."""

import importlib
import sys
from typing import NamedTuple

import click

from streamner.cli.signals import honest_interrupts, postpone_reloads
from streamner.errors import StreamnerError, UsageError
from streamner.text.safe import for_terminal


class Entry(NamedTuple):
    module: str  # defines a click command of the same name as the entry
    summary: str
    extra: str | None = None
    reloads: bool = False  # on SIGHUP


COMMANDS = {
    "demo": Entry("streamner.cli.demo", "Watch the pipeline run on an embedded broker.", "demo"),
    "serve": Entry("streamner.cli.serve", "Tag posts from Kafka and publish them.", reloads=True),
    "check": Entry("streamner.cli.check", "Validate the configuration, model and broker."),
    "dead-letters": Entry("streamner.cli.dead_letters", "List or replay refused records."),
    "tag": Entry("streamner.cli.tag", "Tag posts from files or standard input."),
    "explain": Entry("streamner.cli.explain", "Show which features decided each entity."),
    "info": Entry("streamner.cli.info", "Describe a model."),
    "schema": Entry("streamner.cli.schema", "Print the schema of the output messages."),
    "sample": Entry("offline.cli.sample", "Choose the posts that are most worth labelling."),
    "train": Entry("offline.cli.train", "Train or correct a model with labelled posts.", "train"),
    "select": Entry("offline.cli.select", "Search for a model's best features.", "train"),
    "distill": Entry("offline.cli.distill", "Train on posts that a transformer labels.", "distill"),
    "evaluate": Entry("offline.cli.evaluate", "Score a model against labelled posts."),
    "embed": Entry("offline.cli.embed", "Learn word vectors from unlabelled posts.", "train"),
    "cluster": Entry("offline.cli.cluster", "Learn word clusters from unlabelled posts.", "train"),
    "data": Entry("offline.cli.data", "Download the public corpora."),
}


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        ctx.invoked_subcommand = cmd_name
        if COMMANDS[cmd_name].reloads:
            postpone_reloads()
        module = importlib.import_module(COMMANDS[cmd_name].module)
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            with honest_interrupts():
                return super().invoke(ctx)
        except ModuleNotFoundError as missing:
            extra = COMMANDS[str(ctx.invoked_subcommand)].extra
            if extra is None:
                raise
            raise UsageError(
                f"`streamner {ctx.invoked_subcommand}` needs {missing.name}: install streamner "
                f"with its '{extra}' extra, as in pip install '.[{extra}]'."
            ) from missing


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="streamner")
def program() -> None:
    """Find people, places, companies and other named entities in social media posts.

    Run `streamner COMMAND --help` to learn about a command.

    \b
    Examples:
      echo "Just landed in London" | streamner tag --pretty
      streamner serve --bootstrap-servers localhost:9092
    """


def main() -> None:
    try:
        program(prog_name="streamner")
    except StreamnerError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}.", 1)


def _fail(message: str, exit_status: int) -> None:
    click.echo(for_terminal(f"Error: {message}"), err=True)  # it may quote a file's name or text
    sys.exit(exit_status)
