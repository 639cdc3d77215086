"""Fill a settings Struct from flags, then STREAMNER_* variables, then a TOML file."""

import contextlib
import difflib
import functools
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click
import msgspec
from msgspec import inspect

from streamner.daemon.settings import Secret, Settings
from streamner.errors import UsageError

S = TypeVar("S", bound=msgspec.Struct)
Command = Callable[..., None]

REREAD = "streamner.reread"  # in the click context: a function that reads the settings afresh
PREFIX = "STREAMNER_"
NOT_SETTINGS = PREFIX + "CONFIG", PREFIX + "DATA"
# What Kubernetes sets for a Service named streamner or streamner-something. Only its value tells
# the STREAMNER_METRICS_PORT of a Service streamner-metrics from our own.
SERVICE_LINK = re.compile(
    PREFIX
    + r"""(\w+_)?(
        SERVICE_HOST=.*
        | SERVICE_PORT(_\w+)?=\d+
        | PORT=(tcp|udp|sctp)://.+
        | PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?=.+
    )""",
    re.VERBOSE,
)


class Setting(NamedTuple):
    name: str
    annotation: Any
    shape: inspect.Type  # the type, less its description and None
    default: Any
    description: str

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def variable(self) -> str:
        return PREFIX + self.name.upper()

    @property
    def repeats(self) -> bool:
        return isinstance(self.shape, inspect.CollectionType | inspect.DictType)

    @property
    def is_secret(self) -> bool:
        return self.shape == inspect.CustomType(Secret)


def with_settings(kind: type[msgspec.Struct]) -> Callable[[Command], Command]:
    """Give a command --config and a flag for each field, and call it with `settings=`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: Path | None, **options: Any) -> None:
            flags = {name: options.pop(name, None) for name in kind.__struct_fields__}
            read = functools.partial(resolve, kind, flags, os.environ, config)
            click.get_current_context().meta[REREAD] = read
            command(settings=read(), **options)

        for setting in reversed(describe(kind)):
            if not setting.is_secret:
                _option(setting)(run)
        return click.option(
            "--config",
            type=click.Path(path_type=Path),
            envvar=PREFIX + "CONFIG",
            help=f"A TOML file of settings. Flags and {PREFIX}* variables override it.",
        )(run)

    return decorate


def resolve(
    kind: type[S], flags: Mapping[str, Any], environment: Mapping[str, str], config: Path | None
) -> S:
    """Take each setting from the first source that has it."""
    settings = describe(kind)
    known = settings + describe(Settings)  # so that one file and environment suit every command
    file = _read(config) if config else {}
    variables = _our_variables(environment)
    _refuse_unknown(file, [setting.name for setting in known], f"in {config}")
    _refuse_unknown(variables, [setting.variable for setting in known], "in the environment")

    def sources(setting: Setting) -> Iterator[Any]:
        if flags.get(setting.name) not in (None, ()):
            yield _convert(setting, flags[setting.name], setting.flag, Path())
        if variables.get(setting.variable):
            yield _convert(setting, variables[setting.variable], setting.variable, Path())
        if config and setting.name in file:
            where = f"{setting.name} in {config}"
            yield _convert(setting, file[setting.name], where, config.parent)
        yield setting.default

    return kind(**{setting.name: next(sources(setting)) for setting in settings})


def describe(kind: type[msgspec.Struct]) -> list[Setting]:
    settings = []
    for field in msgspec.structs.fields(kind):
        shape, description = inspect.type_info(field.type), ""
        while isinstance(shape, inspect.Metadata | inspect.UnionType):
            if isinstance(shape, inspect.Metadata):
                description = (shape.extra_json_schema or {}).get("description", description)
                shape = shape.type
            else:
                shape = shape.types[0]
        factory = field.default_factory
        default = field.default if factory is msgspec.NODEFAULT else factory()
        settings.append(Setting(field.name, field.type, shape, default, description))
    return settings


def _option(setting: Setting) -> Callable[[Command], Command]:
    if isinstance(setting.shape, inspect.BoolType):
        switch = f"{setting.flag}/--no-{setting.flag[2:]}"
        return click.option(switch, default=None, help=setting.description)
    default = ",".join(setting.default or ()) if setting.repeats else setting.default
    shown = "" if default in (None, "") else f"  [default: {default}]"
    return click.option(
        setting.flag,
        multiple=setting.repeats,
        metavar=_placeholder(setting.shape),
        help=setting.description + shown,
    )


def _placeholder(shape: inspect.Type) -> str:
    match shape:
        case inspect.LiteralType():
            return f"[{'|'.join(map(str, shape.values))}]"
        case inspect.IntType() | inspect.FloatType():
            return "NUMBER"
        case inspect.DictType():
            return "KEY=VALUE"
        case inspect.CollectionType():
            return "A,B"
        case inspect.CustomType():
            return shape.cls.__name__.upper()
    return "TEXT"


def _convert(setting: Setting, value: Any, where: str, folder: Path) -> Any:
    """A relative path starts at `folder`. Errors never quote the value, which may be secret."""

    def build(cls: type, text: object) -> object:
        if not isinstance(text, str):
            raise TypeError("Expected a string")
        return folder / Path(text).expanduser() if cls is Path else cls(text)

    if setting.repeats and isinstance(value, str | tuple):
        listed = value if isinstance(value, str) else ",".join(value)
        value = [item.strip() for item in listed.split(",") if item.strip()]
        if isinstance(setting.shape, inspect.DictType):
            if not all("=" in item for item in value):
                raise UsageError(f"{where} is not valid: write it as KEY=VALUE.")
            value = dict(item.split("=", 1) for item in value)
    if isinstance(setting.shape, inspect.FloatType) and isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = float(value)  # msgspec reads only JSON's numbers, and ".5" is not one
    try:
        return msgspec.convert(value, setting.annotation, strict=False, dec_hook=build)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`", "").replace(" | null", "")
        if isinstance(setting.shape, inspect.LiteralType):
            problem = f"choose one of {', '.join(map(str, setting.shape.values))}"
        raise UsageError(f"{where} is not valid: {problem[0].lower()}{problem[1:]}.") from None


def _our_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if name.startswith(PREFIX)
        and name not in NOT_SETTINGS
        and not SERVICE_LINK.fullmatch(f"{name}={value}")
    }


def _read(config: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {config} ({error.strerror}): check --config.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{config} is not UTF-8: save it in that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f'{config} is not TOML of the form key = "value": {error}.') from None


def _refuse_unknown(names: Collection[str], known: list[str], where: str) -> None:
    for name in names:
        if name not in known:
            choices = {choice.removeprefix(PREFIX): choice for choice in known}
            [nearest] = difflib.get_close_matches(name.removeprefix(PREFIX), choices, n=1, cutoff=0)
            raise UsageError(
                f"Unknown setting {name!r} {where}: did you mean {choices[nearest]!r}?"
            )
