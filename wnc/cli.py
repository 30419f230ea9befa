"""The `wnc` command. Packages add subcommands through the `wnc.commands` entry points."""

import atexit
import gc
import sys
from importlib.metadata import entry_points
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from wnc import __version__
from wnc.errors import UsageError, WncError

# At Python's own 700, a quarter of the time of a large import goes to collecting no garbage.
OBJECTS_BETWEEN_COLLECTIONS = 50_000
GROUP_HELP = {"crowd": "Select toxic sentences, and run campaigns with people."}
# The commands under their headings in the help, in the order of the work.
_WORK = {
    "": {
        "Make a corpus": "build harvest update import enrich",
        "Look at it and improve it": "browse report explain review fit-scorer",
        "Hand it on": "release verify diff publish export",
        "Train and use a model": "train evaluate neutralize",
        "Work with people": "crowd",
    },
    "crowd": {
        "Select sentences": "train-classifier select",
        "Run a campaign": "init simulate serve status pay unban",
        "Use its answers": "export aggregate",
    },
}


class _Grouped(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Each command's whole first sentence, which the default would cut at the margin."""
        left = dict(self.commands)
        headings = _WORK.get(self.name or "", {}) | {"Other commands": " ".join(left)}
        for heading, names in headings.items():
            commands = [(name, left.pop(name)) for name in names.split() if name in left]
            if commands:
                with formatter.section(heading):
                    formatter.write_dl([(name, c.get_short_help_str(200)) for name, c in commands])


def _new_app(help_text: str) -> typer.Typer:
    # Plain help starts faster, and plain tracebacks print no local variable, such as a token.
    return typer.Typer(
        cls=_Grouped,
        help=help_text,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"wnc {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def make_app(arguments: list[str]) -> typer.Typer:
    """An app with the command that `arguments` call, or with all of them for help."""
    app = _new_app(
        "Build corpora of sentences before and after they were made neutral, and train on them."
    )
    app.callback()(_options)
    commands = list(entry_points(group="wnc.commands"))
    called = [c for c in commands if c.name.split(".") in (arguments[:1], arguments[:2])]
    groups = {"": app}
    for command in called or commands:
        group, _, name = command.name.rpartition(".")
        if group not in groups:
            groups[group] = _new_app(GROUP_HELP.get(group, ""))
            app.add_typer(groups[group], name=group)
        function = command.load()
        settings = getattr(function, "context_settings", None)
        groups[group].command(name, context_settings=settings)(function)
    return app


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Or a last search for garbage goes through every library's objects.
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        make_app(arguments)(arguments, prog_name="wnc")
    except (WncError, OSError) as error:
        typer.echo(f"wnc: {' '.join(str(error).split())}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
