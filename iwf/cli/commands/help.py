"""`iwf help`, for those who type that."""

import click

from ..operations import command


@command
@click.argument("words", nargs=-1, metavar="[COMMAND]...")
def help(words: tuple[str, ...], as_json: bool, yes: bool) -> None:
    """Explain a command, or with `settings` the IWF_ variables."""
    root = click.get_current_context().find_root()
    if words != ("settings",):
        root.command.main(
            [*(word.lstrip("-") for word in words), "--help"], prog_name=root.info_name
        )
    from ...variables import VARIABLES

    page = root.make_formatter()
    page.write_text("Set these in the environment, or in .env in the data folder.")
    for section, variables in VARIABLES.items():
        with page.section(section):
            page.write_dl([(f"IWF_{v.name}", v.explained) for v in variables])
    click.echo(page.getvalue(), nl=False)


COMMANDS = {"help": help}
