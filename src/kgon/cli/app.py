"""The Typer app, which every module of `kgon.cli.commands` registers its commands on."""

import inspect
import pkgutil
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import is_dataclass
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import kgon
from kgon.cli.terminal import complain
from kgon.errors import InputError

BAD_INPUT = 2
_COMMANDS: list[Callable[..., None]] = []

# Plain help prints in half the time of Rich's, and reads no markup in what the user typed.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


class _Command(TyperCommand):
    """Refuses an option that would replace itself, and lists options under their panels.

    Typer does not promise these two hooks, which is why its version is capped.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for parameter, times in Counter(given).items():
            plain_flag = getattr(parameter, "is_flag", False) and not parameter.secondary_opts
            if times > 1 and not parameter.multiple and not plain_flag:
                name = " or ".join([*parameter.opts, *parameter.secondary_opts])
                raise InputError(f"{name} is given {times} times, and takes one value.")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        panels = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                kind = f"{parameter.param_type_name.title()}s"
                panels[getattr(parameter, "rich_help_panel", None) or kind].append(record)
        for heading, records in panels.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Declare a command. A parameter whose type is a dataclass stands for all of its fields.

    A class that finds its options only once they are needed gives them as `parameters()`.
    """
    _COMMANDS.append(function)
    return function


def register(named: Container[str] | None = None) -> typer.Typer:
    """Put every command on the app. Only those `named` get their options, which may load NumPy."""
    commands = import_module("kgon.cli.commands")
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    app.registered_commands.clear()
    for function in _COMMANDS:
        app.command(cls=_Command)(_flat(function, named is None or function.__name__ in named))
    return app


def _flat(function: Callable[..., None], with_options: bool) -> Callable[..., None]:
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(function).parameters.items() if with_options else ():
        kind = parameter.annotation
        if is_dataclass(parameter.annotation):
            groups[name] = kind, inspect.signature(kind).parameters
        elif hasattr(kind, "parameters"):
            groups[name] = kind, kind.parameters()
        parameters += groups[name][1].values() if name in groups else [parameter]

    @wraps(function)
    def flat(**values: Any) -> None:
        for name, (kind, fields) in groups.items():
            values[name] = kind(**{field: values.pop(field) for field in fields})
        function(**values)

    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    flat.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    flat.__annotations__ = {each.name: each.annotation for each in parameters}
    return flat


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"kgon {kgon.__version__}")
        raise typer.Exit


@app.callback()
def _kgon(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the provably best simple shape for labelled points. Start with `kgon demo`."""


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        register(arguments)(list(arguments), prog_name="kgon")
    except SystemExit as end:
        return int(end.code or 0)
    except InputError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except MemoryError:
        complain("There is not enough memory for this input.")
    return BAD_INPUT
