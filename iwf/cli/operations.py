"""Turning a declared operation into a command."""

import sys
from collections.abc import Callable
from typing import Any

import click
from msgspec import inspect

from ..api.operation import MAX_TEXT_BYTES, Declaration
from ..client import Client
from ..client.fields import Field, fields_of
from ..errors import Refusal, invalid, too_large
from ..settings import Settings
from ..text import decoded
from .display import progress, show
from .help import Described


def common_options() -> list[click.Parameter]:
    return [
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."),
        click.Option(["--yes", "-y"], is_flag=True, help="Do not ask for confirmation."),
    ]


def command(function: Callable[..., None]) -> click.Command:
    """A hand-written command. Like all others it takes `--json` and `--yes`."""
    made = click.command()(function)
    made.params += common_options()
    return made


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Refusal(f"This needs a confirmation: {question}", "Add --yes to confirm.")
    click.confirm(question, abort=True, err=True)


def command_for(declaration: Declaration) -> click.Command:
    fields = fields_of(declaration)

    def run(as_json: bool, yes: bool, **given: Any) -> None:
        values = values_of(declaration, given)
        if declaration.confirm:
            confirm(declaration.confirm, yes)
        with progress(declaration.progress):
            result = Client(Settings()).invoke(declaration, values)
        show(result, as_json)

    params = [*map(_parameter, fields), *common_options()]
    name = declaration.name.rpartition(".")[2]
    made = Described(name, callback=run, params=params, help=declaration.summary)
    made.arguments = {field.name: _help(field) for field in fields if field.required}
    return made


def _help(field: Field) -> str:
    notes = [field.help]
    if field.reads == "stdin" and "stdin" not in field.help:
        notes.append("- reads stdin.")
    if not field.required:
        if field.reads == "here":
            notes.append("By default the current folder's.")
        if field.many or isinstance(field.type, inspect.DictType):
            notes.append("Repeat it for more.")
        elif field.default and field.default is not True and "default" not in field.help:
            notes.append(f"By default {field.default}.")
    return " ".join(filter(None, notes))


def values_of(declaration: Declaration, given: dict[str, Any]) -> dict[str, Any]:
    """The request's fields, from what Click has parsed."""
    return {
        field.name: _value(field, given[field.name])
        for field in fields_of(declaration)
        if given[field.name] not in (None, ())
    }


def _parameter(field: Field) -> click.Parameter:
    kind: Any = {inspect.IntType: int, inspect.FloatType: float}.get(type(field.type), str)
    if field.required:
        return click.Argument([field.name], type=kind, nargs=-1 if field.many else 1, required=True)
    flag = "--" + field.name.replace("_", "-")
    if isinstance(field.type, inspect.BoolType):
        both = flag if field.default is False else f"{flag}/--no-{flag[2:]}"
        return click.Option([both], is_flag=True, default=None, help=field.help)
    choices = _choices(field)
    if choices and not field.many:
        kind = click.Choice(choices)
    metavar = "KEY=VALUE" if isinstance(field.type, inspect.DictType) else None
    several = field.many or metavar is not None
    return click.Option([flag], type=kind, multiple=several, help=_help(field), metavar=metavar)


def _choices(field: Field) -> list[str]:
    if isinstance(field.type, inspect.LiteralType):
        return [str(value) for value in field.type.values]
    return [m.value for m in field.type.cls] if isinstance(field.type, inspect.EnumType) else []


def _value(field: Field, given: Any) -> Any:
    if field.reads == "stdin" and given == "-":
        data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise too_large(f"The {field.name}", MAX_TEXT_BYTES, "Save it as a file and name that.")
        text = decoded(data, f"The {field.name}")
        if "\0" in text[:100]:
            raise invalid(f"The {field.name} is binary.", "Save it as UTF-8 text.")
        return text
    if isinstance(field.type, inspect.DictType):
        if bare := [pair for pair in given if "=" not in pair]:
            raise invalid(f"--{field.name} got {bare[0]!r}.", "Write it as KEY=VALUE.")
        return dict(pair.split("=", 1) for pair in given)
    if field.many and (choices := _choices(field)):
        words = [word.strip() for value in given for word in value.split(",")]
        if unknown := [word for word in words if word not in choices]:
            raise invalid(f"--{field.name} got {unknown[0]!r}.", f"Use: {', '.join(choices)}.")
        return words
    return given
