"""What the commands share: the group that they join, their options, and how a result is put out."""

import json
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any

import click

from algorithms.base.errors import InputError
from bounds.cli.status import CONTRADICTED, Commands
from bounds.settings import Settings
from bounds.words import flag_of

Command = Callable[..., None]

PROBLEM = (
    "PROBLEM is a catalogue name (see `tdbounds problems`), a .toml, .json or .npz file, a .csv or .tsv "
    "table or log, or gym:ENV_ID."
)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="tdbounds")
def main() -> None:
    """Finite-sample bounds for temporal-difference learning on your MDP, checked against the algorithms.

    Start with `tdbounds check`. The exit status is 0 for an answer, 1 if check or audit contradicts the
    chosen edition, 2 for bad input, and 3 for any other failure.
    """


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
as_latex = click.option("--latex", "as_latex", is_flag=True, help="Print LaTeX.")
with_plot = click.option("--plot", metavar="FILE", help="Write the figure: .png, .svg or .pdf.")


def with_settings(command: str, lists: Collection[str] = ()) -> Callable[[Command], Command]:
    """The options of `Settings` that the command uses. Those in `lists` take values with commas between."""

    def decorate(function: Command) -> Command:
        used = Settings.options_of(command)
        for option in (each for each in reversed(fields(Settings)) if each.name in used):
            details: dict[str, Any] = {"help": option.metadata["help"]}
            flag = flag_of(option.name)
            if option.name == "projection":
                flag, details["default"] = "--projection/--no-projection", None
            else:
                metavar = option.metadata["metavar"] + ",..." * (option.name in lists)
                details |= {"metavar": metavar, "nargs": len(metavar.split())}
                details["help"] += "" if option.default is None else f" Default: {option.default}."
            function = click.option(flag, option.name, **details)(function)
        return function

    return decorate


def about_a_problem(
    default: str | None = None, name: str | None = None
) -> Callable[[Command], click.Command]:
    """A command that takes a problem, the options of `Settings` that it uses, --plot and --json."""

    def decorate(function: Command) -> click.Command:
        function = with_settings(name or function.__name__)(with_plot(as_json(function)))
        function = click.argument("problem", default=default, required=default is None)(function)
        return main.command(name, epilog=PROBLEM)(function)

    return decorate


def answer(
    question: Callable[..., Any],
    *,
    as_json: bool,
    as_latex: bool = False,
    plot: str | None = None,
    html: str | None = None,
    save: str | None = None,
    csv: str | None = None,
    **options: Any,
) -> None:
    """Ask, print, and write the files. A file that cannot be written is refused before the work is done."""
    if as_json and as_latex:
        raise InputError("--json and --latex each want the whole output. Choose one.")
    if {plot, html, save, csv} != {None}:
        from bounds.media.outputs import require_writable

        require_writable(plot, html, save, csv)
    result = question(**options)
    if plot is not None:
        result.plot(plot)
    if csv is not None:
        result.to_csv(csv)
    if html is not None:
        result.html(html)
    if save is not None and result.certified:
        result.save(save)
    elif save is not None:
        click.echo("There is no certificate, so nothing was saved.", err=True)
    if as_json:
        click.echo(json.dumps(result.to_json(), allow_nan=False))
    elif as_latex:
        click.echo(result.latex())
    else:
        from bounds.media import terminal

        terminal.show(result.presenter.document(result))
    if result.contradicts_paper:
        raise SystemExit(CONTRADICTED)
