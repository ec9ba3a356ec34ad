"""The command line: arguments in, results out. Nothing heavy is imported until a command runs."""

import json
from functools import partial
from typing import Any

import click

import bounds
from algorithms.base.errors import InputError
from algorithms.base.options import Option
from bounds.cli.commands import COMMANDS, PROBLEM, Command
from bounds.cli.status import CONTRADICTED, HonestGroup
from bounds.media.outputs import OUTPUTS, require_writable
from bounds.media.progress import clock
from bounds.options import TAKEN_BY
from bounds.settings import flag_of


@click.group(
    cls=HonestGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="tdbounds")
def main() -> None:
    """Finite-sample bounds for temporal-difference learning on your MDP, checked against the algorithms.

    Start with `tdbounds check`. The exit status is 0 for an answer, 1 if check, audit or refute
    contradicts a claim, 2 for bad input, and 3 for any other failure.
    """


def _answer(command: Command, as_json: bool, as_latex: bool = False, **options: Any) -> None:
    """Ask, write the files, and print. A file that must not be written is refused before any work."""
    if as_json and as_latex:
        raise InputError("--json and --latex each want the whole output. Choose one.")
    files = {kind: path for kind in command.files if (path := options.pop(kind)) is not None}
    for kind, path in files.items():
        require_writable(kind, path, [options.get("problem"), *options.get("problems", ())])
    with clock():
        result = getattr(bounds, command.function or command.name)(**options)
        for kind, path in files.items():
            if OUTPUTS[kind].method == "save" and result.nothing_to_save:
                click.echo(result.nothing_to_save, err=True)
            else:
                getattr(result, OUTPUTS[kind].method)(path)
    if as_json:
        click.echo(json.dumps(result.to_json(), allow_nan=False))
    elif as_latex:
        click.echo(result.latex())
    else:
        from bounds.media import terminal

        terminal.show(result.document())
    if result.contradicts_paper:
        raise SystemExit(CONTRADICTED)


def _flag(command: Command, name: str, option: Option) -> click.Option:
    flag, about = (
        option.flag or flag_of(name),
        command.helps.get(name, option.described(command.has_defaults)),
    )
    if "/" in flag:
        return click.Option([flag, name], default=None, help=about)
    metavar = option.metavar + ",..." * (option.swept and command.sweeps)
    return click.Option(
        [flag, name], metavar=metavar, nargs=len(metavar.split()), multiple=option.repeats, help=about
    )


def _built(command: Command) -> click.Command:
    options = command.options or TAKEN_BY.get(command.name, {})
    parameters = [
        *command.own,
        *(_flag(command, name, option) for name, option in options.items() if option.flag is not None),
        *(
            click.Option([f"--{OUTPUTS[kind].flag or kind}", kind], metavar="FILE", help=OUTPUTS[kind].help)
            for kind in command.files
        ),
        *[click.Option(["--latex", "as_latex"], is_flag=True, help="Print LaTeX.")] * command.has_latex,
        click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object, and nothing else."),
    ]
    takes_problem = any(str(each.name).startswith("problem") for each in command.own)
    return click.Command(
        command.name,
        callback=partial(_answer, command),
        params=parameters,
        help=command.help,
        epilog=PROBLEM if takes_problem else None,
    )


for _command in COMMANDS:
    main.add_command(_built(_command))
